"""What defines a training run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """`uw-enhance train --help` describes each field."""

    model: str
    pairs: Path | None = None
    clean: Sequence[Path] = ()
    footage: Sequence[Path] = ()
    val: Path | None = None
    fine_tune: str | None = None
    perceptual: str | None = None
    steps: int = 10_000
    batch: int = 32
    size: int = 64
    width: int | None = None
    simulated: float | None = None
    scenes: int = 4000
    learning_rate: float | None = None
    seed: int = 0
