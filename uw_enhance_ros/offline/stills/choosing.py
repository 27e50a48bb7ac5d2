"""Which frames become stills."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags.timing import LONGEST_DELAY
from uw_enhance_ros.media.recording import ROUNDING, Frame, Recording, Span
from uw_enhance_ros.offline.sinks import Enhanced

REACH = 10**9
"""Nanoseconds. A frame further than this from the time that was asked for shows somewhere else."""
NEAR = 10**8
"""Nanoseconds. A frame within this is the one that was asked for, even at the very end."""
GRAIN = 1.0
"""Pixels of blur that keep a sensor's noise from passing for detail."""


def frames_at(source: Recording, cameras: Sequence[str], times: Iterable[int]) -> Iterator[Frame]:
    """Each camera's nearest to each time. Where there is none, `source` gets a failure."""
    for time in sorted(set(times)):
        for camera in cameras:
            found = _nearest(source, camera, time)
            if isinstance(found, Frame):
                yield found
            else:
                where = f"{camera} has" if camera else "there is"
                cause = f"{where} no frame at {time / 1e9:.10g} s: {found}"
                source.failures.append(MediaError(source.path, cause))


def sharpest(frames: Iterable[Enhanced], source: Recording, interval: int) -> Iterator[Frame]:
    """Each camera's sharpest usable frame of every `interval` nanoseconds from the span's start."""
    best: dict[str, tuple[int, float, Frame]] = {}
    usable: set[tuple[str, int]] = set()
    last: dict[str, int] = {}
    problems = Counter[str]()
    start = round(source.span.seconds()[0] * 1e9) - ROUNDING
    for frame, result, quality in frames:
        place = last[frame.camera] = max(source.time_into(frame) - start, 0) // interval
        if frame.camera in best and best[frame.camera][0] != place:
            yield best.pop(frame.camera)[2]
        if quality and quality.problem:
            problems[quality.problem] += 1
        else:
            usable.add((frame.camera, place))
            detail = _detail(result.view.area.of(frame.picture))
            if frame.camera not in best or detail > best[frame.camera][1]:
                best[frame.camera] = place, detail, frame
    yield from (frame for *_, frame in best.values())
    count = sum(place + 1 for place in last.values())
    if empty := count - len(usable):
        causes = ", ".join(cause for cause, _ in problems.most_common()) or "no video"
        source.remark(f"{empty} of {count} intervals have no usable frame ({causes}), so no still")


def _detail(picture: np.ndarray) -> float:
    """At the camera's own size. The gate's picture is too small to show a blur of two pixels."""
    levels = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.norm(cv2.Laplacian(cv2.GaussianBlur(levels, (5, 5), GRAIN), -1)) ** 2 / levels.size


def _nearest(source: Recording, camera: str, time: int) -> Frame | str:
    """Or why there is none."""
    for lead in (NEAR, REACH, REACH + LONGEST_DELAY):  # a bag's log times may be that far out
        before, after = _around(source, camera, time, lead)
        if before or time <= lead:
            break
    if not after:
        end = max(source.length(), source.time_into(before) if before else 0)
        if time > end + NEAR:
            return f"the recording ends at {end / 1e9:.3f} s"
    distances = [(abs(source.time_into(frame) - time), frame) for frame in (before, after) if frame]
    distance, frame = min(distances, key=lambda each: each[0], default=(0, None))
    if frame is None or distance > REACH:
        return f"the video is missing or damaged for {REACH / 1e9:g} s on either side"
    if distance > NEAR:
        nearest = f"{source.time_into(frame) / 1e9:.3f} s"
        source.remark(f"the nearest whole frame to {time / 1e9:.10g} s is at {nearest}")
    return frame


def _around(
    source: Recording, camera: str, time: int, lead: int
) -> tuple[Frame | None, Frame | None]:
    """The last frame up to `time`, and the first after it."""
    source.span, before = Span(max(time - lead, 0), time + REACH + LONGEST_DELAY), None
    for frame in source.frames([camera]):
        if source.time_into(frame) > time:
            return before, frame
        before = frame
    return before, None
