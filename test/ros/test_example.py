import sys
from pathlib import Path

from support import flyover

from uw_enhance_ros.tools.probe import wait_until
from uw_enhance_ros.tools.processes import running

EXAMPLE = Path(__file__).parents[2] / "examples" / "usable_frames.py"


def test_the_downstream_example_gets_its_sets(rig, tmp_path):
    log, frames = tmp_path / "log", iter(flyover() * 1000)
    command = [sys.executable, str(EXAMPLE), "--ros-args", "-r", f"__ns:={rig.namespace}"]
    with log.open("w") as output, running(command, stderr=output):
        wait_until(lambda: rig.exchange(next(frames)) and "inspecting" in log.read_text(), "a set")
    assert "of a (128, 192, 3) frame" in log.read_text()
