"""Score models on paired or unpaired pictures, or on a clip."""

import argparse
import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from uw_enhance_ros.cli.arguments import add_settings, checked, settings_of
from uw_enhance_ros.errors import DataError, SettingError
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.settings import ModelChoice, Settings
from uw_enhance_ros.tools.tables import table

MEASURES = {
    "picture": "faint marks, invented colour, and with truth murk and paint",
    "steadiness": "flickering lamps and changes of exposure",
    "maps": "water or structure, and range",
    "gate": "the share of frames that are usable",
    "scores": "PSNR, SSIM, UCIQE, UIQM (default)",
    "inspection": "lost detail, pull, false colour, haze, hairlines",
    "transmission": "on generated scenes",
}
BASELINE = "baseline"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, help="a clip, or a folder of pictures and any truth; see docs/eval.md")
    add(
        "--model",
        "--models",
        dest="models",
        nargs="+",
        action="extend",
        type=checked(ModelChoice((*MODELS, "all", BASELINE))),
        help=f"any of {', '.join(MODELS)}, all of those, PATH.onnx, or {BASELINE}: grey world and "
        f"CLAHE with none of our limits; default {Settings.model}",
    )
    add(
        "--measures",
        nargs="+",
        choices=MEASURES,
        default=["scores"],
        help="; ".join(f"{name}: {content}" for name, content in MEASURES.items()),
    )
    add("--niqe", type=Path, metavar="MODEL.npz", help="NIQE's pristine model")
    add("--json", type=Path, help="write the figures here too")
    add("--sheet", type=Path, metavar="SHEET.png", help="write a comparison sheet")
    add("--overwrite", action="store_true", help="replace the JSON and the sheet if they exist")
    add_settings(parser, [name for name in Settings.declared() if name != "model"])


def run(args: argparse.Namespace) -> None:
    from uw_enhance_ros.evaluation.footage import Footage
    from uw_enhance_ros.evaluation.methods import Method, PlainMethod
    from uw_enhance_ros.evaluation.niqe import Niqe
    from uw_enhance_ros.evaluation.runner import evaluate
    from uw_enhance_ros.evaluation.sheet import comparison_sheet
    from uw_enhance_ros.media.atomic import write_whole
    from uw_enhance_ros.media.images import write_image
    from uw_enhance_ros.models.baseline import baseline
    from uw_enhance_ros.pipeline.enhancer import Enhancer

    footage = Footage(args.path)
    _prepare_outputs(args, footage.files())
    if args.sheet and not footage.scenes:
        raise DataError(f"a sheet needs pictures in {args.path}, or in its lamplit or murky")
    asked = args.models or [Settings.model]
    names = dict.fromkeys(n for name in asked for n in (MODELS if name == "all" else [name]))
    settings, niqe = settings_of(args), args.niqe and Niqe(args.niqe)
    with ExitStack() as stack:
        methods: dict[str, Method] = {"raw": PlainMethod(lambda frame: frame)}
        for name in names:
            methods[name] = (
                PlainMethod(baseline)
                if name == BASELINE
                else stack.enter_context(Enhancer(model=name, **settings))
            )
        figures = {n: evaluate(m, footage, args.measures, niqe, n) for n, m in methods.items()}
        measured = dict.fromkeys(name for found in figures.values() for name in found)
        if not measured:
            asked_for = " or ".join(args.measures)
            raise DataError(f"{args.path} has nothing for {asked_for} to measure; see docs/eval.md")
        chosen = Settings().changed(settings)
        rows = ([name, *(found.get(name) for found in figures.values())] for name in measured)
        print(table([f"render: {chosen.render}", *figures], rows))
        if args.json:
            used = {name: value for name, value in asdict(chosen).items() if name != "model"}
            files = {
                name: method.weights
                for name, method in methods.items()
                if isinstance(method, Enhancer) and method.weights
            }
            report = {
                "settings": used,
                "weights_sha256": {name: file.sha256 for name, file in files.items()},
                "companions_sha256": {n: f.companions for n, f in files.items() if f.companions},
                "models": figures,
            }
            write_whole(args.json, (json.dumps(report, indent=2) + "\n").encode())
        if args.sheet:
            write_image(args.sheet, comparison_sheet(methods, footage.scenes))


def _prepare_outputs(args: argparse.Namespace, inputs: list[Path]) -> None:
    """Refuse them before the work, if they are to be refused."""
    from uw_enhance_ros.media.atomic import blamed_on
    from uw_enhance_ros.offline.overwriting import Obstacle, OverwritePolicy

    if args.sheet and args.sheet.suffix.lower() not in (".png", ".jpg"):
        raise SettingError(f"--sheet must end in .png or .jpg, not {args.sheet}")
    outputs = [path for path in (args.json, args.sheet) if path]
    OverwritePolicy(inputs, args.overwrite).check(
        [
            Obstacle(path, True, "it exists already") if path.is_file() else Obstacle(path, False)
            for path in filter(Path.exists, outputs)
        ]
    )
    for path in outputs:
        with blamed_on(path):
            path.parent.mkdir(parents=True, exist_ok=True)
