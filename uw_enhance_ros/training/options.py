"""What defines a training run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """`uw-enhance train --help` describes each field."""

    model: str
    pairs: Path | None = None
    clean: Path | None = None
    val: Path | None = None
    fine_tune: str | None = None
    perceptual: str | None = None
    steps: int = 10_000
    batch: int = 32
    size: int = 64
    width: int | None = None
    simulated: float | None = None
    scenes: int = 2000
    learning_rate: float | None = None
    seed: int = 0
