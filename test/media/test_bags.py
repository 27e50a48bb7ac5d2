import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import CompressionFormat, CompressionMode
from support import EPOCH, STEP, difference, flyover, h264_packets, write_bag

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame


def read(path):
    with closing(open_recording(path)) as source:
        frames = [item for item in source.items(source.choose([])) if isinstance(item, Frame)]
    return frames, source.losses


def assert_is_the_flyover(path):
    frames, losses = read(path)
    assert np.array_equal([frame.picture for frame in frames], flyover())
    assert [frame.stamp for frame in frames] == [EPOCH + n * STEP for n in range(12)]
    assert losses == []


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("mode", [None, "FILE", "MESSAGE"])
def test_a_folder_a_folder_without_metadata_and_a_bare_file_open(tmp_path, storage, mode):
    compression = mode and (CompressionMode[mode], CompressionFormat.ZSTD)
    made = write_bag(tmp_path / "bag", storage=storage, compression=compression)
    bag = made.rename(tmp_path / "dive #1 é%")
    assert_is_the_flyover(bag)
    (bag / "metadata.yaml").unlink()
    assert_is_the_flyover(bag)
    assert_is_the_flyover(*bag.iterdir())


def test_splits_are_read_in_numeric_order(tmp_path):
    (tmp_path / "bag").mkdir()
    for index, split in enumerate((1, 2, 10)):
        cameras = {"/camera/image_raw": flyover()[4 * index :][:4]}
        part = write_bag(tmp_path / f"d_{split}", cameras, start=EPOCH + 4 * index * STEP)
        shutil.move(part / f"d_{split}.mcap", tmp_path / "bag")
    assert_is_the_flyover(tmp_path / "bag")


def write_mcap(path, topic, kind, payloads, **options):
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start()
        channel = writer.register_channel(
            topic, "cdr", writer.register_schema(kind, "ros2msg", b"")
        )
        telemetry = writer.register_channel("mavlink/1/1/ATTITUDE", "json", 0)
        for number, payload in enumerate(payloads):
            time = EPOCH + number * STEP
            writer.add_message(channel, time, bytes(payload), time)
            writer.add_message(telemetry, time, b'{"roll": 0}', time)
        writer.finish()
    return path


@pytest.mark.parametrize(
    "options",
    [{"compression": kind} for kind in CompressionType]
    + [{"use_chunking": False}, {"chunk_size": 200_000}],
)
def test_everything_before_a_power_cut_is_read_and_the_loss_is_reported(tmp_path, options):
    images = [types.image(types.header(1, ""), picture, "bgr8") for picture in flyover()]
    payloads = [types.store().serialize_cdr(image, types.IMAGE) for image in images]
    path = write_mcap(tmp_path / "cut.mcap", "/image", types.IMAGE, payloads, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    frames, losses = read(path)
    assert 5 <= len(frames) <= 7
    assert np.array_equal([frame.picture for frame in frames], flyover()[: len(frames)])
    assert "cut off" in losses[0]


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    bag = write_bag(tmp_path / "bag", storage="SQLITE3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 1e9, data FROM messages"
        )
        database.commit()
        crashed = shutil.copytree(bag, tmp_path / "crashed")
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    assert len(read(crashed)[0]) == 24
    assert {file: file.read_bytes() for file in crashed.iterdir()} == before


def test_a_blueos_recording_is_decoded_in_order_and_copied_whole(tmp_path, cli):
    payloads = [
        types.store().serialize_cdr(
            types.make(
                types.VIDEO,
                types.header(EPOCH + n, "").stamp,
                "cam",
                np.frombuffer(data, np.uint8),
                "h264",
            ),
            types.VIDEO,
        )
        for n, data in enumerate(h264_packets(flyover()))
    ]
    path = write_mcap(
        tmp_path / "dive.mcap",
        "video/UDP Stream 0/stream",
        "foxglove.CompressedVideo",
        payloads[2:],
    )
    frames, losses = read(path)
    assert [frame.stamp - EPOCH for frame in frames] == list(range(4, 12))
    assert (
        max(difference(f.picture, p).mean() for f, p in zip(frames, flyover()[4:], strict=True)) < 3
    )
    assert losses == []

    status, said, _ = cli("process", path, "-o", tmp_path / "out")
    assert (status, "the first 2 of 10 frames cannot be shown" in said) == (0, True)
    with closing(open_recording(tmp_path / "out")) as output:
        assert {topic.name: count for topic, count in output.counts.items()} == {
            "video/UDP Stream 0/stream": 10,
            "mavlink/1/1/ATTITUDE": 10,
            "/uw_enhance/image/compressed": 8,
        }


def test_with_no_camera_the_topics_are_listed(tmp_path):
    depth_only = write_bag(tmp_path / "bag", {"/stereo/depth": [np.ones((4, 4), np.float32)]})
    with pytest.raises(MediaError, match=r"no camera topic.*/sonar \(acme/msg/Ping\)"):
        read(depth_only)


@pytest.mark.parametrize("name", ["ros1_compressed.bag", "ros1_mono8.bag", "ros2_sqlite"])
def test_real_bags_open_and_convert(data, tmp_path, cli, name):
    frames, losses = read(data / "bags" / name)
    assert frames
    assert losses == []
    assert cli("process", data / "bags" / name, "-o", tmp_path / "out")[0] == 0
    assert len(read(tmp_path / "out")[0]) == len(frames)
