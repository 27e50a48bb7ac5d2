"""From one recording to a folder of stills and its manifest."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from tqdm import tqdm

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import blamed_on, uninterrupted
from uw_enhance_ros.media.prefetch import prefetched
from uw_enhance_ros.media.recording import Frame, Recording
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.enhancing import Enhancing
from uw_enhance_ros.offline.jobs import Job
from uw_enhance_ros.offline.manifest_output import ManifestOutput
from uw_enhance_ros.offline.outputs import Run
from uw_enhance_ros.offline.overwriting import OverwritePolicy
from uw_enhance_ros.offline.provenance import Provenance, method_of
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.offline.stills.choosing import frames_at, sharpest
from uw_enhance_ros.offline.stills.pairs import Pairs
from uw_enhance_ros.pipeline.enhancer import Enhancer

RECORDED = ("bit_depth", "time_zone")
"""The choices that change a still. The rest only pick frames, and any run may pick the same."""


class Moments(NamedTuple):
    """Nanoseconds: the times of the stills, or else the interval that each is the best of."""

    at: Sequence[int]
    every: int


def take_stills(
    job: Job,
    source: Recording,
    moments: Moments,
    enhancer: Enhancer,
    choices: Choices,
    policy: OverwritePolicy,
    quiet: bool,
) -> int:
    """Gives the number of pairs. However it ends, the manifest lists those that were written."""
    method, cameras = method_of(enhancer, choices), source.choose(choices.topics)
    method["options"] = {k: v for k, v in method["options"].items() if k in RECORDED}
    with ExitStack() as cleanup:
        run = Run(
            job, source, cameras, choices, method, Provenance(source, method), policy, True, cleanup
        )
        pairs = Pairs(run, enhancer, choices.report_options.columns)
        manifest = ManifestOutput(run, [pairs])
        policy.check(manifest.obstacles())
        try:
            for frame in _chosen(run, enhancer, moments, quiet):
                pairs.add(frame)
        finally:
            if pairs.files():
                with uninterrupted(), blamed_on(manifest.path):
                    manifest.finish()
                    manifest.publish()
    if not pairs.files() and not source.failures:
        causes = "; ".join([*source.remarks, *source.losses])
        raise MediaError(job.source, causes if source.remarks else run.why_no_frames())
    return len(pairs.files()) // 2


def _chosen(run: Run, enhancer: Enhancer, moments: Moments, quiet: bool) -> Iterator[Frame]:
    source, name = run.source, run.job.source.name
    if moments.at:
        total: int | None = len(set(moments.at)) * len(run.cameras)
        frames = frames_at(source, run.cameras, moments.at)
        return iter(tqdm(frames, name, total, unit="still", disable=quiet or total == 1))
    source.span = run.choices.span
    enhancing = Enhancing(run, enhancer, scored=True)
    total = source.frame_count(run.cameras)
    read = run.cleanup.enter_context(prefetched(source.frames(run.cameras), lambda _: True))
    bar = run.cleanup.enter_context(tqdm(read, name, total, unit="frame", disable=quiet))
    scored = (item for item in enhancing(bar) if isinstance(item, Enhanced))
    return sharpest(scored, source, moments.every)
