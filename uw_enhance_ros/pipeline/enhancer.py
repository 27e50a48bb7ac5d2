"""The frame path: view, estimate, smooth, apply."""

import math
import threading
import warnings
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch

from uw_enhance_ros.errors import DeviceError, EnhanceError, FrameError
from uw_enhance_ros.grid.area import MAX_STILL_SIDE, Area, check_size
from uw_enhance_ros.grid.cpu_renderer import CpuRenderer
from uw_enhance_ros.grid.cuda_renderer import CudaRenderer
from uw_enhance_ros.grid.devices import CPU, choose_device
from uw_enhance_ros.models.weights import WeightsFile
from uw_enhance_ros.pipeline.cuts import is_cut
from uw_enhance_ros.pipeline.edges import guided_filter
from uw_enhance_ros.pipeline.estimator import Estimate, Estimator
from uw_enhance_ros.pipeline.pacing import Pacer
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.pipeline.smoothing import Smoother
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.settings import Settings

Renderer = CpuRenderer | CudaRenderer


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

    `close`, or leaving a `with` block, ends its threads at once; dropping it does so too.
    """

    def __init__(self, *, live: bool = False, **settings: Any) -> None:
        self._live = live
        self._changing = threading.Lock()
        self._closed = False
        self._previous: View | None = None
        chosen = Settings().changed(settings)
        guided_filter()  # made now, so that the first map is as quick as any
        self._setup = self._load(chosen, choose_device(chosen.device))

    def __enter__(self) -> "Enhancer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
            self._check_open()
            old = self._setup
            settings = old.settings.changed(changes)
            if "device" in changes:
                self._setup = self._load(settings, choose_device(settings.device))
            elif changes.keys() & {"model", "weights"}:
                self._setup = self._load(settings, old.device, old.gpu_failure, old.renderer)
            elif changes.keys() & {"contrast", "ignore_regions", "render"}:
                self._setup = replace(old, settings=settings, smoother=Smoother())
            else:
                self._setup = replace(old, settings=settings)

    def close(self) -> None:
        """End its threads and free its buffers on the GPU. It takes no frames afterwards."""
        with self._changing:
            if not self._closed:
                self._closed = True
                self._setup.pacer.close()
                self._setup.renderer.close()

    def __call__(
        self, frame: np.ndarray, stamp: float | None = None, *, out: np.ndarray | None = None
    ) -> Result:
        """Enhance an H×W×3 uint8 BGR frame taken at `stamp` seconds; with no stamp, a still.

        `out`, a contiguous array like the frame, receives the image in place of a new one.
        """
        self._check_open()
        frame = _checked(frame, stamp, out)
        try:
            return self._enhance(self._setup, frame, stamp, out)
        except DeviceError as error:
            with self._changing:
                self._setup = self._leave_gpu(self._setup.settings, error)
            return self._enhance(self._setup, frame, stamp, out)

    def _enhance(
        self, setup: _Setup, frame: np.ndarray, stamp: float | None, out: np.ndarray | None
    ) -> Result:
        settings = setup.settings
        still, ignore, strength = stamp is None, settings.ignore_regions, settings.strength
        finish = setup.renderer.begin(frame) if settings.render == "grid" and strength else None
        view = View(frame, ignore, stamp or 0.0, None if still else self._previous)
        cut = still or is_cut(self._previous, view)
        if cut and view.bars_stamp != view.stamp:  # another scene may have other bars
            view = View(frame, ignore, view.stamp)
        estimate = _estimate(setup, view, still, cut)
        if finish:
            image = finish(estimate.coefficients, view.area, strength, out)
        else:
            image = _without_grid(setup, frame, view.area, out)
        if not still:
            self._previous = view
        return Result(
            image=image,
            model=setup.estimator.name,
            transmission_source=setup.estimator.model.transmission_source,
            estimate_age=view.stamp - estimate.view.stamp,
            cut=cut,
            view=view,
            small_transmission=estimate.transmission,
        )

    def _check_open(self) -> None:
        if self._closed:
            raise EnhanceError("this Enhancer is closed")

    def _load(
        self,
        settings: Settings,
        device: torch.device,
        failure: str | None = None,
        renderer: Renderer | None = None,
    ) -> _Setup:
        try:
            any_gpu = settings.device == "auto" and not failure
            estimator = Estimator(settings.model, settings.weights, device, any_gpu=any_gpu)
            renderer = renderer or (CpuRenderer() if device == CPU else CudaRenderer(device))
        except DeviceError as error:
            return self._leave_gpu(settings, error)
        pacer = Pacer(estimator, self._live)
        pacer.prepare(self._previous, settings.contrast)
        return _Setup(settings, device, estimator, pacer, renderer, Smoother(), failure)

    def _leave_gpu(self, settings: Settings, error: DeviceError) -> _Setup:
        if settings.device != "auto":
            raise error
        warnings.warn(f"moving to the CPU: {error}", RuntimeWarning, stacklevel=3)
        return self._load(settings, CPU, str(error))


def _estimate(setup: _Setup, view: View, still: bool, cut: bool) -> Estimate:
    """The estimate that serves this view, smoothed unless it is a still."""
    settings = setup.settings
    if still:
        return setup.estimator(view, settings.contrast)
    fresh = cut or not setup.smoother.has_history or settings.render == "native"
    estimate = setup.pacer(view, settings.contrast, settings.smoothing, fresh)
    return setup.smoother(estimate, view, settings.smoothing, cut or setup.pacer.starts_over)


def _without_grid(
    setup: _Setup, frame: np.ndarray, area: Area, out: np.ndarray | None
) -> np.ndarray:
    """The frame itself, or blended with the method's own pixels."""
    settings = setup.settings
    image = np.empty_like(frame) if out is None else out
    image[:] = frame
    if settings.strength > 0:
        picture = area.of(image)
        own = setup.estimator.native(picture, settings.native_size)
        cv2.addWeighted(own, settings.strength, picture, 1 - settings.strength, 0, picture)
    return image


def _checked(frame: np.ndarray, stamp: float | None, out: np.ndarray | None) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be an H×W×3 uint8 array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.shape[2:] != (3,):
        raise FrameError(f"a frame must be H×W×3 uint8 BGR, not {frame.shape} {frame.dtype}")
    check_size(frame.shape[1], frame.shape[0], MAX_STILL_SIDE)
    if stamp is not None and not math.isfinite(stamp):
        raise FrameError(f"a stamp must be a finite number of seconds, not {stamp}")
    if out is not None and not (
        (out.shape, out.dtype) == (frame.shape, frame.dtype) and out.flags.carray
    ):
        raise FrameError("out must be writable, contiguous, and of the frame's shape and type")
    return np.ascontiguousarray(frame)
