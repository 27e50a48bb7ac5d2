"""Generated video in many codecs and containers, in which every frame can be told from the rest."""

from contextlib import closing
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame, ReadOptions

WIDTH, HEIGHT, RATE, GROUP = 160, 96, 30, 20
WHOLE_DB = 33
"""Every codec here keeps a whole frame above this. A frame from another moment is near 20."""


@cache
def _panorama():
    noise = np.random.default_rng(0).normal(size=(HEIGHT, 1024, 3)).astype(np.float32)
    smooth = cv2.GaussianBlur(noise.sum(2, keepdims=True) + noise / 2, None, 2.5)
    return (128 + 35 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def picture(number):
    return np.ascontiguousarray(_panorama()[:, 2 * number : 2 * number + WIDTH])


def is_whole(shown, number):
    return cv2.PSNR(shown, picture(number)) > WHOLE_DB


def identify(shown, count):
    """The number of the frame that this is; None if it is corrupt."""
    number = max(range(count), key=lambda n: cv2.PSNR(shown, picture(n)))
    return number if is_whole(shown, number) else None


def encoder_options(codec, b_frames=0, group=GROUP, extra=""):
    fixed = f"keyint={group}:min-keyint={group}:scenecut=0:bframes={b_frames}:b-adapt=0{extra}"
    return {
        "libx264": {"crf": "14", "preset": "veryfast", "x264-params": fixed, "threads": "1"},
        "libx265": {
            "crf": "12",
            "preset": "ultrafast",
            "x265-params": f"log-level=none:pools=none:frame-threads=1:info=0:{fixed}",
        },
        "libvpx-vp9": {"crf": "10", "b": "0", "g": str(group), "deadline": "realtime"},
    }.get(codec, {"qmin": "2", "qmax": "2", "g": str(group), "bf": str(b_frames), "threads": "1"})


def frame(number, pts=None):
    made = av.VideoFrame.from_ndarray(picture(number), "bgr24")
    made.pts, made.time_base = number if pts is None else pts, Fraction(1, RATE)
    return made


@cache
def packets(codec="libx264", count=100, **options):
    """(frame number, bytes) in the order that a camera sends them."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    encoder.time_base, encoder.options = Fraction(1, RATE), encoder_options(codec, **options)
    frames = [*map(frame, range(count)), None]
    return [(packet.pts, bytes(packet)) for each in frames for packet in encoder.encode(each)]


FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
INDEX_FIRST = {"movflags": "faststart"}


def write(
    path, codec="libx264", numbers=range(100), *, times=None, sound=None, muxing=None, **options
):
    """`times` are in frames. `sound` names the codec of a tone that lasts as long."""
    times = list(times or range(len(numbers)))
    muxing = {"fflags": "+bitexact", **(muxing or {})}
    with av.open(str(path), "w", container_options=muxing) as container:
        video = container.add_stream(codec, RATE, encoder_options(codec, **options))
        video.codec_context.width, video.codec_context.height = WIDTH, HEIGHT
        video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        audio = sound and container.add_stream(sound, 48000, layout="mono", bit_rate=32000)
        for number, time in zip(numbers, times, strict=True):
            container.mux(video.encode(frame(number, time)))
            if audio:
                container.mux(audio.encode(_tone(time)))
        for stream in container.streams:
            container.mux(stream.encode())
    return path


def _tone(time, length=48000 // RATE):
    wave = np.sin(2 * np.pi * 440 * (time * length + np.arange(length)) / 48000) / 2
    tone = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "fltp", "mono")
    tone.sample_rate, tone.pts, tone.time_base = 48000, time * length, Fraction(1, 48000)
    return tone


def read(path, **options):
    """Its Frames, and the recording for what it lost."""
    with closing(open_recording(path, ReadOptions(**options))) as source:
        return [item for item in source.items([""]) if isinstance(item, Frame)], source


def damaged(path, how, start, length):
    """A copy that is cut at `start`, or lacks `length` bytes there, or has zeros for them."""
    data = path.read_bytes()
    rest = data[start + length :]
    tail = {"cut": b"", "holed": rest, "wiped": bytes(len(data) - start - len(rest)) + rest}[how]
    copy = path.with_stem(how)
    copy.write_bytes(data[:start] + tail)
    return copy
