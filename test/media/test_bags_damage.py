"""A cut or damaged bag gives whole frames and a reported loss, or a named error."""

import os
import struct
from collections import UserDict

import numpy as np
import pytest
import yaml
import zstandard
from bag_files import jpeg, number_of, raw, read, taken, write_blueos, write_mcap, write_ros1_bag
from clips import is_whole, picture
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import CompressionType
from support import read_bag, write_bag

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags import mcap_records

COUNT = 20
FRAME = picture(0).nbytes
CHECKED = ["none.mcap", "zstd.mcap", "lz4.mcap", "blueos.mcap"]
"""Those whose chunks have checksums."""
UNCHECKED = ["plain.mcap", "loose.mcap", "jpeg.mcap", "a.db3", "none.bag", "lz4.bag", "bz2.bag"]
PACKED = ["a.db3.zstd", "plain.mcap.zstd"]


def images(make=raw, numbers=range(COUNT)):
    return [("/cam/image_raw", taken(number), make(number)) for number in numbers]


class Contents(UserDict):
    def __repr__(self):
        return "bags"  # hypothesis prints a failing test's arguments


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for kind in CompressionType:
        write_mcap(folder / f"{kind.name.lower()}.mcap", images(), compression=kind, chunk_size=1e5)
    write_blueos(
        folder / "blueos.mcap", range(100), compression=CompressionType.ZSTD, chunk_size=2000
    )
    write_mcap(folder / "plain.mcap", images(), enable_crcs=False, chunk_size=1e5)
    write_mcap(folder / "jpeg.mcap", images(jpeg), enable_crcs=False)
    write_mcap(folder / "loose.mcap", images(), use_chunking=False)
    for compression in None, "LZ4", "BZ2":
        write_ros1_bag(folder / f"{compression}.bag".lower(), COUNT, compression)
    cameras = {"/cam/image_raw": [picture(number) for number in range(COUNT)]}
    (write_bag(folder / "a", cameras, storage="SQLITE3") / "a.db3").rename(folder / "a.db3")
    for name in PACKED:
        (folder / name).write_bytes(zstandard.compress((folder / name[:-5]).read_bytes()))
    return Contents({path.name: path.read_bytes() for path in folder.glob("*.*")})


def numbers_in(path, name, data):
    """The frames that are read, each checked to be whole; and the losses."""
    (path := path / name).write_bytes(data)
    try:
        frames, source = read(path)
    except MediaError as error:
        assert name in str(error)
        return [], [str(error)]
    finally:
        path.unlink()
    numbers = list(map(number_of, frames))
    assert numbers == sorted(set(numbers))
    for frame, number in zip(frames, numbers, strict=True):
        if name in ("blueos.mcap", "jpeg.mcap"):
            assert is_whole(frame.picture, number)
        else:
            assert np.array_equal(frame.picture, picture(number))
    assert source.losses or len(frames) == (100 if name == "blueos.mcap" else COUNT)
    return numbers, source.losses


places = st.integers(0, 10**6).map(lambda n: n * 7919 % 10**6 / 10**6)
some = settings(max_examples=25)


@pytest.mark.parametrize("name", CHECKED + UNCHECKED + PACKED)
def test_a_whole_bag_has_no_loss(bags, tmp_path, name):
    numbers, losses = numbers_in(tmp_path, name, bags[name])
    assert (numbers[:COUNT], losses) == (list(range(COUNT)), [])


@pytest.mark.parametrize("name", CHECKED + UNCHECKED + PACKED)
@some
@given(place=places, zeros=st.sampled_from([0, 0, 9000]))
def test_what_comes_before_a_cut_is_read(bags, tmp_path, name, place, zeros):
    data = bags[name][: max(int(place * len(bags[name])), 1)]
    zeros *= place < 0.9  # or they could be a hole within the last raw frame
    if name in PACKED:  # its first block is much the largest
        place = len(zstandard.ZstdDecompressor().decompressobj().decompress(data)) / COUNT / FRAME
    numbers, _ = numbers_in(tmp_path, name, data + bytes(zeros))
    assert numbers == list(range(len(numbers)))
    assert len(numbers) >= place * COUNT - 5


@pytest.mark.parametrize("name", CHECKED + UNCHECKED + PACKED)
@some
@given(place=places, share=st.floats(0.07, 0.2), removed=st.booleans())
def test_what_is_on_both_sides_of_a_hole_is_read(bags, tmp_path, name, place, share, removed):
    """Without a checksum, only a hole that is longer than a raw frame can be found."""
    data = bytearray(bags[name])
    start, length = int(place * len(data)) // 512 * 512, int(share * len(data)) // 512 * 512
    length = max(length, 4096)  # a disk's block
    removed &= name not in ("a.db3", *PACKED)  # bytes that shift in these leave no trace
    data[start : start + length] = b"" if removed else bytes(len(data[start : start + length]))
    numbers, _ = numbers_in(tmp_path, name, data)
    if place > 0.15 and name not in PACKED:  # the start has the topics; zstd cannot resume
        assert len(numbers) >= COUNT * (1 - share) - 7


@pytest.mark.parametrize("name", CHECKED)
@some
@given(
    damage=st.lists(st.tuples(places, st.binary(min_size=1, max_size=9)), min_size=1, max_size=3)
)
def test_no_wrong_byte_gets_past_a_checksum(bags, tmp_path, name, damage):
    data = bytearray(bags[name])
    for place, wrong in damage:
        start = int(place * len(data))
        data[start : start + len(wrong)] = wrong
    numbers_in(tmp_path, name, data)


@pytest.mark.parametrize("name", UNCHECKED + PACKED)
@some
@given(st.lists(st.tuples(st.integers(-3000, 6000), st.integers(0, 255)), min_size=1, max_size=4))
def test_wrong_bytes_in_headers_and_indexes_raise_nothing_unnamed(bags, tmp_path, name, damage):
    data = bytearray(bags[name])
    for place, value in damage:
        data[place] = value
    (tmp_path / name).write_bytes(data)
    try:
        frames, source = read(tmp_path / name)
    except MediaError as error:
        assert name in str(error)
    else:
        assert len(frames) >= COUNT or source.losses


def test_one_bad_chunk_costs_only_its_own_messages(bags, tmp_path, cli):
    (path := tmp_path / "dive.mcap").write_bytes(data := bytearray(bags["zstd.mcap"]))
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[2]
    data[chunk.chunk_start_offset + 5000] ^= 1
    path.write_bytes(data)
    status, _, errors = cli("process", path, "-o", tmp_path / "out", "--report", "--model=clahe")
    assert status == 3
    times = [time for time, *_ in read_bag(tmp_path / "out")["/uw_enhance/image"]]
    assert times == [taken(n) for n in range(COUNT) if n not in (6, 7, 8)]
    for said in errors, (tmp_path / "out.report.html").read_text():
        assert "3 of 20 frames on /cam/image_raw" in said


def test_a_chunk_that_was_never_closed_is_read(tmp_path):
    data = bytearray(write_mcap(tmp_path / "a.mcap", images()).read_bytes()[: 10 * FRAME])
    chunk = 17 + int.from_bytes(data[9:17], "little")
    unknown = 2**64 - 1
    struct.pack_into("<BQQQQIIQ", data, chunk, 6, unknown, 0, 0, unknown, 0, 0, unknown)
    numbers, losses = numbers_in(tmp_path, "open.mcap", data)
    assert (numbers, "cut off" in losses[0]) == (list(range(9)), True)


def test_a_db3_is_read_though_the_pages_that_lead_to_its_rows_are_cut_off(tmp_path):
    small = [picture(number % 400)[:24, :40].copy() for number in range(700)]
    file = write_bag(tmp_path / "a", {"/cam/image": small}, storage="SQLITE3") / "a.db3"
    os.truncate(file, file.stat().st_size // 2)
    frames, source = read(file)
    assert 330 < len(frames) < 360
    assert np.array_equal([frame.picture for frame in frames], small[: len(frames)])
    assert source.losses == ["a.db3 is cut off; what came before the cut was read"]


def test_a_bug_is_not_reported_as_damage(bags, tmp_path, monkeypatch):
    monkeypatch.setattr(mcap_records, "unpack", lambda *_: [][0])
    with pytest.raises(IndexError):
        numbers_in(tmp_path, "zstd.mcap", bags["zstd.mcap"])


@pytest.fixture
def split(tmp_path):
    for part in range(3):
        write_mcap(tmp_path / f"d_{part}.mcap", images(numbers=range(4 * part, 4 * part + 4)))
    return tmp_path


def list_splits(folder, *names):
    described = {"rosbag2_bagfile_information": {"relative_file_paths": list(names)}}
    (folder / "metadata.yaml").write_text(yaml.safe_dump(described))


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("content", [None, b"", b"not a bag" * 99])
def test_a_bad_middle_split_is_named_and_the_others_are_read(split, content, listed):
    if listed:
        list_splits(split, "d_0.mcap", "d_1.mcap", "d_2.mcap")
    (split / "d_1.mcap").unlink()
    if content is not None:
        (split / "d_1.mcap").write_bytes(content)
    frames, source = read(split)
    assert list(map(number_of, frames)) == [0, 1, 2, 3, 8, 9, 10, 11]
    (loss,) = source.losses
    assert "d_1.mcap" in loss or "between d_0.mcap and d_2.mcap" in loss


def test_a_split_that_is_not_listed_is_read_and_a_stranger_is_named(split):
    list_splits(split, "d_0.mcap", "d_1.mcap")
    frames, source = read(split)
    assert (list(map(number_of, frames)), source.losses) == (list(range(12)), [])
    write_mcap(split / "other dive.mcap", images())
    frames, source = read(split)
    assert (len(frames), "other dive.mcap" in source.losses[0]) == (12, True)


def test_the_original_is_read_when_compressing_it_was_interrupted(split):
    packed = zstandard.compress((split / "d_2.mcap").read_bytes())
    (split / "d_2.mcap.zstd").write_bytes(packed[: len(packed) // 2])
    frames, source = read(split)
    assert (len(frames), source.losses) == (12, [])
