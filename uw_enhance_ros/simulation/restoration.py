"""The picture that recolouring should give: the same scene through far clearer water."""

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import NEUTRAL
from uw_enhance_ros.simulation.camera import displayed
from uw_enhance_ros.simulation.draws import GAMMA, luma, smoothed
from uw_enhance_ros.simulation.water import Submerged, Water

MOST_GAIN = 22.0
"""Beyond this, one level of the camera's is a visible step."""
FAINTEST = (0.014, 0.03)
"""Transmissions between which a scene rises out of the rounding to 8 bits."""
BEYOND_SUBJECT = 1.6
"""Gain past what clears the nearest surfaces. Far ones keep some haze, so that depth reads."""
FALL_OFF_KEPT = 0.35
"""The exponent of the lamps' fall-off that is left, so that shapes still read."""
MOST_LIFT = 10.0
"""Of light in the shadows; more would show only noise."""
BLUE = (0.7, 1.1)
"""Blue ÷ green of green water and of blue. People read blue as clear and far, so more is kept."""
CAST_KEPT = (0.04, 0.17)
"""The exponent of the daylight's colour that is left in each: too much red would read as rust."""
LAMP_KEPT = 0.2
"""The same under lamps, of the frame's mean colour in levels."""
WATER_KEPT = (0.4, 1.0)
"""The share of open water's colour that is left."""
SHADING_KEPT = 0.42
"""The share of a daylit frame's broad shading and colour that is added back, so that it does not
look flat: a network cannot always tell them from the water's, and would take them away too."""
WELL_EXPOSED = 0.325
"""The mean level that a picture is brought part of the way to; under lamps its subject is, to
a little more, since what surrounds it stays dark."""
TEXTURE = 0.104
"""The local contrast of a well-made photograph. Smoother surfaces are lifted towards it: a defect
is hardest to see on them, and a smooth surface and a murky one look alike."""
MOST_TEXTURE_LIFT = 2.6
"""Under lamps or in murk. In clear water by day the camera's own contrast is enough."""


def restored(wet: Submerged, water: Water, image: np.ndarray, veil: np.ndarray) -> np.ndarray:
    """3×S×S levels. `image` and `veil` are the camera's pictures of `wet` and of its veil."""
    transmission = luma(wet.transmission)
    solid = transmission[::2, ::2][transmission[::2, ::2] > 1e-3]
    nearest = float(np.quantile(solid, 0.85)) if solid.size > 0.002 * transmission.size else 1e-3
    gain = min(BEYOND_SUBJECT / nearest, MOST_GAIN)
    gain = 1 + (gain - 1) * float(np.interp(nearest, FAINTEST, (0, 1)))
    # Smooth, or the edge of what can be cleared would be drawn as a line.
    cleared = gain * transmission
    cleared = cleared / (1 + cleared**6) ** (1 / 6)

    blue, green, _ = veil.mean((1, 2)) + 0.02
    cast = float(np.interp(blue / green, BLUE, CAST_KEPT)) * (1 - water.lamps)
    kept = FALL_OFF_KEPT if water.lamps else 1
    lighting = np.minimum(wet.lighting**kept, MOST_LIFT * wet.lighting)
    scene = wet.shaded * lighting * water.daylight**cast
    scene *= (image.mean((1, 2), keepdims=True) + 0.05) ** (LAMP_KEPT * water.lamps)
    weight = cleared * np.minimum(wet.lighting, 1) ** 0.5 + 1e-6
    level, own = (
        float((values * weight).sum() / weight.sum())
        for values in (luma(image), luma(scene) ** (1 / GAMMA))
    )
    level += (0.8 if water.lamps else 0.2) * (WELL_EXPOSED + 0.125 * water.lamps - level)
    scene = scene * ((level + 0.025) / max(own, 1e-3)) ** GAMMA
    scene = displayed(scene / (1 + scene.max(0) ** 3) ** (1 / 3))  # headroom for the highlights
    calm = _calm(veil, float(np.interp(blue / green, BLUE, WATER_KEPT)), 0.2 * water.lamps)
    need = 1.65 if water.lamps else min((1 - nearest) / 0.85, 1) ** 2
    most = min(1 + need * (MOST_TEXTURE_LIFT - 1), max(MOST_GAIN * nearest, 1))
    scene = _textured(scene, weight, most, 0.08 if water.lamps else 0.22)
    target = calm + cleared * (scene - calm)
    if water.lamps:
        return _no_new_colour(target, image)
    broad = np.stack([smoothed(plane, 0.047) for plane in image])
    in_view = min(4 * float(cleared.mean()), 1)
    target += SHADING_KEPT * in_view * (broad - broad.mean((1, 2), keepdims=True))
    # Water has taken the red, so a frame is darker than its scene; green has lost less.
    level = float(luma(image).mean())
    own = (level + float(image[1].mean())) / 2
    level += (own + 0.42 * (WELL_EXPOSED - own) - level) * in_view
    return (target * (level / float(luma(target).mean() + 1e-3))).clip(0, 1)


def _no_new_colour(target: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Under lamps that leave no cast, grey is taken at its word: more colour would read as rust."""

    def chroma(planes: np.ndarray) -> np.ndarray:
        grey = luma(planes)
        return np.sqrt(smoothed(np.square(planes[0] - grey) + np.square(planes[2] - grey), 0.02))

    before, after, grey = chroma(image), chroma(target) + 1e-4, luma(target)
    uncast = float(np.interp(np.median(before[::4, ::4]) / NEUTRAL, (1.4, 2.2), (1, 0)))
    allowed = NEUTRAL * np.maximum(before / NEUTRAL, 0.9) ** 2
    return grey + (target - grey) * (1 - uncast * (1 - np.minimum(allowed / after, 1)))


def _textured(scene: np.ndarray, weight: np.ndarray, most: float, width: float) -> np.ndarray:
    """With detail up to `width` of the frame lifted by up to `most`; `weight` is 0 in water."""
    levels = luma(scene)

    def around(values: np.ndarray, sigma: float) -> np.ndarray:
        return smoothed(values * weight, sigma) / smoothed(weight, sigma)

    contrast = np.sqrt(around(np.square(levels - around(levels, 0.047)), 0.2) + 1e-8)
    lift = (TEXTURE / contrast).clip(1, most)
    change = (lift - 1) * (levels - around(levels, width))
    limit = np.where(change > 0, 1 - cv2.max(cv2.max(scene[0], scene[1]), scene[2]), levels) + 0.02
    return (scene + limit * np.tanh(change / limit)).clip(0, 1)


def lit_transmission(wet: Submerged) -> np.ndarray:
    """Of the light that there is: beyond the lamps' reach none comes back, as from open water."""
    return wet.transmission * np.minimum(wet.lighting / 0.06, 1) ** 2


def _calm(veil: np.ndarray, kept: float, dimmed: float) -> np.ndarray:
    """Open water, with a share of its colour kept and a share of its glow dimmed."""
    grey = luma(veil)
    level = np.minimum(grey, grey + dimmed * (float(grey.mean()) - grey))
    return (level + (veil - grey) * (kept * (level + 0.02) / (grey + 0.02))).clip(0, 1)
