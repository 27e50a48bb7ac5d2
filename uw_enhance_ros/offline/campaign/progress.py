"""One progress bar, however many dives are under way."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from uw_enhance_ros.offline.jobs import Job

SHARE_FORMAT = "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]"


class Bar:
    """One dive is counted in frames. Many are weighed by their bytes, which are known at once."""

    def __init__(self, jobs: Sequence[Job], quiet: bool) -> None:
        self.sizes = {job: sum(map(_size, job.sources)) + 1 for job in jobs}
        self._shares: dict[Job, float] = {}
        self._ended: set[Job] = set()
        self._is_single = len(jobs) == 1
        if self._is_single:
            hidden = quiet or jobs[0].kind == "image"
            self._bar = tqdm(desc=jobs[0].source.name, unit="frame", disable=hidden)
        else:
            self._bar = tqdm(
                desc=self._count(),
                total=sum(self.sizes.values()),
                bar_format=SHARE_FORMAT,
                disable=quiet or not jobs,
                miniters=0,
                smoothing=0,
            )

    def watch(self, job: Job, done: int, total: int | None) -> None:
        if job in self._ended:  # a cluster's news can come late
            return
        if self._is_single:
            self._bar.total = total and max(total, done)
            self._bar.update(done - self._bar.n)
        else:
            self._advance(job, min(done / total, 1) if total else 0)

    def end(self, job: Job, frames: int) -> None:
        if frames:  # its total was only about right
            self.watch(job, frames, frames)
        self._ended.add(job)
        if self._is_single:
            self.close()
        else:
            self._bar.set_description_str(self._count(), refresh=False)
            self._advance(job, 1)

    def close(self) -> None:
        self._bar.close()

    def _advance(self, job: Job, share: float) -> None:
        before, self._shares[job] = self._shares.get(job, 0), share
        self._bar.update(round(self.sizes[job] * share) - round(self.sizes[job] * before))

    def _count(self) -> str:
        return f"{len(self._ended)} of {len(self.sizes)} inputs"


def _size(source: Path) -> int:
    with suppress(OSError):  # its dive will say what is wrong
        return sum(f.stat().st_size for f in (source.iterdir() if source.is_dir() else [source]))
    return 0
