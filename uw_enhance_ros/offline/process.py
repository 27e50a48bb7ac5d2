"""Enhancing every frame of one recording into one output."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from uw_enhance_ros.errors import MediaError, ModelError
from uw_enhance_ros.media.atomic import whole_or_nothing
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.pictures import DEFAULT_FPS, Pictures
from uw_enhance_ros.media.prefetch import prefetched
from uw_enhance_ros.media.recording import Frame, ReadOptions, Recording
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import Job, picture_name
from uw_enhance_ros.offline.overwriting import OverwritePolicy
from uw_enhance_ros.offline.provenance import note, note_in
from uw_enhance_ros.offline.report import ReportSink
from uw_enhance_ros.offline.sink_opening import open_sink
from uw_enhance_ros.offline.sinks import Enhanced, PictureSink, Sink
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate
from uw_enhance_ros.settings import NodeSettings


@dataclass
class Outcome:
    frames: int
    """0 if all was done already."""
    losses: list[str]
    failures: list[MediaError]
    """Pictures of a folder that were not done."""


class Processor:
    def __init__(self, enhancer: Enhancer, choices: Choices, policy: OverwritePolicy) -> None:
        self._enhancer = enhancer
        self._choices, self._policy = choices, policy

    def run(self, job: Job, resume: bool) -> Outcome:
        """With `resume`, an output that an earlier run made in the same way counts as done."""
        stills = job.kind in ("image", "images") and not self._choices.fps
        fps = self._choices.fps or (None if stills else DEFAULT_FPS)
        with closing(open_recording(job.source, ReadOptions(fps))) as source, ExitStack() as stack:
            outcome = Outcome(0, source.losses, source.failures)
            cameras = self._cameras(job, source)
            report = self._report_path(job)
            if isinstance(source, Pictures) and job.kind != "video":
                sinks = self._picture_sinks(job, source, resume, stills and not report)
            else:
                sinks = self._file_sinks(job, source, cameras, resume, stack)
            if report and (sinks or not report.exists()):
                sinks.append(self._report_sink(report, source, replace=resume, stack=stack))
            if not sinks:
                return outcome

            items = stack.enter_context(
                prefetched(source.items(cameras), lambda i: isinstance(i, Frame))
            )
            enhanced = self._enhanced(items, source, cameras, stills, scored=bool(report))
            results = stack.enter_context(prefetched(enhanced, lambda i: isinstance(i, Enhanced)))
            total, quiet = source.frame_count(cameras), self._choices.quiet
            with tqdm(
                total=total, desc=job.source.name, unit="frame", disable=quiet or total == 1
            ) as bar:
                for item in results:
                    for sink in sinks:
                        sink.write(item) if isinstance(item, Enhanced) else sink.copy(item)
                    if isinstance(item, Enhanced):
                        outcome.frames += 1
                        bar.update()
            if not outcome.frames and (job.kind != "images" or report):
                causes = "; ".join(map(str, [*source.losses, *outcome.failures]))
                raise MediaError(job.source, f"no frame could be read. {causes}".strip())
            for sink in sinks:
                sink.finish(self._note(job.source, source.files))
        return outcome

    def _enhanced(
        self,
        items: Iterable[Any],
        source: Recording,
        cameras: Sequence[str],
        stills: bool,
        scored: bool,
    ) -> Iterator[Any]:
        settings = self._enhancer.settings
        enhancers = {c: self._enhancer if stills else self._enhancer.twin() for c in cameras}
        gates = {camera: UsabilityGate() for camera in cameras}
        for item in items:
            if not isinstance(item, Frame):
                yield item
                continue
            stamp = stamp_seconds(item.stamp, item.time)
            try:
                result = enhancers[item.camera](item.picture, None if stills else stamp)
            except ModelError as error:
                raise MediaError(source.path, f"at frame {item.number}, {error}") from None
            quality = None
            if scored or self._choices.maps:
                gate = UsabilityGate() if stills else gates[item.camera]
                quality = gate(item.picture, result, stamp, settings.min_visibility)
            yield Enhanced(item, result, quality)

    def _cameras(self, job: Job, source: Recording) -> list[str]:
        choices = self._choices
        if choices.side_by_side and job.kind == "bag":
            raise MediaError(job.output, "--side-by-side is for pictures and video, not for a bag")
        if choices.maps and job.kind != "bag":
            raise MediaError(job.output, "--maps needs a bag as the output")
        cameras = source.choose(choices.topics)
        if job.kind == "video" and len(cameras) > 1:
            raise MediaError(
                job.source, f"a video holds one camera; give --topic one of {', '.join(cameras)}"
            )
        return cameras

    def _note(self, source: Path, files: Sequence[Path]) -> str:
        choices = self._choices
        options = {
            name: getattr(choices, name) for name in ("topics", "fps", "side_by_side", "maps")
        }
        changed = asdict(choices.encoding).items() - asdict(NodeSettings()).items()
        return note(source, files, self._enhancer, options | dict(sorted(changed)))

    def _is_needed(self, output: Path, expected: str, resume: bool) -> bool:
        if (
            resume
            and not self._policy.overwrite
            and output.exists()
            and note_in(output) == expected
        ):
            return False
        self._policy.check(output)
        return True

    def _picture_sinks(
        self, job: Job, source: Pictures, resume: bool, may_skip: bool
    ) -> list[Sink]:
        def note_for(file: Path) -> str:
            return self._note(file, [file])

        outputs = {}
        if job.kind == "image":
            if self._is_needed(job.output, note_for(job.source), resume):
                outputs[job.source] = job.output
        elif job.output.exists() and job.output.samefile(job.source):
            raise MediaError(job.output, "the output would replace an input; choose another")
        for file in source.files if job.kind == "images" else ():
            try:
                if self._is_needed(output := job.output / picture_name(file), note_for(file), True):
                    outputs[file] = output
            except MediaError as error:
                source.failures.append(error)
        if may_skip:
            source.skip = set(source.files) - outputs.keys()
        return [PictureSink(outputs, note_for, self._choices.side_by_side)] if outputs else []

    def _file_sinks(
        self, job: Job, source: Recording, cameras: list[str], resume: bool, stack: ExitStack
    ) -> list[Sink]:
        choices, text = self._choices, self._note(job.source, source.files)
        if not self._is_needed(job.output, text, resume):
            return []
        partial = stack.enter_context(whole_or_nothing(job.output))
        sink = open_sink(job, partial, source, cameras, choices, text)
        return [stack.enter_context(closing(sink))]

    def _report_path(self, job: Job) -> Path | None:
        if self._choices.report is True:
            output = job.output.absolute()
            return output.with_name(f"{output.name}.report.html")
        return self._choices.report or None

    def _report_sink(self, page: Path, source: Recording, replace: bool, stack: ExitStack) -> Sink:
        text, paths = self._note(source.path, source.files), (page, page.with_suffix(".csv"))
        if not (replace and ReportSink.describes(page, source.path)):
            for path in paths:
                self._policy.check(path)
        partials = [stack.enter_context(whole_or_nothing(path)) for path in paths]
        return stack.enter_context(closing(ReportSink(*partials, source=source, note=text)))
