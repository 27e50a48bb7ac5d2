"""Generated scenes with known range: seabed, hulls, propellers, piles and pipes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation import shapes
from uw_enhance_ros.simulation.draws import GAMMA, chance, clouds, colour, jitter, log_uniform, luma
from uw_enhance_ros.simulation.materials import GROUNDS, Kind, Material, Materials
from uw_enhance_ros.simulation.shapes import OPEN_WATER, Surface

DOWN = np.array([0.0, 1.0, 0.0])
LAYOUTS = {"seabed": 0.34, "wall": 0.24, "propeller": 0.13, "structure": 0.14, "empty": 0.15}
"""With the share of scenes that each gets."""
SILTED = {"seabed": 0.6, "structure": 0.3, "propeller": 0.2}
"""The share of those in which silt or slime has given everything one hue."""


class Scene(NamedTuple):
    """Square, though seen through a frame of any shape, as a thumbnail is. All is float32."""

    albedo: np.ndarray
    """3×S×S BGR, the share of light that is reflected."""
    range: np.ndarray
    """S×S, in units of about the nearest large surface's range."""
    facing: np.ndarray
    """S×S cosine between the surface's normal and the way to the camera."""
    upward: np.ndarray
    """S×S cosine between the normal and the way to the sky."""
    gloss: np.ndarray
    """S×S strength of highlights."""
    elevation: np.ndarray
    """S×S sine of each ray's angle above the horizon."""


class Part(NamedTuple):
    surface: Surface
    material: Material
    repeat: float
    """The width of the material's picture on the surface."""
    gloss: float
    tone: float
    """A factor on the material's levels, so that a dark thing can be the nearest."""


def random_scene(rng: Generator, materials: Materials, side: int) -> Scene:
    layout = str(rng.choice(list(LAYOUTS), p=list(LAYOUTS.values())))
    stage = _Stage(rng, materials, side, layout)
    return stage.compose(list(getattr(stage, layout)()))


class _Stage:
    """One camera, and a method for each of LAYOUTS that puts things before it."""

    def __init__(self, rng: Generator, materials: Materials, side: int, layout: str) -> None:
        self._rng, self._materials, self._side = rng, materials, side
        pitch = rng.uniform(-0.4, 0.5)
        if layout == "seabed":
            pitch = rng.uniform(0.05, 0.7) if chance(rng, 0.75) else rng.uniform(0.5, math.pi / 2)
        # Every roll is as likely, so the row says nothing of range.
        roll = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.25)
        self._silt = rng.uniform(0.7, 1) if chance(rng, SILTED.get(layout, 0)) else 0
        self._focal = rng.uniform(0.55, 1.2) if layout != "wall" else log_uniform(rng, 0.7, 3)
        turn = pitch, roll, rng.uniform(0, 2 * math.pi)
        self._rays = shapes.camera_rays((side, side), turn, self._focal, rng.uniform(1, 1.8))
        self._ahead = self._rays[:, side // 2, side // 2].astype(float)

    def seabed(self) -> Iterator[Part]:
        rng = self._rng
        height = min(max(self._ahead[1] + 0.2, 0.3), 1)
        floor = shapes.plate(self._rays, height * DOWN, DOWN)
        rough = np.exp(rng.uniform(0, 0.13) * clouds(rng, self._side, 6, 3))
        floor = floor._replace(range=np.where(floor.range < 30, floor.range * rough, floor.range))
        yield self._part(
            floor, "ground" if chance(rng, 0.93) else "paint", log_uniform(rng, 0.5, 2.5)
        )
        if chance(rng, 0.3):
            radius = log_uniform(rng, 0.04, 0.25) * height
            centre = self._on(floor) - radius * DOWN
            pipe = shapes.cylinder(self._rays, centre, rng.normal(size=3) * (1, 0.05, 1), radius)
            yield self._part(pipe, "paint" if chance(rng, 0.6) else "ground")
        for _ in range(rng.choice([0, 0, 1, 2, 4, 7])):
            thing = self._thing(self._on(floor) * rng.uniform(0.75, 1))  # it stands on the floor
            yield thing._replace(tone=rng.uniform(0.2, 0.6)) if chance(rng, 0.3) else thing
        for _ in range(rng.choice([0, 1, 2], p=[0.64, 0.14, 0.22])):  # a rock face, close and dim
            centre = self._anywhere(0.49) + rng.normal(0, 0.25, 3) - 0.45 * self._ahead
            centre *= rng.uniform(0.6, 1.2) / np.linalg.norm(centre)
            radius = rng.uniform(0.2, 0.4) * np.exp(0.1 * clouds(rng, self._side, 5, 3))
            rock = self._part(shapes.boulder(self._rays, centre, radius), "ground")
            yield rock._replace(tone=rng.uniform(0.15, 0.8))

    def wall(self) -> Iterator[Part]:
        """A hull, a quay or a tank's floor, from square on to a glancing view."""
        rng = self._rng
        kinds: tuple[Kind, ...] = "hull", "paint", "clutter", "ground"
        kind = kinds[rng.choice(len(kinds), p=[0.4, 0.18, 0.34, 0.08])]
        tilt = 0.07 if chance(rng, 0.7) else 0.8
        normal = self._ahead + rng.normal(0, tilt, 3)
        if tilt > 0.5 and kind == "hull":
            radius = log_uniform(rng, 0.6, 4)
            normal /= np.linalg.norm(normal)
            axis = np.cross(normal, rng.normal(size=3))
            surface = shapes.cylinder(self._rays, self._ahead + radius * normal, axis, radius)
        else:
            surface = shapes.plate(self._rays, self._ahead, normal)
        yield self._part(surface, kind, log_uniform(rng, 0.55, 1.4) / self._focal)
        if chance(rng, 0.15):
            yield self._thing(self._on(surface) * rng.uniform(0.7, 1))

    def propeller(self) -> Iterator[Part]:
        """Blades on a hub, with open water between them, at times in a duct or beside a hull."""
        rng, rays = self._rng, self._rays
        centre, axis = self._anywhere(0.25), self._ahead + rng.normal(0, 0.35, 3)
        radius, count = log_uniform(rng, 0.25, 0.9), int(rng.integers(3, 6))
        turn, skew, chord = rng.uniform(0, 6), rng.uniform(0, 2), rng.uniform(-0.6, 0.7)

        def blades(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            out = np.hypot(u, v) / radius
            return (
                np.cos(count * np.arctan2(v, u) + turn + skew * out) > chord + (1 - chord) * out**6
            )

        disc = shapes.plate(rays, centre, axis, blades)
        metal = self._part(self._curved(disc), "paint")
        yield metal
        hub = np.full_like(disc.range, radius * rng.uniform(0.15, 0.3))
        yield metal._replace(surface=shapes.boulder(rays, centre, hub))
        if chance(rng, 0.55):
            duct = shapes.cylinder(rays, centre, axis, 1.05 * radius, radius * rng.uniform(0.4, 1))
            yield self._part(duct, "paint")
        if chance(rng, 0.6):
            yield self._edge(rng.uniform(0.7, 1.6))

    def structure(self) -> Iterator[Part]:
        """Piles, braces, rudders and growth in mid-water."""
        rng = self._rng
        if chance(rng, 0.5):
            yield self._edge(rng.uniform(0.8, 1.3))
        for number in range(rng.integers(1, 5)):
            centre = self._anywhere(0.4) * (log_uniform(rng, 0.8, 3) if number else 1)
            if chance(rng, 0.5):
                axis = DOWN + rng.normal(0, 0.05 if chance(rng, 0.6) else 1, 3)
                pile = shapes.cylinder(self._rays, centre, axis, log_uniform(rng, 0.03, 0.3))
                yield self._part(pile, "paint" if chance(rng, 0.5) else "ground")
            else:
                yield self._thing(centre)

    def empty(self) -> Iterator[Part]:
        return iter(())

    def compose(self, parts: list[Part]) -> Scene:
        rng, side = self._rng, self._side
        ranges = np.full((side, side), OPEN_WATER, np.float32)
        levels, normal = np.zeros((side, side, 4), np.uint8), -self._rays
        gloss = np.zeros_like(ranges)
        for surface, material, repeat, shine, tone in parts:
            nearer = surface.range < ranges
            if not nearer.any():
                continue
            slant = np.abs((surface.normal * self._rays).sum(0)).clip(0.02, 1)
            footprint = surface.range / np.sqrt(slant) / (self._focal * side * repeat)
            u, v = (c / repeat + rng.uniform(0, 2) for c in (surface.u, surface.v))
            painted = cv2.convertScaleAbs(material.at(u, v, footprint), alpha=tone)
            cv2.copyTo(painted, nearer.view(np.uint8), levels)
            np.copyto(normal, surface.normal, where=nearer)
            gloss[nearer], ranges = shine, np.minimum(ranges, surface.range)
        albedo = (np.stack(cv2.split(levels)[:3]) * np.float32(1 / 255) + 0.004) ** GAMMA
        if self._silt:
            hue = colour(GROUNDS[rng.integers(len(GROUNDS))]) ** GAMMA
            albedo += self._silt * (luma(albedo) * (hue / luma(hue)) - albedo)
        facing = np.abs((normal * self._rays).sum(0)).clip(0, 1)
        upward = -normal[1].clip(-1, 1)
        return Scene(albedo * jitter(rng, 0.04), ranges, facing, upward, gloss, -self._rays[1])

    def _part(self, surface: Surface, kind: Kind, repeat: float | None = None) -> Part:
        rng = self._rng
        gloss = log_uniform(rng, 0.1, 3) if kind in ("paint", "hull") and chance(rng, 0.4) else 0
        repeat = repeat or log_uniform(rng, 0.5, 2.5)
        return Part(
            surface,
            self._materials.pick(rng, kind),
            repeat,
            gloss,
            1 if chance(rng, 0.7) else rng.uniform(0.35, 1),
        )

    def _thing(self, centre: np.ndarray) -> Part:
        """A boulder, a ragged head of growth, or a box of equipment."""
        rng, draw = self._rng, self._rng.random()
        size = float(np.linalg.norm(centre)) * log_uniform(rng, 0.06, 0.36)
        if draw < 0.7:
            ragged = clouds(rng, self._side, 5, 2) if draw < 0.35 else clouds(rng, self._side, 8, 4)
            radius = size * np.exp((0.15 if draw < 0.35 else 0.4) * ragged)
            rock = shapes.boulder(self._rays, centre, radius.clip(0, 2.5 * size))
            return self._part(rock, "ground" if chance(rng, 0.75) else "clutter", 4 * size)
        tall = size * log_uniform(rng, 0.3, 2)
        normal = self._ahead + rng.normal(0, 0.4, 3)
        box = shapes.plate(
            self._rays, centre, normal, lambda u, v: (abs(u) < size) & (abs(v) < tall)
        )
        return self._part(box, "clutter" if chance(rng, 0.5) else "paint", 4 * size)

    def _edge(self, distance: float) -> Part:
        """A hull, rudder or blade too large for the frame, of which one curved edge shows."""
        rng = self._rng
        angle, bend = rng.uniform(0, 2 * math.pi), rng.uniform(-0.2, 1)
        cos, sin = math.cos(angle), math.sin(angle)
        surface = shapes.plate(
            self._rays,
            self._anywhere(0.45) * distance,
            self._ahead + rng.normal(0, 0.4, 3),
            lambda u, v: u * cos + v * sin > bend * (v * cos - u * sin) ** 2,
        )
        return self._part(self._curved(surface), "hull" if chance(rng, 0.4) else "paint")

    def _curved(self, surface: Surface) -> Surface:
        """Shaded as a cast, twisted surface is."""
        twist = self._rng.uniform(0.1, 0.5)
        normal = surface.normal + twist * np.stack(
            [clouds(self._rng, self._side, 4) for _ in "xyz"]
        )
        return surface._replace(normal=normal / np.sqrt(np.square(normal).sum(0)))

    def _anywhere(self, spread: float) -> np.ndarray:
        """The unit vector to a pixel within this share of the frame from its middle."""
        row, column = (self._side * self._rng.uniform(0.5 - spread, 0.5 + spread, 2)).astype(int)
        return self._rays[:, row, column].astype(float)

    def _on(self, surface: Surface) -> np.ndarray:
        row, column = self._rng.integers(self._side, size=2)
        return self._rays[:, row, column].astype(float) * min(surface.range[row, column], 4)
