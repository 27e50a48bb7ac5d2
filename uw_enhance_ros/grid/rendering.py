"""What rendering means. The CPU's kernel and the GPU's are both compiled from `shade`.

A pixel goes through the grid's transform. Its luminance is then held between a toe and a shoulder,
two lines of slope 1 through the darkest and brightest things near it, so a mark in a shadow or a
highlight is as deep as the camera saw it. Colour that would leave the gamut is paled, not clipped,
which leaves luminance as it is.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final

from uw_enhance_ros.grid.correction import LUMA

BLACK: Final = 5.5 / 255
WHITE: Final = 248.5 / 255
"""No pixel is moved past BLACK or WHITE unless it was there already."""
BLOWN: Final = 20 / 255
"""This close to white in all channels, the sensor has clipped and colour fades out."""
WHITE_SLOPE: Final = 4.0
"""How steeply a darkened highlight returns to white."""
BLACK_SLOPE: Final = 8.0
"""How steeply a lifted shadow returns to black."""
BURNT: Final = 253 / 255
"""No channel is moved past this, or past the pixel's own highest."""
PLANES: Final = 14
"""Coefficients a cell: the 3×4 transform, then the toe's and the shoulder's intercepts."""
_TINY = 0.025
"""Levels of colour that keep a grey pixel from dividing by 0."""


def shade(pixel: Sequence[Any], c: Callable[[int], Any], strength: Any = None) -> list[Any]:
    """One pixel's levels, plus a half so that they can be rounded down.

    Values are tensors or `lanes.Lanes`. With no `strength`, all of the correction is applied.
    """
    # In this order few values are wanted at once, so they stay in a processor's registers.
    b, g, r = pixel
    after = c(3) + c(0) * b + c(1) * g + c(2) * r
    before = b * LUMA[0] + g * LUMA[1] + r * LUMA[2]
    toe = before.minimum((before + c(12)).clamp_min(255 * BLACK))
    level = after.maximum(toe).maximum(before * WHITE_SLOPE + 255 * (1 - WHITE_SLOPE))
    shoulder = before.maximum((before + c(13)).clamp_max(255 * WHITE))
    level = level.minimum(shoulder.minimum(before * BLACK_SLOPE))

    db, dr = (c(i + 3) + c(i) * b + c(i + 1) * g + c(i + 2) * r for i in (4, 8))
    # The shares of the colour that may be kept are negated, which saves an operation.
    below = level - b.maximum(g).maximum(r).clamp_min(255 * BURNT)
    unclipped = (b.minimum(g).minimum(r) * (1 / (255 * BLOWN)) - 1 / BLOWN).clamp_min(-1)
    dg = db * (-LUMA[0] / LUMA[1]) + dr * (-LUMA[2] / LUMA[1])
    over = db.maximum(dg).maximum(dr).clamp_min(_TINY)
    under = db.minimum(dg).minimum(dr).clamp_max(-_TINY)
    colour = unclipped.maximum(below / over).maximum(level / under)

    out = [level + 0.5 - colour * difference for difference in (db, dg, dr)]
    if strength is None:
        return out
    return [own + 0.5 + strength * (new - 0.5 - own) for own, new in zip(pixel, out, strict=True)]
