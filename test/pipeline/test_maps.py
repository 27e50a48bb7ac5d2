import cv2
import numpy as np
from support import hazed, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.pipeline.edges import sharpened
from uw_enhance_ros.pipeline.view import View


def pile(water, seed=0):
    """Steel on the left of column 100, and open water on the right."""
    return hazed(steel(), np.where(np.arange(256) < 100, 0.7, 0)[:, None], water, seed=seed)


def test_a_blurred_map_takes_the_pictures_edge():
    blurred = np.tile(np.interp(np.arange(32), (10, 14), (0.7, 0)), (32, 1)).astype(np.float32)
    step = np.where(np.arange(128) < 50, 0.7, 0)
    before, after = cv2.resize(blurred, (128, 128)), sharpened(blurred, View(pile((160, 110, 30))))
    assert np.abs(after - step).mean() < 0.9 * np.abs(before - step).mean()
    assert (after[:, 48] - after[:, 51]).mean() > 2 * (before[:, 48] - before[:, 51]).mean()


def test_paint_does_not_print_through_a_flat_map():
    assert np.ptp(sharpened(np.full((32, 32), 0.4, np.float32), View(steel()))) < 1e-5


def test_the_map_tells_structure_from_water_by_day_and_under_lamps():
    for water in ((160, 110, 30), (70, 130, 50), (8, 8, 6)):
        transmission = Enhancer()(pile(water)).transmission
        assert (transmission[:, :85] >= 0.15).mean() > 0.95
        assert (transmission[:, 125:] < 0.15).mean() > 0.95


def test_the_map_holds_still_while_only_the_noise_changes():
    def unrest(smoothing):
        enhance = Enhancer(smoothing=smoothing)
        maps = [enhance(pile((70, 130, 50), n), n / 10).transmission for n in range(10)]
        return np.abs(np.diff(np.array(maps)[..., :85], axis=0)).mean()

    assert unrest(0.3) < unrest(0) / 2
