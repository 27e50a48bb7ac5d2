"""What a measure gives, and the statistics that several measures share."""

import math
from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np
from scipy.stats import spearmanr

Figures = dict[str, float]


def summary(each: Iterable[Figures]) -> Figures:
    """Means of what is defined; but the highest of a figure named worst or most, and the lowest of
    one named least."""
    gathered = defaultdict(list)
    for name, value in (item for figures in each for item in figures.items()):
        if not math.isnan(value):
            gathered[name].append(value)
    return {name: _summarised(name, values) for name, values in gathered.items()}


def _summarised(name: str, values: list[float]) -> float:
    words = set(name.split("_"))
    if words & {"worst", "most"}:
        return float(max(values))
    return float(min(values) if "least" in words else np.mean(values))


def grey(picture: np.ndarray) -> np.ndarray:
    """float32 levels, unrounded."""
    return cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_BGR2GRAY)


def band(picture: np.ndarray, finest: float = 1.5, coarsest: float = 8) -> np.ndarray:
    """The grey detail between two Gaussians' deviations: by default, neither noise nor lighting."""
    levels = grey(picture)
    return cv2.GaussianBlur(levels, (0, 0), finest) - cv2.GaussianBlur(levels, (0, 0), coarsest)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 1e-6 else math.nan


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """0 where either is flat, since a flat map orders nothing."""
    return (
        float(spearmanr(first, second, axis=None)[0]) if np.ptp(first) and np.ptp(second) else 0.0
    )


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
