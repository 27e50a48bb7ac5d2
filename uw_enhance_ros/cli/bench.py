"""Measure speed and latency, beside the baseline and a pass-through node."""

import argparse
import os

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of, whole
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import isolate, profile_environment
from uw_enhance_ros.settings import Choice, Settings, as_parameter

USUAL = ("enhancer", "node", "recordings")
PARTS = (*USUAL, "variants", "soak", "tether")
SECONDS, SOAK_SECONDS = 10, 1200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        type=checked(Choice(PARTS)),
        help=f"of {', '.join(PARTS)}; default the first three",
    )
    add(
        "--seconds",
        type=whole(2, 10**6),
        help=f"of each run; default {SECONDS}, soak {SOAK_SECONDS}",
    )
    add("--all-models", action="store_true", help="time every model, not just --model")
    add_settings(parser, Settings.declared())


def run(args: argparse.Namespace) -> None:
    isolate()
    os.environ.update(profile_environment())
    from uw_enhance_ros.tools.bench import library, node, recordings, tether

    settings = {name: as_parameter(value) for name, value in settings_of(args).items()}
    models = list(MODELS) if args.all_models else [settings.get("model", Settings.model)]
    seconds = args.seconds or SECONDS
    parts = {  # generators, so only those asked for run
        "enhancer": library.enhancer_table(models, settings),
        "node": node.node_table(settings, seconds),
        "recordings": recordings.recordings_table(models, settings),
        "variants": node.variants_table(models, settings, seconds),
        "soak": node.soak(settings, args.seconds or SOAK_SECONDS),
        "tether": tether.tether_table(settings, seconds),
    }
    for name in args.parts or USUAL:
        for text in parts[name]:
            print(text, end="\n\n", flush=True)
