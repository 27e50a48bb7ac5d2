"""The node's topics and settings, across real processes."""

import time

import numpy as np
import pytest
from frames import BAD_COMPRESSED, BAD_RAW, COLOUR, compressed, fields, raw_cases
from rig import values, with_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from support import EPOCH, STEP, difference, flyover, messages, read_bag, scene, steel, write_bag

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.models import MODELS
from uw_enhance_ros.quality.scores import KEYS
from uw_enhance_ros.ros.messages import TOPICS, image_message, nanoseconds
from uw_enhance_ros.ros.worker import LOG_PERIOD


def test_every_output_comes_with_its_frames_header(rig):
    rig.publisher(CameraInfo, "camera_info", latched=True).publish(CameraInfo(width=192))
    others = [topic for topic in TOPICS if topic != "image"]
    rig.listen(*others)
    frame = image_message(scene())
    frame.header.frame_id = "front"
    out = dict(zip(["image", *others], rig.exchange(frame, *others), strict=True))
    expected = Enhancer()(scene())

    assert all(message.header == frame.header for message in out.values())
    assert (out["image"].encoding, out["rmt"].encoding, out["camera_info"].width) == (
        "bgr8",
        "32FC1",
        192,
    )
    assert np.array_equal(decode_message(out["image"]), expected.image)
    assert out["image/compressed"].format == "bgr8; jpeg compressed bgr8"
    assert difference(decode_message(out["image/compressed"]), expected.image).mean() < 6
    assert np.array_equal(
        np.frombuffer(out["transmission"].data, np.float32), expected.transmission.ravel()
    )
    assert np.array_equal(np.frombuffer(out["rmt"].data, np.float32), expected.rmt.ravel())
    assert decode_message(out["preview/compressed"]).shape == (128, 3 * 192, 3)
    assert list(values(out["quality"].status[0])) == list(KEYS)
    health = values(rig.health())
    assert (health["model"], health["weights_sha256"]) == ("rovnet", Enhancer().weights.sha256)


def test_process_gives_the_nodes_pictures(rig, cli, tmp_path):
    cli("process", write_bag(tmp_path / "dive"), "-o", tmp_path / "out")
    rig.exchange(scene())
    for number, written in enumerate(messages(read_bag(tmp_path / "out")["/uw_enhance/image"])):
        live = rig.step(flyover()[number], EPOCH + number * STEP)
        assert difference(decode_message(live), decode_message(written)).max() <= 1


def test_every_encoding_gives_its_colour_mid_stream(rig):
    rig.set("strength", 0)
    for encoding, pixels, colour in raw_cases():
        picture = decode_message(
            rig.exchange(with_data(Image, **fields(encoding, pixels, padding=1)))
        )
        assert np.abs(picture.astype(int) - colour).max() <= 2, encoding
    rig.set("bit_depth", 16)
    word = with_data(
        Image, b"\x01\x00", encoding="mono16", width=1, height=1, step=2, is_bigendian=1
    )
    assert list(rig.exchange(word).data) == [1, 1, 1]


def test_twelve_bit_frames_keep_their_brightness_through_a_dark_stretch(rig):
    def shown(picture):
        twelve = image_message(picture.astype(np.uint16) << 4, "bgr16")
        return decode_message(rig.exchange(twelve))

    rig.set("strength", 0)
    bright = scene() | 128
    for picture in (bright, bright // 8):
        assert difference(shown(picture), picture).max() <= 1
    assert rig.set("bit_depth", 14).successful
    assert difference(shown(bright), bright // 4).max() <= 1
    assert rig.set("bit_depth", "auto").successful
    assert difference(shown(bright), bright).max() <= 1


def test_awkward_frames_give_finite_maps_and_mono_stays_grey(rig):
    rig.listen("transmission", "quality")
    flat = [np.full((48, 64, 3), level, np.uint8) for level in (0, 128, 255)]
    for frame in (*flat, scene()[:1, :1], steel()[:255, :77], scene() * np.uint8([1, 1, 0])):
        image, transmission, _ = rig.exchange(frame, "transmission", "quality")
        assert (
            (image.height, image.width)
            == (transmission.height, transmission.width)
            == frame.shape[:2]
        )
        assert np.isfinite(np.frombuffer(transmission.data, np.float32)).all()
    mono = decode_message(rig.exchange(image_message(scene()[..., 1], "mono8")))
    assert np.ptp(mono, axis=2).max() <= 1
    assert mono.std() > scene()[..., 1].std()


def assert_each_is_counted(rig, good, bad):
    rig.exchange(good)
    before = int(values(rig.health())["bad_frames"])
    warnings, start = rig.log.read_text().count("dropped a bad frame"), time.monotonic()
    for number, (message, said) in enumerate(bad, before + 1):
        rig.send(message)
        rig.health(lambda s, n=number, t=said: values(s)["bad_frames"] == str(n) and t in s.message)
    rig.exchange(good)
    allowed = 1 + (time.monotonic() - start) / LOG_PERIOD
    assert rig.log.read_text().count("dropped a bad frame") - warnings <= allowed


def test_bad_frames_are_dropped_and_counted(rig):
    assert_each_is_counted(rig, scene(), [(with_data(Image, **bad), said) for bad, said in BAD_RAW])


def test_compressed_input_follows_its_payload_and_survives_bad_ones(rig):
    rig.set("image_transport", "compressed"), rig.set("strength", 0)
    for name in (
        "jpeg",
        "jpg",
        "png",
        "rgb8; jpeg compressed bgr8",
        "yuv422_yuy2; jpeg compressed mono8",
    ):
        good = with_data(
            CompressedImage, compressed(".jpg" if name == "png" else ".png"), format=name
        )
        assert np.abs(decode_message(rig.exchange(good)).astype(int) - COLOUR).max() <= 3
    assert_each_is_counted(
        rig, good, [(with_data(CompressedImage, bad), said) for bad, said in BAD_COMPRESSED]
    )


@pytest.mark.parametrize("model", MODELS)
def test_models_switch_on_a_live_stream(rig, model):
    assert rig.set("model", model.upper().replace("_", "-")).successful
    rig.exchange(255 - scene())
    assert (
        difference(
            decode_message(rig.exchange(scene())), Enhancer(model=model)(scene()).image
        ).max()
        <= 1
    )


def test_a_bad_value_is_refused_and_the_running_model_stays(rig, tmp_path):
    (tmp_path / "rovnet.safetensors").write_text("broken")
    for name, value, said in [
        ("model", "ucolor", "rovnet, dlrnet, uw_aae"),
        ("strength", 2, "from 0 to 1"),
        ("smoothing", False, "from 0 to 60"),
        ("device", "cuda:99", "auto, cpu"),
        ("weights", str(tmp_path), "cannot be read"),
        ("weights", "~tuned", "tuned"),
        ("weights", "x" * 5000, "xxx"),
        ("bit_depth", 7, "8 to 16"),
        ("output_reliability", "best_effort", "read-only"),
    ]:
        reply = rig.set(name, value)
        assert (reply.successful, said in reply.reason) == (False, True), reply.reason
    assert np.array_equal(decode_message(rig.exchange(scene())), Enhancer()(scene()).image)


def test_map_scale_restamp_and_ignore_regions_change_live(rig):
    rig.listen("rmt")
    rig.set("map_scale", 0.25), rig.set("ignore_regions", [0, 0, 96, 32])
    image, rmt = rig.exchange(scene(), "rmt")
    assert (rmt.height, rmt.width) == (32, 48)
    assert np.array_equal(
        decode_message(image), Enhancer(ignore_regions="0,0,96,32")(scene()).image
    )
    rig.set("restamp", True)
    assert nanoseconds(rig.step(scene(), 0).header) > EPOCH


def test_academic_weights_are_named_as_such_in_the_log_and_diagnostics(rig):
    assert "academic" not in rig.log.read_text()
    assert rig.set("weights", "lsui").successful
    assert rig.health(lambda status: "academic use only" in values(status)["weights_terms"])
    assert "academic use only" in rig.log.read_text()
