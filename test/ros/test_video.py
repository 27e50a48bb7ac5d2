"""H.264 and H.265 topics, with message packages that are built here."""

import math
import shutil
import subprocess
import sys
from importlib.util import find_spec
from itertools import count

import cv2
import pytest
from bag_files import taken, write_transport
from clips import GROUP, is_whole, packets, picture, write
from rig import Rig, saying, wait_until, with_data
from std_msgs.msg import Header

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.media.video import PacketDecoder, encoder
from uw_enhance_ros.ros import transports, video_input
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import VIDEO_TOPIC, nanoseconds, set_stamp
from uw_enhance_ros.tools.bench.trial import Trial
from uw_enhance_ros.tools.message_packages import message_packages
from uw_enhance_ros.tools.probe import probing

STEP = 10**9 // 30
_epochs = count(10**15, 10**12)


@pytest.fixture(scope="module")
def packages():
    installed = all(find_spec(package) for package, _ in transports.VIDEO.values())
    if not installed and not (shutil.which("cmake") and find_spec("ament_package")):
        pytest.skip("building the message packages needs cmake and ROS's generators")
    with message_packages(*transports.VIDEO):
        yield


@pytest.fixture
def rig(packages, ros, tmp_path, monkeypatch):
    monkeypatch.setattr(video_input, "MOST_BEHIND", math.inf)
    with Rig(tmp_path, inside=True) as rig:
        rig.set("strength", 0)
        yield rig


class Camera:
    def __init__(self, rig, transport, codec, reliable=True):
        self.rig, self.transport, self.codec, self.epoch = rig, transport, codec, next(_epochs)
        self.totals = rig.node._health.values
        assert rig.set("image_transport", transport).successful
        self.kind = transports.message_class(transport)
        self.publisher = rig.publisher(self.kind, f"image/{transport}", reliable)
        wait_until(
            lambda: rig.settled(self.publisher) and self.publisher.get_subscription_count(), "DDS"
        )
        outputs = rig.node._worker._outputs
        wait_until(lambda: outputs.count_subscribers() or outputs.wanted(), "our subscription")

    def send(self, number, data):
        """Returns once the node has it, so that no test outruns DDS."""
        header, before = Header(frame_id="front"), self.totals()["received"]
        set_stamp(header, self.epoch + number * STEP)
        fields = {"header": header, "encoding": self.codec}
        if self.transport == "foxglove":
            fields = {"timestamp": header.stamp, "frame_id": "front", "format": self.codec}
        self.publisher.publish(with_data(self.kind, data, **fields))
        wait_until(lambda: self.totals()["received"] > before, "the packet")

    def play(self, sent, last):
        """The numbers of the frames that came out up to `last`, each checked to be whole."""
        for packet in sent:
            self.send(*packet)
        wait_until(lambda: self.rig.find("image", self.epoch + last * STEP), "the last frame")
        self.rig.node._worker._video._thread.submit(lambda: None).result()  # it has counted all
        frames = {
            (nanoseconds(m.header) - self.epoch) // STEP: m for m in self.rig.received["image"]
        }
        assert all(is_whole(decode_message(message), n) for n, message in frames.items())
        assert {message.header.frame_id for message in frames.values()} == {"front"}
        return list(frames)


def watch(rig):
    """A subscriber to the node's H.264."""
    kind, messages = transports.message_class("foxglove"), []
    publisher = rig.node._worker._outputs._publishers[VIDEO_TOPIC]
    before = publisher.get_subscription_count()
    subscription = rig.probe.create_subscription(
        kind, f"uw_enhance/{VIDEO_TOPIC}", messages.append, qos(True, depth=100)
    )
    wait_until(lambda: publisher.get_subscription_count() > before, "the subscription")
    wait_until(lambda: rig.probe.count_publishers(subscription.topic_name), "the publisher")
    return messages


def decoded(messages):
    decoder = PacketDecoder("h264")
    return [shown for message in messages for _, shown in decoder(bytes(message.data))]


@pytest.mark.parametrize(
    ("transport", "label", "codec", "reliable"),
    [
        ("foxglove", "h264", "libx264", True),
        ("foxglove", "h265", "libx265", False),
        ("ffmpeg", "h264;nv12;bgr8;bgr8", "libx264", False),
        ("ffmpeg", "hevc_nvenc", "libx265", True),
    ],
)
def test_a_late_start_and_a_lost_packet_cost_only_their_groups(
    rig, transport, label, codec, reliable
):
    camera, lost, last = Camera(rig, transport, label, reliable), 2 * GROUP - 4, 2 * GROUP + 2
    sent = [packet for packet in packets(codec)[GROUP - 3 : last + 1] if packet[0] != lost]
    shown = camera.play(sent, last)
    assert set(shown) <= {*range(GROUP, lost), *range(2 * GROUP, last + 1)}
    totals = camera.totals()
    assert len(shown) + totals["dropped"] == lost - GROUP + 3
    assert (totals["lost_frames"], totals["bad_frames"]) == (6, 0)


def test_b_frames_come_out_in_order_with_their_own_stamps(rig):
    shown = Camera(rig, "ffmpeg", "libx264").play(packets(b_frames=2)[: GROUP + 4], GROUP - 1)
    assert shown == sorted(shown)


def test_a_slow_model_drops_frames_but_no_packet(rig, monkeypatch):
    camera, real = Camera(rig, "foxglove", "h264"), Enhancer.__call__

    def slow(*args, **keywords):
        wait_until(lambda: camera.totals()["dropped"] >= GROUP - 2, "the frames to be dropped")
        return real(*args, **keywords)

    monkeypatch.setattr(Enhancer, "__call__", slow)
    assert len(camera.play(packets()[:GROUP], GROUP - 1)) <= 2
    assert camera.totals()["lost_frames"] == 0


def test_a_decoder_that_falls_behind_starts_again_at_a_key_frame(rig, monkeypatch):
    camera = Camera(rig, "foxglove", "h264")
    camera.play(packets()[:2], 1)
    with monkeypatch.context() as patch:
        patch.setattr(video_input, "MOST_BEHIND", 0)
        rig.health(saying("cannot keep up"), lambda: camera.send(*packets()[2]))
        rig.node._worker._video._thread.submit(lambda: None).result()
    assert not {2, 3, 4} & {*camera.play([*packets()[3:5], packets()[GROUP]], GROUP)}


@pytest.mark.parametrize(
    ("codec", "data", "said"),
    [
        ("theora", b"123", "bad frames: video format 'theora'"),
        ("h264", b"", "bad frames: the video packet is empty"),
        ("h264", b"not video", "lost frames: waiting for a key frame"),
    ],
)
def test_a_bad_packet_is_reported_and_the_next_key_frame_works(rig, codec, data, said):
    camera = Camera(rig, "foxglove", codec)
    rig.health(saying(said), lambda: camera.send(0, data))
    camera.codec = "h264"
    assert camera.play(packets()[:1], 0) == [0]


def test_the_output_is_the_enhanced_image_and_a_late_subscriber_starts_at_once(rig, monkeypatch):
    monkeypatch.setattr(encoder, "KEY_PERIOD", math.inf)
    rig.set("strength", 1)
    rig.exchange(picture(0))
    wait_until(lambda: not rig.node._worker.busy_for, "the worker")
    first = watch(rig)
    images = [rig.step(picture(number), 10**15 + number * STEP) for number in range(5)]
    wait_until(lambda: len(first) == 5, "the first packets")
    late = watch(rig)
    images += [rig.step(picture(number), 10**15 + number * STEP) for number in range(5, 8)]
    wait_until(lambda: (len(first), len(late)) == (8, 3), "every packet")
    assert [transports.header_of(m) for m in first] == [image.header for image in images]
    assert {message.format for message in first} == {"h264"}
    for messages, own in ((first, images), (late, images[5:])):
        pairs = zip(decoded(messages), map(decode_message, own), strict=True)
        assert min(cv2.PSNR(*pair) for pair in pairs) > 30


def test_a_camera_on_another_transport_is_pointed_out(rig):
    rig.publisher(transports.message_class("ffmpeg"), "image/ffmpeg")
    rig.health(saying("set image_transport to ffmpeg"))


@pytest.mark.parametrize("transport", transports.VIDEO)
def test_without_its_package_a_transport_is_refused_with_the_fix(
    ros, tmp_path, monkeypatch, transport
):
    package = transports.VIDEO[transport][0]
    monkeypatch.setitem(sys.modules, f"{package}.msg", None)
    with Rig(tmp_path, inside=True) as rig:
        reply = rig.set("image_transport", transport)
        assert not reply.successful
        assert f"-{package.replace('_', '-')}`" in reply.reason
        rig.exchange(picture(0))


@pytest.mark.parametrize(
    ("source", "transport"), [("bag", "ffmpeg"), ("bag", "foxglove"), ("video", "ffmpeg")]
)
def test_play_publishes_video(packages, ros, tmp_path, source, transport):
    if source == "bag":
        path = write_transport(tmp_path / "dive.mcap", "ffmpeg", 5)
    else:
        path = write(tmp_path / "dive.mp4", numbers=range(5))
    with probing(f"/video{next(_epochs)}", "uw_enhance") as probe:
        kind, messages = transports.message_class(transport), []
        probe.create_subscription(kind, f"image/{transport}", messages.append, 100)
        options = f"--image-topic={probe.get_namespace()}/image", f"--image-transport={transport}"
        command = sys.executable, "-m", "uw_enhance_ros", "play", path, "--wait", *options
        subprocess.run(command, check=True, timeout=120)
        wait_until(lambda: len(messages) == 5, "every packet")
    pictures = decoded(messages)
    assert len(pictures) == 5
    assert all(map(is_whole, pictures, range(5)))
    if (source, transport) == ("bag", "ffmpeg"):  # it needs no encoding again
        assert [bytes(m.data) for m in messages] == [data for _, data in packets()[:5]]
        assert [nanoseconds(m.header) for m in messages] == [*map(taken, range(5))]


def test_the_benchmark_times_h264_in_and_out(packages):
    readings = Trial({}, (320, 240), "h264", rate=10, topics=(VIDEO_TOPIC, "quality")).run(2)
    assert 0 < readings.rate(VIDEO_TOPIC) <= 10 + 2 / readings.seconds
    assert readings.latency(VIDEO_TOPIC, 0) > 0
    assert readings.full_sets() > 0
