"""Train or fine-tune a network. Run the same command again to resume."""

import argparse
from dataclasses import fields
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, whole
from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import Choice, Number, Settings
from uw_enhance_ros.training.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="folder for the weights and checkpoints")
    add("--pairs", type=Path, metavar="DIR", help="real pairs, in DIR/input and DIR/reference")
    add(
        "--clean",
        type=Path,
        nargs="+",
        default=[],
        metavar="DIR",
        help="clear photographs, for the surfaces of simulated scenes",
    )
    add(
        "--footage",
        type=Path,
        nargs="+",
        default=[],
        metavar="RECORDING",
        help="adapt to the particles in these, with no references; implies --fine-tune",
    )
    add("--val", type=Path, metavar="DIR", help="held-out pairs to validate on")
    add("--perceptual", metavar="VGG", help="VGG-19 or VGG-16 weights: a hub name or a file")
    start = parser.add_mutually_exclusive_group().add_argument
    start(
        "--fine-tune",
        nargs="?",
        const="",
        metavar="WEIGHTS",
        help="start from the shipped weights, from lsui, or from those in a folder",
    )
    start("--width", type=whole(4, 256), help="channels of the first level (UW-AAE's paper: 128)")
    add("--steps", type=whole(1, 10**8), default=Options.steps, help="default %(default)s")
    add("--batch", type=whole(2, 4096), default=Options.batch, help="default %(default)s")
    add("--size", type=int, choices=(64, 128, 256), default=Options.size, help="of the pictures")
    add("--simulated", type=checked(Number(0, 1)), help="share of a batch under simulated water")
    add("--scenes", type=whole(1, 10**5), default=Options.scenes, help="simulated frames held")
    add("--learning-rate", type=checked(Number(1e-8, 1)), help="its peak; default the recipe's")
    add("--seed", type=whole(0, 2**31), default=Options.seed)
    add_settings(parser, ("model", "device"))
    parser.set_defaults(model=Settings.model, device=Settings.device)


def run(args: argparse.Namespace) -> None:
    from uw_enhance_ros.grid.devices import choose_device
    from uw_enhance_ros.media.images import write_image
    from uw_enhance_ros.tools.tables import table
    from uw_enhance_ros.training.loop import Run
    from uw_enhance_ros.training.recipes import RECIPES

    if args.model not in RECIPES:
        raise SettingError(f"{args.model} has no weights; train {Choice(tuple(RECIPES)).valid}")
    if args.footage and (args.width or args.pairs or args.perceptual):
        raise SettingError(
            "--footage needs no references, and takes no --width, --pairs or --perceptual"
        )
    if args.footage and args.fine_tune is None:
        args.fine_tune = ""
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    training = Run(options, args.output, choose_device(args.device))
    weights = training.train()
    if training.footage:
        figures, sheet = training.footage.compare(args.model, args.fine_tune, str(args.output))
        write_image(picture := weights.with_suffix(".footage.jpg"), sheet)
        rows = ([name, *values] for name, values in figures.items())
        print(table(["On frames not used", "before", "after"], rows), f"wrote {picture}", sep="\n")
    print(f"wrote {weights}; to use it, set weights to {args.output.resolve()}")
