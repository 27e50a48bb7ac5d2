"""Keeping evenly spaced things from a dive of unknown length, in bounded memory."""

import math
from typing import Generic, TypeVar

Kept = TypeVar("Kept")


class Thinned(Generic[Kept]):
    """When there is no more room, every other one goes, and they come half as often."""

    def __init__(self, step: float, room: float) -> None:
        self._step, self._room, self._used = step, room, 0
        self._kept: list[tuple[float, int, Kept]] = []
        self.due = -math.inf
        """The place from which the next is wanted."""

    @property
    def items(self) -> list[Kept]:
        return [item for _, _, item in self._kept]

    def add(self, place: float, item: Kept, size: int = 1) -> None:
        self._kept.append((place, size, item))
        self._used += size
        while self._used > self._room and self._kept[1:]:
            self._kept, self._step = self._kept[::2], 2 * self._step
            self._used = sum(size for _, size, _ in self._kept)
        self.due = max(self._kept[-1][0] + self._step, math.nextafter(place, math.inf))
