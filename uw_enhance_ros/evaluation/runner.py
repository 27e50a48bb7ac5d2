"""Running one method over footage, and gathering every figure that the footage allows."""

import math
from collections.abc import Collection, Iterator

import numpy as np
from tqdm import tqdm

from uw_enhance_ros.evaluation import inspection
from uw_enhance_ros.evaluation.colour import invented_colour, paint
from uw_enhance_ros.evaluation.fidelity import SSIM_WINDOW, as_batch, psnr, ssim
from uw_enhance_ros.evaluation.figures import Figures, summary
from uw_enhance_ros.evaluation.footage import SAMPLES, Case, Footage, same_size, spread
from uw_enhance_ros.evaluation.maps import maps, range_agreement
from uw_enhance_ros.evaluation.marks import marks, noise_gain
from uw_enhance_ros.evaluation.methods import Method
from uw_enhance_ros.evaluation.murk import murk
from uw_enhance_ros.evaluation.niqe import Niqe
from uw_enhance_ros.evaluation.simulated import simulated_transmission
from uw_enhance_ros.evaluation.steadiness import steadiness
from uw_enhance_ros.evaluation.uiqm import uiqm
from uw_enhance_ros.evaluation.verdicts import verdicts
from uw_enhance_ros.media.images import read_image
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.underwater import uciqe

LAMPLIT_SAMPLES = 5
"""Fewer than of murk, where gains are high and a picture is least steady."""


def evaluate(
    enhance: Method, footage: Footage, measures: Collection[str], niqe: Niqe | None, label: str
) -> Figures:
    each = _figures(enhance, footage, measures, niqe)
    return summary(tqdm(each, label, leave=False, disable=None, unit=" measures"))


def _figures(
    enhance: Method, footage: Footage, measures: Collection[str], niqe: Niqe | None
) -> Iterator[Figures]:
    if "picture" in measures:
        yield from _picture(enhance, footage)
    if "steadiness" in measures:
        cases = spread(footage.unsorted, SAMPLES) + spread(footage.murky, SAMPLES)
        cases += spread(footage.lamplit, LAMPLIT_SAMPLES)
        yield from steadiness(enhance, map(Case.picture, cases))
    if isinstance(enhance, Enhancer):
        if "maps" in measures:
            yield from maps(enhance, footage)
        ranged = footage.unsorted + (footage.ranged if "maps" in measures else [])
        yield from (range_agreement(enhance, case) for case in ranged if case.range)
        if "gate" in measures:
            yield from verdicts(enhance, footage)
    if "scores" in measures:
        yield from (_scores(enhance, case, niqe) for case in footage.scenes)
    if "inspection" in measures:
        yield from (_inspection(enhance, case) for case in footage.scenes)
    if footage.is_clip:
        yield inspection.flicker(enhance, footage.clip())
    if "transmission" in measures and isinstance(enhance, Enhancer):
        yield from simulated_transmission(enhance)


def _picture(enhance: Method, footage: Footage) -> Iterator[Figures]:
    yield from murk(enhance, footage.turbid)
    # Unsorted pictures may be of either kind.
    for cases, lamplit, murky in (
        (footage.unsorted, True, True),
        (footage.lamplit, True, False),
        (footage.murky, False, True),
    ):
        yield from (marks(enhance, case.picture(), lamplit, murky) for case in cases)
    for case in footage.unsorted + footage.lamplit:
        yield invented_colour(enhance, case.picture())
    for number, case in enumerate(footage.drydock):
        yield paint(enhance, case.picture(), number)
    for case in footage.empty:
        yield noise_gain(enhance, case.picture())


def _scores(enhance: Method, case: Case, niqe: Niqe | None) -> Figures:
    output = enhance(case.picture()).image
    figures: Figures = {}
    if (reference := _reference(case, output)) is not None:
        pair = as_batch(output), as_batch(reference)
        figures["psnr"] = psnr(*pair).item()
        figures["ssim"] = ssim(*pair).item() if min(output.shape[:2]) >= SSIM_WINDOW else math.nan
    figures |= {"uciqe": uciqe(output), "uiqm": uiqm(output)}
    return figures | ({"niqe": niqe(output)} if niqe else {})


def _inspection(enhance: Method, case: Case) -> Figures:
    picture = case.picture()
    figures = inspection.lost_detail(enhance, picture) | inspection.false_colour(enhance, picture)
    figures |= inspection.defects(enhance, picture) | inspection.pull(enhance, picture)
    if (reference := _reference(case, picture)) is not None:
        figures |= inspection.haze_recovery(enhance, reference)
    return figures


def _reference(case: Case, picture: np.ndarray) -> np.ndarray | None:
    if case.reference is None:
        return None
    return same_size(picture, read_image(case.reference), case.reference)
