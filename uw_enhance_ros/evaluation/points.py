"""Points that someone has marked as open water or as structure."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uw_enhance_ros.errors import DataError

FORM = '{"NAME.jpg": {"water": [[x, y], ...], "structure": [[x, y], ...]}, ...}'


class Points(NamedTuple):
    picture: Path
    water: np.ndarray
    """N×2: x and y, as fractions of the picture's width and height."""
    structure: np.ndarray


def read_points(path: Path) -> list[Points]:
    """Pictures are named relative to the file."""
    try:
        return [
            Points(path.parent / name, _places(kinds["water"]), _places(kinds["structure"]))
            for name, kinds in json.loads(path.read_bytes()).items()
        ]
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DataError(f"{path} must have the form {FORM}: {cause}") from None


def _places(pairs: Any) -> np.ndarray:
    places = np.array([(x, y) for x, y in pairs], float).reshape(-1, 2)
    if not ((places >= 0) & (places <= 1)).all():
        raise ValueError("x and y are fractions from 0 to 1, not pixels")
    return places
