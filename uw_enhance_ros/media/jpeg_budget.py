"""Keeping a stream of JPEGs within a bit rate."""

import math

LOWEST_QUALITY = 5
RESPONSE = 15
"""Steps of quality for each doubling of size; less than JPEG's own, so that it settles."""


class JpegBudget:
    """No one quality will do: enhancing murky footage lifts its noise, and so its size."""

    def __init__(self) -> None:
        self._quality = 100.0

    def quality(self, highest: int) -> int:
        self._quality = min(self._quality, highest)
        return round(self._quality)

    def spent(self, size: int, period: float, megabits: float) -> None:
        """Note a frame of `size` bytes, one of which is sent every `period` seconds."""
        allowed = megabits * 125_000 * period if megabits else math.inf
        self._quality = max(self._quality + RESPONSE * math.log2(allowed / size), LOWEST_QUALITY)
