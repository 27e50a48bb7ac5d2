"""The demo's footage, and its before-and-after picture and video."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import whole_or_nothing
from uw_enhance_ros.media.images import write_image
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame, ReadOptions
from uw_enhance_ros.media.video_writer import VideoWriter
from uw_enhance_ros.quality.preview import labelled, shrink

GENERATED_FRAMES = 120
MOST_BYTES = 2**30
"""Footage is held in memory, so that decoding it does not disturb the timing."""
PANEL = 960
"""The longest side of each half of the comparison."""
NOTE = "uw_enhance_ros demo: raw on the left, enhanced on the right"


def generated_footage() -> list[Frame]:
    """A flyover at 1080p and 30 Hz."""
    from uw_enhance_ros.simulation.flyover import Flyover

    pictures = tqdm(Flyover(960, 540, GENERATED_FRAMES), "generating a flyover", GENERATED_FRAMES)
    return [
        Frame(
            "",
            n,
            n * 10**9 // 30,
            0,
            cv2.resize(picture, (1920, 1080), interpolation=cv2.INTER_CUBIC),
        )
        for n, picture in enumerate(pictures)
    ]


def opening_footage(path: Path) -> list[Frame]:
    """The first camera's frames, up to MOST_BYTES."""
    frames: list[Frame] = []
    with closing(open_recording(path, ReadOptions(fps=30))) as source:
        for item in source.items(source.choose([])[:1]):
            if isinstance(item, Frame):
                frames.append(item)
                if len(frames) * item.picture.nbytes > MOST_BYTES:
                    print(f"taking the first {len(frames)} frames; `uw-enhance process` does all")
                    break
    if not frames:
        raise MediaError(path, "no frame could be read")
    return frames


def write_comparison(pairs: Sequence[tuple[Frame, np.ndarray]], folder: Path) -> list[Path]:
    """Each frame comes with its enhanced picture, already shrunk to PANEL."""

    def compared(frame: Frame, image: np.ndarray) -> np.ndarray:
        return np.hstack(
            [
                labelled(shrink(frame.picture, PANEL), "camera"),
                labelled(image, "enhanced"),
            ]
        )

    picture, video = folder / "before_after.png", folder / "before_after.mp4"
    with whole_or_nothing(video) as partial, closing(VideoWriter(partial, ".mp4")) as writer:
        for frame, image in pairs:
            writer.write(frame, compared(frame, image))
        writer.finish(NOTE)
    write_image(picture, compared(*pairs[len(pairs) // 2]))
    return [picture, video]
