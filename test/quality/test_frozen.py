import cv2
import numpy as np
import pytest
from gate_scenes import compressed, filmed, frames_and_plates

from uw_enhance_ros import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate

SCENE = cv2.resize(frames_and_plates(), (320, 180))
CODECS = [
    ("libx264", {"crf": "20", "g": "25", "preset": "veryfast"}),
    ("mpeg4", {"b": "1M", "g": "15"}),
]


def with_clock(frame, number, place=(8, 18)):
    text = f"10:22:{number // 30:02}.{number % 30:02}"
    return cv2.putText(frame.copy(), text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1)


def frozen(frames, step=1, stamps=None):
    """For each frame that the gate is given, at 30 ÷ `step` a second."""
    gate, found = UsabilityGate(), []
    with Enhancer(model="ulap", strength=0) as enhance:
        for number in range(0, len(frames), step):
            stamp = number / 30 if stamps is None else stamps[number]
            result = enhance(frames[number], stamp)
            found.append(gate(frames[number], result, stamp, 0.25, number / 30).problem == "frozen")
    return np.array(found)


@pytest.mark.parametrize(("codec", "options"), CODECS)
def test_a_compressed_picture_under_a_running_clock_is_frozen(codec, options):
    frames = compressed([with_clock(filmed(SCENE), i) for i in range(75)], codec, **options)
    for step in (1, 6):
        found = frozen(frames, step)
        assert not found[: 30 // step].any()
        assert found[48 // step :].all()


@pytest.mark.parametrize(("codec", "options"), CODECS)
def test_a_live_camera_on_a_still_scene_is_not(codec, options):
    frames = [with_clock(filmed(SCENE, 3, i), i) for i in range(75)]
    assert not frozen(compressed(frames, codec, **options), 3).any()


def test_a_clock_in_the_middle_of_the_frame_is_no_sign_of_life():
    dull = filmed(SCENE / 4 + 60)
    assert frozen([with_clock(dull, i, (110, 95)) for i in range(45)], 3)[-1]


def test_one_message_sent_again_is_frozen_by_its_arrival():
    assert frozen([filmed(SCENE)] * 40, 3, [5.0] * 40)[-1]
    assert not frozen([filmed(SCENE, seed=i) for i in range(40)], 3, [5.0] * 40).any()


def test_one_moving_particle_or_a_noisy_patch_in_black_water_shows_life():
    clean = filmed(SCENE / 4 + 60, 0)
    drifting = [cv2.circle(clean.copy(), (60 + i, 90), 1, (200,) * 3, -1) for i in range(45)]
    lit = np.zeros_like(clean)
    lit[60:120, 100:170] = 1
    assert not frozen(drifting, 3).any()
    assert not frozen([filmed(SCENE + 30, 1, i) * lit for i in range(45)], 3).any()


def test_it_ends_with_the_first_frame_that_moves():
    frames = [filmed(SCENE)] * 36 + [filmed(np.roll(SCENE, 2, 1))]
    assert frozen(frames)[-2:].tolist() == [True, False]
