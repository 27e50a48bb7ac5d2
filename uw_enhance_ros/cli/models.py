"""List the installed models and their weights, or try an ONNX file."""

import argparse

from uw_enhance_ros.cli.arguments import add_settings
from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models import MODELS, model_class
from uw_enhance_ros.tools.tables import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="PATH.onnx", help="load it, and say how it runs")
    add_settings(parser, ["weights"])


def run(args: argparse.Namespace) -> None:
    if args.file:
        _try(args.file)
    else:
        _list(getattr(args, "weights", ""))


def _try(path: str) -> None:
    from uw_enhance_ros.models.onnx.model import load_onnx

    model, file = load_onnx(path, gpu=0)
    model.close()
    print(f"{file.path} {file.usage}; a picture takes {1000 * model.least_seconds:.1f} ms")
    for name, sha256 in {file.path.name: file.sha256, **file.companions}.items():
        print(f"{sha256}  {name}")


def _list(weights: str) -> None:
    from uw_enhance_ros.models.weights import load_model

    rows, files = [], []
    for name in MODELS:
        try:
            model, file = load_model(name, weights)
        except WeightsError as error:
            rows.append([name, "", "unavailable", model_class(name).summary])
            files.append(f"{name}: {error}")
            continue
        size = sum(parameter.numel() for parameter in model.parameters())
        rows.append([name, f"{size:,}", file.sha256[:12] if file else "none needed", model.summary])
        files += [f"{name}: {file.path}, from {', '.join(file.learnt_from)}"] if file else []
        files += [f"{name}: {file.terms}"] if file and file.terms else []
    print(table(["model", "parameters", "weights", "what it is"], rows), "", *files, sep="\n")
