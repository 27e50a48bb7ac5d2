"""Ray-cast shapes. The camera is at the origin; x is right, y towards the floor, z ahead."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

OPEN_WATER = 60.0
"""The range, in metres, of a ray that meets nothing."""
NEAREST = 0.05
"""Metres; anything closer is inside the camera's housing."""

Outline = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Whether each point (u, v) of a plane belongs to the shape."""


class Surface(NamedTuple):
    """Where each pixel's ray meets a shape. All is float32."""

    range: np.ndarray
    """H×W, metres."""
    u: np.ndarray
    v: np.ndarray
    """H×W, metres along the surface."""
    normal: np.ndarray
    """Unit vectors, 3×H×W or 3×1×1, on the camera's side."""


def camera_rays(
    size: tuple[int, int], turn: tuple[float, float, float], focal: float, aspect: float
) -> np.ndarray:
    """3×H×W unit vectors for a frame of (width, height) pixels and of shape `aspect`.

    `turn` is pitch towards the floor, roll and yaw, in radians; `focal` is in widths.
    """
    x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in size)
    y = y[:, None] / np.float32(aspect)
    pitch, roll, yaw = turn
    rotation = np.eye(3)
    for step in ((0.0, 0.0, roll), (-pitch, 0.0, 0.0), (0.0, yaw, 0.0)):
        rotation = cv2.Rodrigues(np.array(step, float))[0] @ rotation
    right, down, ahead = map(_column, rotation.T)
    return (right * x + (down * y + ahead * focal)) / np.sqrt(x * x + y * y + float(focal) ** 2)


def dot(vector: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Of one vector with each of 3×H×W."""
    return (vector.astype(np.float32) @ field.reshape(3, -1)).reshape(field.shape[1:])


def plate(
    rays: np.ndarray, centre: np.ndarray, normal: np.ndarray, outline: Outline | None = None
) -> Surface:
    """A plane through `centre`, endless unless it has an outline."""
    normal, first, second = _axes(normal if normal @ centre < 0 else -normal)
    ranges = float(normal @ centre) / np.minimum(dot(normal, rays), -1e-4)
    ranges = np.minimum(ranges, OPEN_WATER)
    u, v = (dot(axis, rays) * ranges - float(axis @ centre) for axis in (first, second))
    if outline is not None:
        ranges = np.where(outline(u, v), ranges, np.float32(OPEN_WATER))
    return Surface(ranges, u, v, _column(normal))


def cylinder(
    rays: np.ndarray, centre: np.ndarray, axis: np.ndarray, radius: float, length: float = 1e3
) -> Surface:
    """A pipe, a pile or a hull's bilge; from inside, or through its open ends, a duct."""
    axis, first, second = _axes(axis)
    x, y, along = (dot(direction, rays) for direction in (first, second, axis))
    centre_x, centre_y, middle = (float(d @ centre) for d in (first, second, axis))
    outside = centre_x**2 + centre_y**2 - float(radius) ** 2
    near, far = _roots(x * x + y * y + 1e-9, x * centre_x + y * centre_y, outside)
    near, far = (
        np.where(np.abs(along * root - middle) < length / 2, root, np.float32(OPEN_WATER))
        for root in (near, far)
    )
    ranges = np.minimum(near, far)
    side = np.where(far < near, np.float32(-1 / radius), np.float32(1 / radius))
    x, y = (x * ranges - centre_x) * side, (y * ranges - centre_y) * side
    normal = _column(first) * x + _column(second) * y
    return Surface(ranges, np.arctan2(x, -y) * float(radius), along * ranges, normal)


def boulder(rays: np.ndarray, centre: np.ndarray, radius: np.ndarray) -> Surface:
    """A sphere whose H×W `radius` may differ from ray to ray, which roughens it."""
    ranges, _ = _roots(np.float32(1), dot(centre, rays), float(centre @ centre) - radius * radius)
    x, y, z = offset = rays * ranges - _column(centre)
    return Surface(ranges, x + y / 2, z - y, offset / radius)


def _roots(
    a: np.ndarray | np.float32, b: np.ndarray, c: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The ranges r at which a·r² − 2b·r + c = 0, nearer first; OPEN_WATER for a miss."""
    discriminant = b * b - a * c
    spread = np.sqrt(np.maximum(discriminant, 0))
    near, far = (
        np.where((discriminant > 0) & (r > NEAREST) & (r < OPEN_WATER), r, np.float32(OPEN_WATER))
        for r in ((b - spread) / a, (b + spread) / a)
    )
    return near, far


def _axes(direction: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`direction` as a unit vector, and two more at right angles to it and to each other."""
    x, y, z = unit = direction / np.linalg.norm(direction)
    first = np.array([-y, x, 0] if abs(z) < 0.9 else [z, 0, -x])
    a, b, c = first = first / np.linalg.norm(first)
    return unit, first, np.array([y * c - z * b, z * a - x * c, x * b - y * a])


def _column(vector: np.ndarray) -> np.ndarray:
    return vector.astype(np.float32)[:, None, None]
