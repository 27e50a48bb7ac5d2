import cv2
import pytest
from support import scene, write_bag, write_video


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """The working folder, with an input of each kind."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frames").mkdir()
    for name in ("1.png", "2.png"):
        cv2.imwrite(str(tmp_path / "frames" / name), scene())
    write_video(tmp_path / "clip.mp4")
    write_bag(tmp_path / "bag")
    (tmp_path / "link.mp4").symlink_to("clip.mp4")
    return tmp_path


@pytest.fixture
def process(cli):
    """`uw-enhance process`, with arguments that hold no spaces, and a quick model."""
    return lambda line, *more: cli(
        "process", "--quiet", "--model=clahe", "--jobs=1", *line.split(), *more
    )
