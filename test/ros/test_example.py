import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from gate_scenes import filmed, frames_and_plates, water

from uw_enhance_ros.tools.probe import wait_until
from uw_enhance_ros.tools.processes import LEAVING_SECONDS, running

EXAMPLE = Path(__file__).parents[2] / "examples" / "usable_frames.py"


def test_the_example_acts_on_each_set_and_leaves_cleanly_when_terminated(rig, tmp_path):
    log, seeds = tmp_path / "log", iter(range(10**6))
    command = [sys.executable, str(EXAMPLE), "--ros-args", "-r", f"__ns:={rig.namespace}"]

    def show(scene, said):
        def logged():
            frame = filmed(scene[::2, ::2], seed=next(seeds))
            return rig.exchange(frame) and said in log.read_text()

        wait_until(logged, said)

    with log.open("w") as output, running(command, stderr=output) as example:
        show(frames_and_plates(), "of a (180, 320, 3) frame")
        show(water(), "hold: nothing in view")
        example.terminate()
        assert example.wait(LEAVING_SECONDS) == 0
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize(
    ("structure", "said"),
    [
        (np.s_[:, :10], "steer left: structure in 25%"),
        (np.s_[15:, 30:], "steer right and down: structure in 6%"),
        (np.s_[:], "steer ahead: structure in 100%"),
        (np.s_[:1, :4], "hold: structure in 0.5%"),
    ],
)
def test_the_example_steers_towards_the_structure(structure, said):
    transmission = np.full((20, 40), 0.14, np.float32)
    transmission[structure] = 0.16
    assert runpy.run_path(str(EXAMPLE))["steering"](transmission) == said


@pytest.mark.parametrize(("nearest", "said"), [(0.1, "steer left"), (0.04, "hold")])
def test_in_heavy_murk_the_example_follows_the_nearest_surface(nearest, said):
    transmission = np.full((20, 40), 0.01, np.float32)
    transmission[:, :10] = nearest
    assert runpy.run_path(str(EXAMPLE))["steering"](transmission).startswith(said)
