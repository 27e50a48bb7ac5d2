"""Enhancing every frame of one recording into one output, and its report."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import blamed_on, uninterrupted
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.pictures import DEFAULT_FPS, Pictures
from uw_enhance_ros.media.prefetch import prefetched
from uw_enhance_ros.media.recording import Frame, ReadOptions, Recording
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.enhancing import Enhancing
from uw_enhance_ros.offline.file_output import FileOutput
from uw_enhance_ros.offline.jobs import Job, Outcome, Progress
from uw_enhance_ros.offline.manifest_output import ManifestOutput
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import OverwritePolicy
from uw_enhance_ros.offline.picture_output import FolderOutput, PictureOutput
from uw_enhance_ros.offline.provenance import Provenance, method_of
from uw_enhance_ros.offline.report_output import report_outputs
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.pipeline.enhancer import Enhancer


class Processor:
    def __init__(self, enhancer: Enhancer, choices: Choices, policy: OverwritePolicy) -> None:
        self._enhancer, self._choices, self._policy = enhancer, choices, policy

    def run(self, job: Job, resume: bool, progress: Progress = lambda *_: None) -> Outcome:
        """With `resume`, an output that an earlier run made in the same way counts as done."""
        with ExitStack() as cleanup:
            run = self._begin(job, resume, cleanup)
            main = _main_output(run)
            outputs = [main, *report_outputs(run, main)]
            outputs.append(ManifestOutput(run, tuple(outputs)))
            frames = self._write(run, [each for each in outputs if each.is_needed], progress)
        return Outcome(frames, run.source.losses, run.source.remarks, run.source.failures)

    def _begin(self, job: Job, resume: bool, cleanup: ExitStack) -> Run:
        choices = self._choices
        if choices.side_by_side and job.kind == "bag":
            raise MediaError(job.output, "--side-by-side is for pictures and video, not for a bag")
        if choices.maps and job.kind != "bag":
            raise MediaError(job.output, "--maps needs a bag as the output")
        if not choices.span.is_whole and job.kind not in ("video", "bag"):
            raise MediaError(job.output, "--start and --end need a video or a bag as the output")
        fps = None if job.are_stills(choices.fps) else choices.fps or DEFAULT_FPS
        options = ReadOptions(
            fps, choices.encoding.bit_depth or None, choices.time_zone, hashed=True
        )
        source = cleanup.enter_context(closing(open_recording(job.source, options, job.joined)))
        source.span = choices.span
        cameras = _cameras(job, source, choices.topics)
        method = method_of(self._enhancer, choices)
        provenance = Provenance(source, method)
        return Run(job, source, cameras, choices, method, provenance, self._policy, resume, cleanup)

    def _write(self, run: Run, outputs: list[Output], progress: Progress) -> int:
        def check_the_way() -> None:
            self._policy.check([found for output in outputs for found in output.obstacles()])

        check_the_way()
        needs_frames = not all(isinstance(output, ManifestOutput) for output in outputs)
        frames = self._fill(run, outputs, progress) if needs_frames else 0
        if needs_frames and not frames:
            if run.job.kind == "images":  # each picture has its own error
                return 0
            raise MediaError(run.job.source, run.why_no_frames())
        if run.provenance.has_grown():
            run.source.lose("it was still being written, so its end may be missing")
        for output in outputs:
            with blamed_on(output.path):
                output.finish()
        check_the_way()  # again, since a dive takes long enough for someone to put a file there
        with uninterrupted():
            for output in outputs:
                output.withdraw()
            for output in outputs:
                output.publish()
        return frames

    def _fill(self, run: Run, outputs: list[Output], progress: Progress) -> int:
        """Reading, enhancing and writing each have a thread."""
        sinks = []
        for output in outputs:
            with blamed_on(output.path):
                sinks.append((output.path, output.open()))
        scored = run.choices.maps or any(output.is_scored for output in outputs)
        enhancing, frames = Enhancing(run, self._enhancer, scored), 0
        total = run.source.frame_count(run.cameras)
        with (
            prefetched(run.source.items(run.cameras), lambda i: isinstance(i, Frame)) as read,
            prefetched(enhancing(read), lambda i: isinstance(i, Enhanced)) as items,
        ):
            for item in items:
                for path, sink in sinks:
                    with blamed_on(path):
                        if isinstance(item, Enhanced):
                            sink.write(item)
                        else:
                            sink.copy(item)
                if isinstance(item, Enhanced):
                    frames += 1
                    progress(frames, total)
        return frames


def _cameras(job: Job, source: Recording, topics: Sequence[str]) -> list[str]:
    cameras = source.choose(topics)
    if job.kind == "video" and len(cameras) > 1:
        raise MediaError(
            job.source, f"a video holds one camera; give --topic one of {', '.join(cameras)}"
        )
    return cameras


def _main_output(run: Run) -> Output:
    if isinstance(run.source, Pictures) and run.job.kind in ("image", "images"):
        return (PictureOutput if run.job.kind == "image" else FolderOutput)(run, run.source)
    return FileOutput(run)
