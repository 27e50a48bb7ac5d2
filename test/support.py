"""Generated pictures and recordings."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
import pytest
import torch
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.video import Converter
from uw_enhance_ros.simulation import textures
from uw_enhance_ros.simulation.flyover import Flyover

EPOCH = 1_750_000_000 * 10**9
STEP = 33_333_333
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@cache
def flyover(count=12, width=192, height=128):
    return list(Flyover(width, height, 120))[:count]


def scene():
    return flyover()[0].copy()


def steel(side=256, seed=1, paint=(0.5, 0.5, 0.5)):
    return (textures.steel(np.random.default_rng(seed), side, paint) * 255).astype(np.uint8)


def hazed(picture, transmission, colour=(70, 110, 120), noise=1.0, seed=0):
    grain = np.random.default_rng(seed).normal(0, noise, picture.shape)
    hazy = picture * transmission + np.multiply(colour, 1 - transmission) + grain
    return hazy.round().clip(0, 255).astype(np.uint8)


def difference(first, second):
    return cv2.absdiff(np.ascontiguousarray(first), np.ascontiguousarray(second))


def camera_info(header):
    roi = types.make("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
    k, r, p = np.arange(9.0), np.zeros(9), np.zeros(12)
    return types.make(
        types.CAMERA_INFO, header, 128, 192, "plumb_bob", np.zeros(5), k, r, p, 0, 0, roi
    )


def write_bag(path, cameras=None, *, jpeg=False, storage="MCAP", compression=None, start=EPOCH):
    """A bag by rosbags' own writer, with camera_info, /cmd_vel and a topic of an unknown type."""
    cameras = {"/camera/image_raw": flyover()} if cameras is None else cameras
    store = types.store()
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    if compression:
        writer.set_compression(*compression)
    with writer:
        connections = {}

        def write(topic, time, message):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time, store.serialize_cdr(message, kind))

        sonar = writer.add_connection(
            "/sonar", "acme/msg/Ping", msgdef="uint8[] echo", rihs01="RIHS01_0"
        )
        vector = types.make("geometry_msgs/msg/Vector3", 1.0, 0.0, 0.0)
        for number in range(max(map(len, cameras.values()), default=1)):
            time = start + number * STEP
            for topic, pictures in cameras.items():
                header, picture = types.header(time, "cam"), pictures[number]
                if jpeg:
                    write(f"{topic}/compressed", time, types.jpeg(header, encode_jpeg(picture, 90)))
                else:
                    write(
                        topic,
                        time,
                        types.image(header, picture, "bgr8" if picture.ndim == 3 else "32FC1"),
                    )
                write(topic.rpartition("/")[0] + "/camera_info", time + 1, camera_info(header))
            writer.write(
                sonar, time + 2, b"\x00\x01\x00\x00\x01\x00\x00\x00" + bytes([number % 256])
            )
            write("/cmd_vel", time + 3, types.make("geometry_msgs/msg/Twist", vector, vector))
    return path


def read_bag(path):
    """Each topic's (time, bytes, type), by rosbags' own reader."""
    topics = {}
    with Reader(path) as reader:
        for connection, time, data in reader.messages():
            topics.setdefault(connection.topic, []).append((time, bytes(data), connection.msgtype))
    return topics


def messages(records):
    return [types.store().deserialize_cdr(data, kind) for _, data, kind in records]


def write_video(path, pictures=None, times=None, audio=False, rotation=0):
    """`times` are milliseconds."""
    pictures = flyover() if pictures is None else pictures
    with av.open(str(path), "w") as container:
        container.metadata["creation_time"] = "2026-03-04T05:06:07.000000Z"
        stream = container.add_stream("libx264", 25, {"crf": "10", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if audio:
            sound = container.add_stream("aac", 8000, layout="mono")
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(4096, dtype=np.float32))[None], "fltp", "mono"
            )
            tone.sample_rate, tone.pts = 8000, 0
            container.mux([*sound.encode(tone), *sound.encode()])
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = times[number] if times else 40 * number, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_video(path):
    """(seconds, picture) for each frame."""
    with av.open(str(path)) as container:
        return [(f.time, Converter()(f)) for f in container.decode(video=0)]


def h264_packets(pictures, keyframes=4):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = pictures[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 30)
    encoder.options = {"tune": "zerolatency", "crf": "10", "g": str(keyframes)}
    frames = [av.VideoFrame.from_ndarray(picture, "bgr24") for picture in pictures]
    return [bytes(packet) for frame in [*frames, None] for packet in encoder.encode(frame)]
