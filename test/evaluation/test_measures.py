"""Each measure on methods whose right figures are known."""

import json

import cv2
import numpy as np
import pytest
from gate_scenes import filmed, frames_and_plates, seabed, water

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.evaluation.colour import invented_colour, paint
from uw_enhance_ros.evaluation.figures import summary
from uw_enhance_ros.evaluation.footage import Case, Footage
from uw_enhance_ros.evaluation.maps import maps
from uw_enhance_ros.evaluation.marks import marks, noise_gain
from uw_enhance_ros.evaluation.methods import PlainMethod
from uw_enhance_ros.evaluation.murk import murk
from uw_enhance_ros.evaluation.steadiness import steadiness

UNCHANGED = PlainMethod(lambda frame: frame)


def stretching(gain, about=100):
    return PlainMethod(lambda frame: cv2.addWeighted(frame, gain, frame, 0, about * (1 - gain)))


@pytest.mark.parametrize("gain", [0.5, 1, 2])
def test_marks_and_noise_show_the_gain(gain):
    figures = marks(stretching(gain), filmed(seabed(contrast=3)), lamplit=True, murky=True)
    assert list(figures.values()) == pytest.approx([gain] * 3, abs=0.05)
    noise = noise_gain(stretching(gain), filmed(water(glow=0), 4))
    assert noise == pytest.approx({"empty_noise_gain": gain}, abs=0.05)


@pytest.mark.parametrize("picture", [np.zeros((40, 40, 3), np.uint8), filmed(seabed())[:3, :3]])
def test_a_picture_with_no_room_for_marks_gives_no_figure(picture):
    assert marks(UNCHANGED, picture, lamplit=True, murky=True) == {}


def test_murk_is_scored_against_the_clear_photograph_unless_it_is_opaque():
    clear = frames_and_plates()
    series = [Case(filmed(100 + t * (clear - 100), 0)) for t in (1, 0.1, 0.01)]
    raw, restored = (summary(murk(method, series)) for method in (UNCHANGED, stretching(10)))
    assert (raw["murk_contrast_least"], raw["murk_contrast_most"]) == pytest.approx((0.1, 1), 0.05)
    assert restored["murk_contrast_least"] == pytest.approx(1, abs=0.05)
    assert restored["murk_colour_error"] < 2 < raw["murk_colour_error"]
    assert restored["murk_orb_matches"] > 100 + raw["murk_orb_matches"]


def test_a_tint_and_a_burnt_channel_are_seen():
    steel = np.full((64, 96, 3), 200, np.uint8)
    tinting = PlainMethod(lambda frame: cv2.add(frame, (0, 60, 0, 0)))
    assert max(invented_colour(UNCHANGED, steel).values()) < 0.5
    tinted = invented_colour(tinting, steel)
    assert (tinted["burnt_out_worst_%"], tinted["neutral_chroma_worst"] > 20) == (100, True)
    figures = paint(UNCHANGED, np.full_like(steel, (40, 50, 160)), 0)
    assert (figures["in_air_colour_moved"], figures["submerged_colour_error"] > 40) == (0, True)


def test_steadiness_tells_an_unchanged_picture_from_a_flashing_one():
    picture = filmed(seabed())
    assert list(summary(steadiness(UNCHANGED, [picture])).values()) == [1, 0, 0, 0]

    class Lagging(PlainMethod):
        """Triples the difference from the first frame that it saw."""

        def twin(self):
            seen = []

            def flash(frame):
                seen.append(frame)
                return cv2.addWeighted(frame, 3, seen[0], -2, 0)

            return PlainMethod(flash)

    figures = summary(steadiness(Lagging(lambda frame: frame), [picture]))
    assert figures["lamp_flicker_gain_worst"] == pytest.approx(3, abs=0.05)
    assert figures["exposure_overshoot_worst"] == pytest.approx(picture.mean() / 2, abs=1)


def test_the_map_is_read_at_the_labelled_points(tmp_path):
    class Blueness:
        def __init__(self, frame):
            self.transmission = frame[..., 0] / 255

    picture = np.zeros((20, 40, 3), np.uint8)
    picture[:, 20:] = 255
    cv2.imwrite(str(tmp_path / "é.png"), picture)
    labels = {"é.png": {"water": [[0, 1], [0.9, 0.1]], "structure": [[1, 0]]}}
    (tmp_path / "points.json").write_text(json.dumps(labels, ensure_ascii=False), "utf-8-sig")
    assert summary(maps(Blueness, Footage(tmp_path))) == {
        "structure_share": 0.5,
        "water_or_structure": 0.75,
        "open_water_t": 0.5,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a.png": {"water": [[310, 20]], "structure": []}}', "not pixels"),
        ('{"a.png": {"water": []}}', "'structure' is missing"),
        ('{"a.png": {"water": [0.1, 0.2], "structure": []}}', "must have the form"),
        ("[]", "must have the form"),
        ("{", "line 1"),
    ],
)
def test_bad_points_are_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "points.json").write_text(text)
    with pytest.raises(DataError, match=cause):
        Footage(tmp_path)
