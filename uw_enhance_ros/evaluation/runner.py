"""Running enhancers over a folder or a clip, and gathering every measure that applies."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.evaluation import inspection
from uw_enhance_ros.evaluation.fidelity import SSIM_WINDOW, as_batch, psnr, ssim
from uw_enhance_ros.evaluation.figures import Figures
from uw_enhance_ros.evaluation.niqe import Niqe
from uw_enhance_ros.evaluation.simulated import simulated_transmission
from uw_enhance_ros.evaluation.uiqm import uiqm
from uw_enhance_ros.media.images import list_images, list_pairs, read_image
from uw_enhance_ros.media.kinds import kind_of
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.preview import labelled
from uw_enhance_ros.quality.underwater import uciqe

RANGE_SUFFIX = "_range_mm"
SHEET_ROWS, SHEET_WIDTH = 12, 320


class Case(NamedTuple):
    picture: Path
    reference: Path | None = None
    range: Path | None = None


def find_cases(path: Path) -> list[Case]:
    """Pairs, or plain pictures that may have a NAME_range_mm.png. A clip has none."""
    if (path / "reference").is_dir():
        return [Case(*pair) for pair in list_pairs(path)]
    path = path / "input" if (path / "input").is_dir() else path
    if (kind := kind_of(path)) in ("video", "bag"):
        return []
    files = {file.name: file for file in list_images(path)} if kind == "images" else {"": path}
    return [
        Case(file, range=files.get(f"{file.stem}{RANGE_SUFFIX}.png"))
        for file in files.values()
        if not file.stem.endswith(RANGE_SUFFIX)
    ]


def evaluate(
    enhancer: Enhancer, path: Path, measures: Collection[str], niqe: Niqe | None, label: str
) -> Figures:
    """Means over the pictures, but the highest for a figure named worst."""
    cases = find_cases(path)
    progress = tqdm(cases, label, leave=False, disable=None)
    figures = [_measure(enhancer, case, measures, niqe) for case in progress]
    if not cases:
        figures.append(inspection.flicker(enhancer, _clip(path)))
    if "transmission" in measures and enhancer.settings.strength:
        figures += simulated_transmission(enhancer)
    gathered = defaultdict(list)
    for name, value in (item for found in figures for item in found.items()):
        if not math.isnan(value):
            gathered[name].append(value)
    return {n: float(max(v) if "worst" in n else np.mean(v)) for n, v in gathered.items()}


def comparison_sheet(enhancers: Mapping[str, Enhancer], path: Path) -> np.ndarray:
    """A row for each of some evenly spaced pictures, and a column for each enhancer."""
    cases = find_cases(path)
    if not cases:
        raise DataError("a sheet needs pictures; for a clip, use `process --side-by-side`")
    rows = []
    for case in cases[:: math.ceil(len(cases) / SHEET_ROWS)]:
        picture = read_image(case.picture)
        panels = {name: enhance(picture).image for name, enhance in enhancers.items()}
        if case.reference:
            panels["reference"] = read_image(case.reference)
        size = (
            SHEET_WIDTH,
            min(max(SHEET_WIDTH * len(picture) // picture.shape[1], 32), 2 * SHEET_WIDTH),
        )
        rows.append(
            np.hstack(
                [
                    labelled(cv2.resize(p, size, interpolation=cv2.INTER_AREA), n)
                    for n, p in panels.items()
                ]
            )
        )
    return np.vstack(rows)


def _measure(
    enhance: Enhancer, case: Case, measures: Collection[str], niqe: Niqe | None
) -> Figures:
    picture = read_image(case.picture)
    reference = (
        _beside(picture, read_image(case.reference), case.reference) if case.reference else None
    )
    figures: Figures = {}
    if "scores" in measures:
        output = enhance(picture).image
        if reference is not None:
            pair = as_batch(output), as_batch(reference)
            figures["psnr"] = psnr(*pair).item()
            figures["ssim"] = (
                ssim(*pair).item() if min(picture.shape[:2]) >= SSIM_WINDOW else math.nan
            )
        figures |= {"uciqe": uciqe(output), "uiqm": uiqm(output)}
        figures |= {"niqe": niqe(output)} if niqe else {}
    if "inspection" in measures:
        for measure in (
            inspection.lost_detail,
            inspection.false_colour,
            inspection.defects,
            inspection.pull,
        ):
            figures |= measure(enhance, picture)
        if reference is not None:
            figures |= inspection.haze_recovery(enhance, reference)
    if case.range and enhance.settings.strength:
        ranges = cv2.imread(str(case.range), cv2.IMREAD_ANYDEPTH)
        figures |= inspection.range_agreement(
            enhance, picture, _beside(picture, ranges, case.range)
        )
    return figures


def _beside(picture: np.ndarray, other: np.ndarray | None, path: Path) -> np.ndarray:
    if other is None or other.shape[:2] != picture.shape[:2]:
        raise DataError(f"{path} must be {picture.shape[1]}×{picture.shape[0]}, as its input is")
    return other


def _clip(path: Path) -> Iterable[tuple[np.ndarray, float]]:
    with closing(open_recording(path)) as source:
        frames = source.items(source.choose([])[:1])
        yield from (
            (f.picture, stamp_seconds(f.stamp, f.time)) for f in frames if isinstance(f, Frame)
        )
