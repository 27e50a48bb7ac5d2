"""The frame path: thumbnail, model, limits, smoothing, renderer."""

import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch

from uw_enhance_ros.errors import DeviceError, FrameError
from uw_enhance_ros.grid.area import Area, check_size
from uw_enhance_ros.grid.cpu_renderer import render_on_cpu
from uw_enhance_ros.grid.cuda_renderer import CudaRenderer
from uw_enhance_ros.grid.devices import CPU, choose_device
from uw_enhance_ros.models.weights import WeightsFile
from uw_enhance_ros.pipeline.estimator import Estimator
from uw_enhance_ros.pipeline.pacing import Pacer, Sight, read
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.pipeline.smoothing import Smoother, cell_colours
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.settings import Settings

Renderer = Callable[[np.ndarray, np.ndarray, Area, float, np.ndarray | None], np.ndarray]


@dataclass(frozen=True)
class _Setup:
    """Everything a frame needs, so that a change of settings is one assignment."""

    settings: Settings
    device: torch.device
    estimator: Estimator
    pacer: Pacer
    renderer: Renderer
    smoother: Smoother
    gpu_failure: str | None


class Enhancer:
    """Enhances one camera's frames. Keywords are the fields of `Settings`.

    With `live`, a model too slow for video estimates in the background and frames use its latest
    estimate. Without it, the same frames and stamps always give the same output.
    """

    def __init__(self, *, live: bool = False, **settings: Any) -> None:
        self._live = live
        self._changing = threading.Lock()
        chosen = Settings().changed(settings)
        self._setup = self._load(chosen, choose_device(chosen.device))

    @property
    def settings(self) -> Settings:
        return self._setup.settings

    @property
    def device(self) -> str:
        """The device in use, such as 'cpu' or 'cuda:0'."""
        return str(self._setup.device)

    @property
    def weights(self) -> WeightsFile | None:
        """The file in use; None for a model that needs none."""
        return self._setup.estimator.weights

    @property
    def gpu_failure(self) -> str | None:
        """Why `device: auto` left the GPU, if it did."""
        return self._setup.gpu_failure

    def twin(self) -> "Enhancer":
        """Another with the same settings and no history, for another camera."""
        return type(self)(live=self._live, **asdict(self.settings))

    def configure(self, **changes: Any) -> None:
        """Change settings, from any thread. If this raises, nothing has changed."""
        with self._changing:
            old = self._setup
            settings = old.settings.changed(changes)
            if "device" in changes:
                self._setup = self._load(settings, choose_device(settings.device))
            elif changes.keys() & {"model", "weights"}:
                self._setup = self._load(settings, old.device, old.gpu_failure)
            elif changes.keys() & {"contrast", "ignore_regions", "render"}:
                self._setup = replace(old, settings=settings, smoother=Smoother())
            else:
                self._setup = replace(old, settings=settings)

    def __call__(
        self, frame: np.ndarray, stamp: float | None = None, *, out: np.ndarray | None = None
    ) -> Result:
        """Enhance an H×W×3 uint8 BGR frame taken at `stamp` seconds; with no stamp, a still.

        `out`, a contiguous array like the frame, receives the image in place of a new one.
        """
        frame = _checked(frame, stamp, out)
        setup = self._setup
        try:
            return self._enhance(setup, frame, stamp, out)
        except DeviceError as error:
            with self._changing:
                self._setup = self._leave_gpu(self._setup.settings, error)
            return self._enhance(self._setup, frame, stamp, out)

    def _enhance(
        self, setup: _Setup, frame: np.ndarray, stamp: float | None, out: np.ndarray | None
    ) -> Result:
        settings, estimator = setup.settings, setup.estimator
        view = View(frame, settings.ignore_regions)
        thumbnail = view.thumbnail(estimator.model.side)
        sight = Sight(view, thumbnail, cell_colours(thumbnail), stamp or 0.0)
        if stamp is None:
            reading = read(estimator, sight, settings.contrast)
            planes = reading.planes
        else:
            fresh = settings.render == "native" or setup.smoother.starts_over(sight.colours, stamp)
            reading = setup.pacer(sight, settings.contrast, settings.smoothing, fresh)
            planes = setup.smoother(reading.planes, sight.colours, stamp, settings.smoothing)
        if settings.render == "grid" and settings.strength > 0:
            image = setup.renderer(frame, planes, view.area, settings.strength, out)
        else:
            image = np.empty_like(frame) if out is None else out
            image[:] = frame
            if settings.strength > 0:
                picture = view.area.of(image)
                own = estimator.native(picture, settings.native_size)
                cv2.addWeighted(own, settings.strength, picture, 1 - settings.strength, 0, picture)
        source, age = estimator.model.transmission_source, sight.stamp - reading.sight.stamp
        return Result(image, estimator.name, source, age, view, reading.transmission)

    def _load(self, settings: Settings, device: torch.device, failure: str | None = None) -> _Setup:
        try:
            estimator = Estimator(settings.model, settings.weights, device)
            renderer = CudaRenderer(device) if device.type == "cuda" else render_on_cpu
        except DeviceError as error:
            return self._leave_gpu(settings, error)
        pacer = Pacer(estimator, self._live)
        return _Setup(settings, device, estimator, pacer, renderer, Smoother(), failure)

    def _leave_gpu(self, settings: Settings, error: DeviceError) -> _Setup:
        if settings.device != "auto":
            raise error
        warnings.warn(f"moving to the CPU: {error}", RuntimeWarning, stacklevel=3)
        return self._load(settings, CPU, str(error))


def _checked(frame: np.ndarray, stamp: float | None, out: np.ndarray | None) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be an H×W×3 uint8 array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.shape[2:] != (3,):
        raise FrameError(f"a frame must be H×W×3 uint8 BGR, not {frame.shape} {frame.dtype}")
    check_size(frame.shape[1], frame.shape[0])
    if stamp is not None and not math.isfinite(stamp):
        raise FrameError(f"a stamp must be a finite number of seconds, not {stamp}")
    if out is not None and not (
        (out.shape, out.dtype) == (frame.shape, frame.dtype) and out.flags.carray
    ):
        raise FrameError("out must be writable, contiguous, and of the frame's shape and type")
    return np.ascontiguousarray(frame)
