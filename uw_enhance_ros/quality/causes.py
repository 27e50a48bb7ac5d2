"""Why a frame is not usable, and what to do about it."""

from typing import Literal

Cause = Literal["black", "blown out", "frozen", "nothing in view", "blurred", "poor visibility"]

ADVICE: dict[str, str] = {
    "black": "check the lamps, the lens cover and the camera's exposure",
    "blown out": "dim the lamps or shorten the camera's exposure",
    "frozen": "the camera repeats one frame; restart it or its driver",
    "nothing in view": "only water can be seen; turn or move towards the structure",
    "blurred": "slow down, refocus the camera, or check its port for fog and dirt",
    "poor visibility": "move closer, or wait for the silt to settle",
}
"""For each cause. Where several hold, the first is given."""
