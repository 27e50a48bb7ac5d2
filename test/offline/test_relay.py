"""The relay, between a camera and a viewer on loopback."""

import math
import socket
import subprocess
import sys
import threading
import time
from itertools import cycle

import av
import cv2
import gstreamer
import numpy as np
import pytest
from clips import HEIGHT, WIDTH, identify, is_whole, picture

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.stream import LiveFrame, listening
from uw_enhance_ros.media.video import PacketDecoder
from uw_enhance_ros.media.video.rtp import coded_frames
from uw_enhance_ros.media.video.yuv import to_yuv420
from uw_enhance_ros.offline import relay
from uw_enhance_ros.tools.bench.relay import LOOPBACK, free_port
from uw_enhance_ros.tools.processes import running

WITHOUT_ROS = (
    "import sys; sys.modules['rclpy'] = None; "
    "from uw_enhance_ros.cli.main import main; sys.exit(main())"
)


class Viewer:
    """A relay in this process, with what its viewer sees."""

    def __init__(self, receiver, enhancer):
        self.relay = relay.Relay(receiver.getsockname(), enhancer, 8)
        self._coded = coded_frames((0, receiver.recv(2**16)) for _ in iter(int, 1))
        self._decoder = PacketDecoder("h264")

    def __call__(self, number):
        self.relay.send(LiveFrame(to_yuv420(picture(number)), number * 10**9 // 30))
        coded = next(self._coded)
        assert round(coded.time * 30e-9) == number
        ((_, shown),) = self._decoder(coded.data)
        return shown


@pytest.fixture
def viewer(monkeypatch):
    monkeypatch.setattr(relay, "DEADLINE", 120)
    with listening(LOOPBACK, 0) as receiver, Enhancer(model="clahe") as enhancer:
        yield (made := Viewer(receiver, enhancer))
        made.relay.close()


def test_the_viewer_sees_the_enhanced_picture(viewer):
    shown = viewer(0)
    assert cv2.PSNR(shown, Enhancer(model="clahe")(picture(0), 0).image) > 31
    assert not is_whole(shown, 0)


def test_the_raw_picture_passes_while_the_model_fails(viewer, monkeypatch):
    monkeypatch.setattr(relay, "RETRY", math.inf)
    with monkeypatch.context() as patch:
        patch.setattr(Enhancer, "__call__", lambda *_: 1 / 0)
        with pytest.warns(UserWarning, match="sending the raw picture; division by zero"):
            assert is_whole(viewer(0), 0)
    assert is_whole(viewer(1), 1)  # it does not strobe
    viewer.relay._raw_until = 0
    assert not is_whole(viewer(2), 2)


def test_the_raw_picture_passes_while_the_model_hangs(viewer, monkeypatch):
    monkeypatch.setattr(relay, "RETRY", 0)
    release, calls = threading.Event(), []
    with monkeypatch.context() as patch:
        patch.setattr(relay, "DEADLINE", 0.01)
        patch.setattr(Enhancer, "__call__", lambda *_: calls.append(release.wait()))
        with pytest.warns(UserWarning, match="raw picture; clahe took over"):
            assert all(is_whole(viewer(number), number) for number in range(3))
        release.set()
        viewer.relay._job.exception(60)
    assert len(calls) == 1  # no frames queued behind it
    assert not is_whole(viewer(3), 3)


def test_a_frame_that_cannot_be_sent_costs_only_itself(viewer):
    with pytest.warns(UserWarning, match="a frame was not sent.*8192"):
        viewer.relay.send(LiveFrame(av.VideoFrame(8200, 16, "yuv420p"), 0))
    assert viewer(1).shape == picture(1).shape


@gstreamer.needs_gstreamer
def test_gstreamer_sees_each_codec_that_a_restarting_camera_sends(tmp_path):
    source, output, seen = free_port(), free_port(), tmp_path / "seen.bgr"
    urls = f"udp://{LOOPBACK}:{source}", f"--output=udp://{LOOPBACK}:{output}"
    receiver = gstreamer.command(
        f"udpsrc address={LOOPBACK} port={output} ! {gstreamer.RECEIVER} ! fdsink sync=false"
    )
    command = sys.executable, "-c", WITHOUT_ROS, "relay", *urls, "--strength=0"
    shown = []
    with (
        seen.open("wb") as written,
        seen.open("rb") as read,
        running(receiver, stdout=written),
        running(command, stderr=subprocess.PIPE, text=True) as process,
        socket.socket(type=socket.SOCK_DGRAM) as camera,
    ):
        for start, codec in zip(range(0, 30, 10), gstreamer.SENDERS, strict=True):
            own, deadline = range(start, start + 10), time.monotonic() + 120
            frames = gstreamer.sent([picture(number) for number in own] * 9, codec)
            for frame in cycle(frames):
                assert process.poll() is None and time.monotonic() < deadline
                for datagram in frame:
                    camera.sendto(datagram, (LOOPBACK, source))
                time.sleep(1 / 30)
                while seen.stat().st_size - read.tell() >= (size := HEIGHT * WIDTH * 3):
                    shown.append(np.frombuffer(read.read(size), np.uint8).reshape(HEIGHT, WIDTH, 3))
                    shown[-1] = identify(shown[-1], 30)
                if set(own) <= set(shown):
                    break
    assert None not in shown
    assert (process.returncode, "Traceback" in process.stderr.read()) == (0, False)


@pytest.mark.parametrize(
    ("source", "output", "said"),
    [
        ("dive.mp4", "udp://127.0.0.1:{port}", "not a stream"),
        ("udp://127.0.0.1", "udp://127.0.0.1:{port}", "give the port"),
        ("udp://127.0.0.1:{port}", "127.0.0.1:{port}", "give the viewer's address"),
        ("udp://127.0.0.1:{port}", "udp://:{port}", "give the viewer's address"),
        ("udp://127.0.0.1:{port}", "udp://127.0.0.1:99999", "Port out of range"),
        ("udp://a..b:{port}", "udp://127.0.0.1:{port}", "label empty"),
        ("udp://0.0.0.0:{port}", "udp://127.0.0.1:{port}", "its own output"),
        ("UDP://localhost:{port}", "udp://127.0.0.1:{port}", "its own output"),
    ],
)
def test_a_wrong_address_is_refused_with_its_cause(cli, source, output, said):
    port = free_port()
    status, _, errors = cli("relay", source.format(port=port), "-o", output.format(port=port))
    assert (status, said in errors) == (1, True)
