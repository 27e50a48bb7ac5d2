import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml
from bag_files import read
from mcap.reader import make_reader
from support import (
    EPOCH,
    STEP,
    flyover,
    messages,
    read_bag,
    read_video,
    steel,
    write_bag,
    write_video,
)

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.bags.writer import NOTE, bag_note
from uw_enhance_ros.media.pixels import JPEG_FORMAT, decode_message
from uw_enhance_ros.media.recording import ReadOptions


def streamed(pictures):
    enhance = Enhancer()
    return [enhance(picture, (EPOCH + n * STEP) / 1e9).image for n, picture in enumerate(pictures)]


def pictures_on(bag, topic):
    return [decode_message(message) for message in messages(bag[topic])]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_originals_are_kept_byte_for_byte_beside_the_nodes_topics(tmp_path, cli, storage):
    source = write_bag(tmp_path / "dive", storage=storage)
    assert cli("process", source, "-o", tmp_path / "out")[0] == 0
    before, after = read_bag(source), read_bag(tmp_path / "out")
    assert {topic: after[topic] for topic in before} == before
    assert after.keys() - before.keys() == {"/uw_enhance/image", "/uw_enhance/camera_info"}
    assert np.array_equal(pictures_on(after, "/uw_enhance/image"), streamed(flyover()))
    assert after["/uw_enhance/camera_info"][5][1] == before["/camera/camera_info"][5][1]
    assert len(after["/uw_enhance/camera_info"]) == 12


def test_a_bag_without_type_definitions_is_copied(tmp_path, cli):
    source = write_bag(tmp_path / "dive", storage="SQLITE3")
    with closing(sqlite3.connect(source / "dive.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert cli("process", source, "-o", tmp_path / "out")[0] == 0
    assert read_bag(tmp_path / "out")["/sonar"] == read_bag(source)["/sonar"]


def test_it_says_what_it_is_and_is_the_same_on_every_run(tmp_path, cli):
    source = write_bag(tmp_path / "dive", jpeg=True)
    for run in "ab":
        cli("process", source, "-o", tmp_path / run / "out", "--maps", "--strength", "0.8")
    assert (tmp_path / "a/out/out_0.mcap").read_bytes() == (
        tmp_path / "b/out/out_0.mcap"
    ).read_bytes()
    described = yaml.safe_load((tmp_path / "a/out/metadata.yaml").read_text())
    note = json.loads(described["rosbag2_bagfile_information"]["custom_data"]["uw_enhance"])
    assert (note["source"], note["model"], note["settings"]["strength"]) == ("dive", "rovnet", 0.8)
    assert note["weights_sha256"] == Enhancer().weights.sha256

    bag = read_bag(tmp_path / "a/out")
    assert messages(bag["/uw_enhance/image/compressed"])[0].format == JPEG_FORMAT
    maps = [
        messages(bag[f"/uw_enhance/{name}"])[0].data.view(np.float32)
        for name in ("transmission", "rmt")
    ]
    assert np.allclose(sum(maps), 1, atol=1e-5)
    assert messages(bag["/uw_enhance/quality"])[0].status[0].values[0].key == "usable"


def test_each_camera_has_its_own_history_and_topic_picks_one(tmp_path, cli):
    hull = [steel(128) + n for n in range(12)]
    source = write_bag(tmp_path / "dive", {"/front/image": flyover(), "/down/image": hull})
    cli("process", source, "-o", tmp_path / "both")
    bag = read_bag(tmp_path / "both")
    assert np.array_equal(pictures_on(bag, "/front/uw_enhance/image"), streamed(flyover()))
    assert np.array_equal(pictures_on(bag, "/down/uw_enhance/image"), streamed(hull))

    status, _, errors = cli("process", source, "-o", tmp_path / "one.mp4")
    assert (status, "give --topic one of /front/image, /down/image" in errors) == (1, True)
    cli("process", source, "-o", tmp_path / "one.mp4", "--topic", "down/image")
    assert [picture.shape for _, picture in read_video(tmp_path / "one.mp4")] == [
        (128, 128, 3)
    ] * 12


def test_a_bag_that_has_our_topics_already_keeps_them(tmp_path, cli):
    cli("process", write_bag(tmp_path / "dive"), "-o", tmp_path / "once")
    cli("process", tmp_path / "once", "-o", tmp_path / "twice", "--model", "clahe")
    twice = read_bag(tmp_path / "twice")
    assert twice["/uw_enhance/image"] == read_bag(tmp_path / "once")["/uw_enhance/image"]
    assert len(twice["/uw_enhance_2/image"]) == 12


def test_a_video_becomes_a_bag(tmp_path, cli):
    cli("process", write_video(tmp_path / "in.mp4", audio=True), "-o", tmp_path / "out")
    times = [time for time, *_ in read_bag(tmp_path / "out")["/uw_enhance/image/compressed"]]
    assert np.diff(times).tolist() == [40_000_000] * 11


def test_a_bag_that_the_first_release_wrote_opens_whole_and_keeps_its_note(tmp_path, cli):
    stored = Path(__file__).parents[1] / "stored/outputs-0.1.0/dive"
    assert cli("process", stored, "-o", tmp_path / "out")[0] == 0
    before, after = read_bag(stored), read_bag(tmp_path / "out")
    assert {topic: after[topic] for topic in before} == before
    assert len(after["/uw_enhance_2/image/compressed"]) == 2
    with (tmp_path / "out/out_0.mcap").open("rb") as file:
        notes = [m.metadata[NOTE] for m in make_reader(file).iter_metadata() if m.name == NOTE]
    assert notes == [bag_note(tmp_path / "out"), bag_note(stored)]


def test_a_db3_is_hashed_as_it_is(tmp_path):
    source = write_bag(tmp_path / "dive", {"/image": flyover() * 3}, storage="SQLITE3") / "dive.db3"
    recording = read(source, ReadOptions(hashed=True))[1]
    assert recording.sha256() == hashlib.sha256(source.read_bytes()).hexdigest()
