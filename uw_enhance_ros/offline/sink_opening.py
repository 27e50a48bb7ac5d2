"""The sink for a video or a bag. Each one's libraries load only if needed."""

from collections.abc import Sequence
from pathlib import Path

from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import Job
from uw_enhance_ros.offline.sinks import Sink


def open_sink(
    job: Job, partial: Path, source: Recording, cameras: Sequence[str], choices: Choices, note: str
) -> Sink:
    if job.kind == "video":
        from uw_enhance_ros.offline.video_sink import VideoSink

        return VideoSink(partial, job.output.suffix, source, choices.side_by_side)
    from uw_enhance_ros.offline.bag_sink import BagSink

    return BagSink(partial, job.output.name, source, cameras, choices.maps, choices.encoding)
