"""Score models on paired or unpaired pictures, or on a clip."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of
from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.settings import Choice, Settings
from uw_enhance_ros.tools.tables import table

MEASURES = ("scores", "inspection", "transmission")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, help="a folder of pictures, one with input/ and reference/, or a clip")
    add(
        "--model",
        "--models",
        dest="models",
        nargs="+",
        action="extend",
        type=checked(Choice((*MODELS, "all"))),
        help=f"any of {', '.join(MODELS)}, or all; default {Settings.model}",
    )
    add(
        "--measures",
        nargs="+",
        choices=MEASURES,
        default=["scores"],
        help="scores: PSNR, SSIM, UCIQE, UIQM (default); inspection: lost detail, pull, false "
        "colour, haze, hairlines; transmission: on generated scenes",
    )
    add("--niqe", type=Path, metavar="MODEL.npz", help="NIQE's pristine model")
    add("--json", type=Path, help="write the figures here too")
    add("--sheet", type=Path, metavar="SHEET.png", help="write a comparison sheet")
    add("--overwrite", action="store_true", help="replace the JSON and the sheet if they exist")
    add_settings(parser, [name for name in Settings.declared() if name != "model"])


def run(args: argparse.Namespace) -> None:
    from uw_enhance_ros.evaluation.niqe import Niqe
    from uw_enhance_ros.evaluation.runner import comparison_sheet, evaluate
    from uw_enhance_ros.media.images import write_image
    from uw_enhance_ros.offline.overwriting import OverwritePolicy
    from uw_enhance_ros.pipeline.enhancer import Enhancer

    if args.sheet and args.sheet.suffix.lower() not in (".png", ".jpg"):
        raise SettingError(f"--sheet must end in .png or .jpg, not {args.sheet}")
    policy = OverwritePolicy(
        [args.path, args.path / "input", args.path / "reference"], args.overwrite
    )
    for output in filter(None, (args.json, args.sheet)):
        policy.check(output)
        output.parent.mkdir(parents=True, exist_ok=True)
    names = args.models or [Settings.model]
    settings, niqe = settings_of(args), args.niqe and Niqe(args.niqe)
    enhancers = {"raw": Enhancer(model="ulap", strength=0, device="cpu")}
    enhancers |= {n: Enhancer(model=n, **settings) for n in (MODELS if "all" in names else names)}
    figures = {n: evaluate(e, args.path, args.measures, niqe, n) for n, e in enhancers.items()}

    chosen = Settings().changed(settings)
    measured = dict.fromkeys(name for found in figures.values() for name in found)
    rows = ([name, *(found.get(name) for found in figures.values())] for name in measured)
    print(table([f"render: {chosen.render}", *figures], rows))
    if args.json:
        used = {name: value for name, value in asdict(chosen).items() if name != "model"}
        hashes = {name: e.weights.sha256 for name, e in enhancers.items() if e.weights}
        report = {"settings": used, "weights_sha256": hashes, "models": figures}
        args.json.write_text(json.dumps(report, indent=2) + "\n")
    if args.sheet:
        write_image(args.sheet, comparison_sheet(enhancers, args.path))
