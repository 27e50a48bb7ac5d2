"""The picture under a camera's automatic exposure and a flickering lamp."""

import cv2
import numpy as np
import pytest
from support import hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.pipeline import smoothing


def brightness(frame, exposures, model="rovnet"):
    """The mean level of each frame going in, and coming out."""
    frames = [cv2.convertScaleAbs(frame, alpha=exposure) for exposure in exposures]
    with Enhancer(model=model) as enhance:
        images = [enhance(f, 1 + number / 30).image for number, f in enumerate(frames)]
    return np.mean(frames, (1, 2, 3)), np.mean(images, (1, 2, 3))


def flicker(model="rovnet"):
    before, after = brightness(hazed(steel(), 0.2), 1 + 0.06 * np.sin(np.arange(30)), model)
    return after[6:].std() / before[6:].std()


@pytest.mark.parametrize("model", ["rovnet", "dlrnet", "clahe"])
def test_a_flickering_lamp_is_not_amplified(model):
    assert flicker(model) < 0.5


def test_without_following_the_light_it_would_be(monkeypatch):
    monkeypatch.setattr(smoothing, "light_change", lambda before, _: np.zeros_like(before))
    assert flicker() > 1.5


@pytest.mark.parametrize("start", [0.75, 1.25])
def test_a_change_of_exposure_neither_flashes_nor_lingers(start):
    frame = hazed(steel(), 0.2)
    _, after = brightness(frame, np.interp(np.arange(45), (5, 15), (start, 1)))
    settled = Enhancer()(frame).image.mean()
    assert min(after[0], settled) - 4 < after.min() <= after.max() < max(after[0], settled) + 4
    assert after[-1] == pytest.approx(settled, abs=3)


def test_an_overlay_that_no_exposure_moves_holds_still():
    enhance, patches = Enhancer(), []
    for number in range(12):
        frame = cv2.convertScaleAbs(scene(), alpha=1 + 0.05 * np.sin(number))
        frame[32:96, 48:144] = scene()[32:96, 48:144]
        patches.append(enhance(frame, number / 30).image[52:76, 78:114].astype(float))
    assert np.abs(np.diff(patches, axis=0)).mean() < 0.2
