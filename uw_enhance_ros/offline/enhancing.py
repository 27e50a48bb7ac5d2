"""From a recording's items to the same with each frame enhanced and, if wanted, scored."""

from collections.abc import Iterable, Iterator

from uw_enhance_ros.errors import FrameError, MediaError, ModelError
from uw_enhance_ros.grid.area import check_size
from uw_enhance_ros.media.recording import Beside, Frame, Item
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.offline.outputs import Run
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate


class Enhancing:
    """Each camera has its own history, and a still has none."""

    def __init__(self, run: Run, enhancer: Enhancer, scored: bool) -> None:
        self._run, self._scored = run, scored
        self._stills = run.job.are_stills(run.choices.fps)
        self._gates = {camera: UsabilityGate() for camera in run.cameras}
        self._enhancers = {
            camera: enhancer if self._stills else run.cleanup.enter_context(enhancer.twin())
            for camera in run.cameras
        }

    def __call__(self, items: Iterable[Item]) -> Iterator[Enhanced | Beside]:
        for item in items:
            if not isinstance(item, Frame):
                yield item
                continue
            try:
                yield self._enhance(item)
            except (FrameError, ModelError) as error:
                raise MediaError(
                    self._run.source.path, f"at frame {item.number}, {error}"
                ) from None

    def _enhance(self, frame: Frame) -> Enhanced:
        if self._run.job.kind in ("video", "bag"):  # a photograph may be larger than they allow
            check_size(*frame.picture.shape[1::-1])
        enhancer, stamp = self._enhancers[frame.camera], stamp_seconds(frame.stamp, frame.time)
        result = enhancer(frame.picture, None if self._stills else stamp)
        if not self._scored:
            return Enhanced(frame, result, None)
        gate = UsabilityGate() if self._stills else self._gates[frame.camera]
        arrival = (frame.time if frame.logged is None else frame.logged) / 1e9
        quality = gate(frame.picture, result, stamp, enhancer.settings.min_visibility, arrival)
        return Enhanced(frame, result, quality)
