"""From a decoded frame's own colours to 8-bit BGR with BT.709's primaries."""

import tempfile
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from uw_enhance_ros.grid.area import check_size
from uw_enhance_ros.media.video.filters import chain, layout
from uw_enhance_ros.media.video.yuv import BT709, UNSPECIFIED, is_plain_yuv, to_bgr

EXACT = 0x40000 | 0x2000 | 0x4000
"""FFmpeg's accurate-rounding and full-chroma flags, which PyAV 17 has no names for. Without them,
each colour conversion darkens the picture by a level."""

# Code points of ITU-T H.273.
BT2020, PQ, HLG = 9, 16, 18

BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
"""For linear RGB, from BT.2407."""
GAMMA = 2.4
"""Of a standard display, from BT.1886."""
WHITE = 203
"""The cd/m² of a white surface in HDR, from BT.2408."""
PEAKS = {HLG: 1000 / WHITE, PQ: 10_000 / WHITE}
KNEE = 0.5
"""Light up to this share of white is kept as it is. The rest of the range holds the highlights."""
TABLE_SIDE = 33
"""The usual size of a broadcaster's HDR conversion table."""


class Converter:
    """From decoded frames to upright H×W×3 BGR. It keeps FFmpeg's scaler between frames."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()
        self._to_bt709: av.filter.Graph | None = None
        self._built_for: tuple[Any, ...] = ()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        check_size(frame.width, frame.height)
        turns = round(frame.rotation / 90)
        if frame.colorspace == UNSPECIFIED and not frame.format.is_rgb:
            if is_wide(frame):
                frame.colorspace = BT2020
            elif max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576:
                frame.colorspace = BT709  # as players take it; FFmpeg alone would take BT.601
        if is_wide(frame):
            frame = self._narrowed(frame)
        return np.ascontiguousarray(np.rot90(self._bgr(frame), turns))

    def _bgr(self, frame: av.VideoFrame) -> np.ndarray:
        if is_plain_yuv(frame):
            return to_bgr(frame)
        flags = Interpolation.POINT | EXACT
        return self._reformatter.reformat(frame, format="bgr24", interpolation=flags).to_ndarray()

    def _narrowed(self, frame: av.VideoFrame) -> av.VideoFrame:
        kind = *layout(frame), frame.color_trc, frame.color_primaries
        if self._to_bt709 is None or kind != self._built_for:
            with tempfile.NamedTemporaryFile(suffix=".cube") as file:
                table = _table(frame.color_trc, frame.color_primaries)
                np.savetxt(file, table, "%.5f", header=f"LUT_3D_SIZE {TABLE_SIDE}", comments="")
                file.flush()
                self._built_for = kind
                self._to_bt709 = chain(
                    frame,
                    ("scale", "flags=neighbor+accurate_rnd+full_chroma_int"),
                    ("format", "gbrp16le"),
                    ("lut3d", f"file='{file.name}'"),
                    ("setparams", "color_primaries=bt709:color_trc=bt709"),
                )
        self._to_bt709.vpush(frame)
        return self._to_bt709.vpull()


def is_wide(frame: av.VideoFrame) -> bool:
    """Whether it is HDR, or has BT.2020's gamut."""
    return frame.color_trc in PEAKS or frame.color_primaries == BT2020


def _table(transfer: int, primaries: int) -> np.ndarray:
    """N×3 BT.709 RGB for a lattice of the source's RGB, red changing fastest.

    This is FFmpeg's usual `zscale,tonemap,zscale`, but PyAV has no `zscale`. Its `scale` either
    clips all that is brighter than white, or darkens the whole picture by a third.
    """
    signal = np.indices((TABLE_SIDE,) * 3)[::-1].reshape(3, -1).T / (TABLE_SIDE - 1)
    light = _light(signal, transfer)
    if primaries != BT709:
        light = (light @ BT2020_TO_BT709.T).clip(0)
    if transfer in PEAKS:
        rows = light.reshape(TABLE_SIDE**2, TABLE_SIDE, 3).astype(np.float32)
        frame = av.VideoFrame.from_ndarray(rows, "gbrpf32le")
        graph = chain(frame, ("tonemap", f"mobius:param={KNEE}:desat=0:peak={PEAKS[transfer]}"))
        graph.vpush(frame)
        light = graph.vpull().to_ndarray().reshape(-1, 3)
    return light.clip(0, 1) ** (1 / GAMMA)


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Displayed light, 1 at white, by BT.2100's tables 4 and 5."""
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return PEAKS[PQ] * ratio ** (16384 / 2610)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        return PEAKS[HLG] * scene**1.2  # on each channel, as `zscale` does
    return signal**GAMMA
