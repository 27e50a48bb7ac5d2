"""Measure speed and latency, beside the baseline and a pass-through node."""

import argparse
import os
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of, whole
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import isolate, profile_environment
from uw_enhance_ros.settings import Choice, Settings, as_parameter

USUAL = ("enhancer", "node", "recordings")
PARTS = (*USUAL, "variants", "soak", "tether", "relay", "onnx", "report", "campaign", "length")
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
    add(
        "--footage",
        nargs="+",
        type=Path,
        default=[],
        metavar="CLIP",
        help="recordings to time the enhancer on, the first also for node, tether, relay, onnx, "
        "campaign and length; default a generated flyover",
    )
    add("--all-models", action="store_true", help="time every model, not just --model")
    add_settings(parser, Settings.declared())


def run(args: argparse.Namespace) -> None:
    isolate()
    os.environ.update(profile_environment())
    from uw_enhance_ros.tools.bench import (
        campaign,
        library,
        node,
        onnx_model,
        recordings,
        relay,
        report,
        tether,
    )

    settings = {name: as_parameter(value) for name, value in settings_of(args).items()}
    models = list(MODELS) if args.all_models else [settings.get("model", Settings.model)]
    seconds = args.seconds or SECONDS
    clip = args.footage[0] if args.footage else None
    parts = {  # generators, so only those asked for run
        "enhancer": library.enhancer_table(models, settings, args.footage),
        "node": node.node_table(settings, seconds, clip),
        "recordings": recordings.recordings_table(models, settings),
        "variants": node.variants_table(models, settings, seconds),
        "soak": node.soak(settings, args.seconds or SOAK_SECONDS),
        "tether": tether.tether_table(settings, seconds, clip),
        "relay": relay.relay_table(settings, seconds, clip),
        "report": report.report_table(settings),
        "campaign": campaign.campaign_table(settings, clip),
        "length": campaign.length_table(settings, clip),
        "onnx": onnx_model.onnx_table(settings, seconds, clip),
    }
    for name in args.parts or USUAL:
        for text in parts[name]:
            print(text, end="\n\n", flush=True)
