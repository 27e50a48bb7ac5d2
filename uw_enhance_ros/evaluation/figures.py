"""What a measure gives, and the statistics that several measures share."""

import numpy as np
from scipy.stats import spearmanr

Figures = dict[str, float]


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """0 where either is flat, since a flat map orders nothing."""
    return (
        float(spearmanr(first, second, axis=None)[0]) if np.ptp(first) and np.ptp(second) else 0.0
    )


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
