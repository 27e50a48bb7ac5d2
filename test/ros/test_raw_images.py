"""Our own way to the middleware, against rclpy's at the other end."""

import gc
import resource

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from rig import with_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import image_message
from uw_enhance_ros.ros.raw_images import TakingImages, publish_image
from uw_enhance_ros.ros.running import LightNode, spinning
from uw_enhance_ros.tools.probe import wait_until

texts = st.text(max_size=300).map(lambda text: text.replace("\0", ""))
words = st.integers(0, 2**32 - 1)


@st.composite
def headers(draw):
    header = Header(frame_id=draw(texts))
    header.stamp.sec, header.stamp.nanosec = draw(st.integers(-(2**31), 2**31 - 1)), draw(words)
    return header


@pytest.fixture(scope="module")
def loop(ros):
    """Gives what our subscription and rclpy's each took, when `send` has used the publisher."""
    node, ours, theirs = LightNode("loop", "/raw_images"), [], []
    publisher = node.create_publisher(Image, "image", qos(True))
    node.create_subscription(Image, "image", ours.append, qos(True), callback_group=TakingImages())
    node.create_subscription(Image, "image", theirs.append, qos(True))

    def exchange(send):
        send(publisher)
        wait_until(lambda: ours and theirs, "the message")
        return ours.pop(), theirs.pop()

    with spinning(node):
        wait_until(lambda: publisher.get_subscription_count() == 2, "the subscriptions")
        yield exchange
    node.destroy_node()


@given(headers(), words, words, texts, st.integers(0, 255), words, st.binary())
def test_any_image_is_taken_as_rclpy_sent_it(
    loop, header, height, width, encoding, big, step, data
):
    fields = {"height": height, "width": width, "encoding": encoding, "step": step}
    sent = with_data(Image, data, header=header, is_bigendian=big, **fields)
    taken, _ = loop(lambda publisher: publisher.publish(sent))
    assert taken[:-1] == (header, height, width, encoding, big, step)
    assert taken.data.tobytes() == data


@given(headers(), st.integers(1, 40), st.integers(1, 40), st.booleans())
def test_any_image_reaches_rclpy_as_its_own_would(loop, header, height, width, is_map):
    pixels = np.random.default_rng(width).integers(256, size=(height, width, 3), dtype=np.uint8)
    pixels, encoding = (pixels[..., 0] / np.float32(255), "32FC1") if is_map else (pixels, "bgr8")
    expected = image_message(pixels, encoding)
    expected.header = header
    assert loop(lambda p: publish_image(p, header, pixels, encoding))[1] == expected


def test_pixels_last_as_long_as_a_view_of_them_and_no_longer(loop):
    def taken(level):
        pixels = np.full((1000, 1000, 3), level, np.uint8)
        return loop(lambda p: publish_image(p, Header(), pixels, "bgr8"))[0].data[10:]

    kept = taken(7)
    gc.collect()
    peaks = []
    for _ in range(2):
        assert [taken(level)[0] for level in range(60)] == list(range(60))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    assert (kept == 7).all()
    assert peaks[1] - peaks[0] < 60_000  # kB; a leak would be 180,000


def test_a_message_that_is_cut_off_is_passed_over(loop):
    whole = serialize_message(image_message(np.full((8, 8, 3), 5, np.uint8)))
    taken, _ = loop(lambda publisher: [publisher.publish(m) for m in (whole[:60], whole)])
    assert taken.data.tolist() == [5] * 192
