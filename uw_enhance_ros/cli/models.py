"""List the installed models and their weights."""

import argparse

from uw_enhance_ros.cli.arguments import add_settings
from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models import MODELS, model_class
from uw_enhance_ros.tools.tables import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, ["weights"])


def run(args: argparse.Namespace) -> None:
    from uw_enhance_ros.models.weights import load_model

    rows, files = [], []
    for name in MODELS:
        try:
            model, file = load_model(name, getattr(args, "weights", ""))
        except WeightsError as error:
            rows.append([name, "", "unavailable", model_class(name).summary])
            files.append(f"{name}: {error}")
            continue
        size = sum(parameter.numel() for parameter in model.parameters())
        rows.append([name, f"{size:,}", file.sha256[:12] if file else "none needed", model.summary])
        files += [f"{name}: {file.path}, from {', '.join(file.learnt_from)}"] if file else []
        files += [f"{name}: {file.terms}"] if file and file.terms else []
    print(table(["model", "parameters", "weights", "what it is"], rows), "", *files, sep="\n")
