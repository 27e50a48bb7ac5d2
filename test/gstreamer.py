"""Real GStreamer, as BlueOS sends with it and QGroundControl receives with it."""

import io
import shutil
import struct
import subprocess

import numpy as np
import pytest
from clips import HEIGHT, WIDTH

needs_gstreamer = pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="no GStreamer")

PAY = "aggregate-mode=zero-latency config-interval=10 pt=96 mtu=300"
SENDERS = {
    "h264": "x264enc tune=zerolatency key-int-max=10 pass=qual quantizer=12 ! h264parse "
    f"! video/x-h264,stream-format=avc,alignment=au ! rtph264pay {PAY}",
    "hevc": "x265enc tune=zerolatency speed-preset=ultrafast key-int-max=10 qp=12 "
    "option-string=pools=none:frame-threads=1:info=0:open-gop=0 "
    f"! h265parse ! rtph265pay {PAY}",
    "mjpeg": "jpegenc quality=95 ! rtpjpegpay pt=96 mtu=600",
}
"""From I420 on. The small datagrams make our small frames travel in fragments."""
RECEIVER = (
    "application/x-rtp,media=video,clock-rate=90000,encoding-name=H264 ! rtph264depay ! h264parse "
    "! avdec_h264 max-threads=1 ! videoconvert ! video/x-raw,format=BGR"
)


def command(pipeline):
    return ["gst-launch-1.0", "-q", *pipeline.split()]


def sent(pictures, codec, sampling="I420"):
    """Each frame's datagrams."""
    colours = "1:4:0:0" if codec == "mjpeg" else "bt709"  # JPEG's is BT.601 of full range
    pipeline = (
        f"fdsrc ! rawvideoparse format=bgr width={WIDTH} height={HEIGHT} framerate=30/1 ! "
        f"videoconvert ! video/x-raw,format={sampling},colorimetry={colours} ! {SENDERS[codec]} ! "
        "rtpstreampay ! fdsink sync=false"
    )
    given = np.stack(pictures).tobytes()
    output = io.BytesIO(subprocess.check_output(command(pipeline), input=given, timeout=120))
    frames = [[]]
    while size := output.read(2):
        frames[-1].append(output.read(*struct.unpack(">H", size)))
        frames += [[]] if frames[-1][-1][1] & 0x80 else []
    return frames[:-1]
