"""How a network's numbers stand for colours."""

from typing import NamedTuple

import numpy as np

from uw_enhance_ros.models.onnx.description import Description

UNIT, SIGNED, LEVELS = (0.0, 1.0), (-1.0, 1.0), (0.0, 255.0)
PLAIN_MEAN, PLAIN_STD = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


class Coding(NamedTuple):
    """Of one side of a network: scaled to `range`, less `mean`, over `std`."""

    range: tuple[float, float] = UNIT
    mean: tuple[float, float, float] = PLAIN_MEAN
    std: tuple[float, float, float] = PLAIN_STD
    channels: str = "rgb"

    @classmethod
    def described(cls, description: Description, side: str, whole: bool) -> "Coding":
        """For the 'input' or the 'output'; `whole` if its numbers are uint8."""
        shared = (
            ["channels"] if whole else cls._fields if side == "input" else ["channels", "range"]
        )
        stated = {key: description[key] for key in shared if key in description}
        stated |= {
            k: description[f"{side}_{k}"] for k in cls._fields if f"{side}_{k}" in description
        }
        in_levels = whole or max(stated.get("mean", PLAIN_MEAN)) > 1
        return cls(**{"range": LEVELS if in_levels else UNIT, **stated})

    @property
    def is_normalised(self) -> bool:
        return (self.mean, self.std) != (PLAIN_MEAN, PLAIN_STD)

    @property
    def is_unit(self) -> bool:
        return self.range == UNIT and not self.is_normalised

    def encode(self, picture: np.ndarray) -> np.ndarray:
        """From H×W×3 float32 BGR in [0, 1]."""
        scale, black = self._line()
        return self._ordered(picture) * scale + black

    def decode(self, values: np.ndarray) -> np.ndarray:
        scale, black = self._line()
        return self._ordered((values - black) / scale)

    def swapped(self) -> "Coding":
        return self._replace(channels=self.channels[::-1])

    def lines(self, side: str) -> str:
        """Its range and any mean and deviation, as a description gives them."""
        keys = ["range", "mean", "std"] if self.is_normalised else ["range"]
        numbers = {key: ", ".join(f"{n:g}" for n in getattr(self, key)) for key in keys}
        return ", ".join(f"'{side}_{key}: [{text}]'" for key, text in numbers.items())

    def __str__(self) -> str:
        normalised = ", normalised" * self.is_normalised
        return f"{self.channels.upper()} in {self.range[0]:g} to {self.range[1]:g}{normalised}"

    def _line(self) -> tuple[np.ndarray, np.ndarray]:
        (low, high), (mean, std) = self.range, np.array([self.mean, self.std], np.float32)
        return (high - low) / std, (low - mean) / std

    def _ordered(self, values: np.ndarray) -> np.ndarray:
        return values if self.channels == "bgr" else values[..., ::-1]


IMAGENET = Coding(UNIT, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
USUAL = (Coding(UNIT), Coding(SIGNED), Coding(LEVELS), IMAGENET)
"""What published networks use, the commonest first."""
