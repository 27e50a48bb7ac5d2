"""What can be measured: an Enhancer, or a plain function of one frame to compare it with."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.pipeline.enhancer import Enhancer


class Output(NamedTuple):
    image: np.ndarray


class PlainMethod(AbstractContextManager):
    """It has no limits, no history and no map."""

    def __init__(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self._function = function

    def __call__(self, frame: np.ndarray, stamp: float | None = None) -> Output:
        return Output(self._function(frame))

    def __exit__(self, *_: object) -> None:
        pass

    def twin(self) -> "PlainMethod":
        return self


Method = Enhancer | PlainMethod
