import hashlib
import os
import time

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from uw_enhance_ros.media import hashing

CONTENT = np.random.default_rng(0).bytes(400_000)
PLACES = st.integers(0, len(CONTENT) + 10)


@given(reads=st.lists(st.tuples(PLACES, st.just(-1) | PLACES), max_size=8))
def test_any_order_of_reading_gives_the_files_hash(tmp_path, monkeypatch, reads):
    monkeypatch.setattr(hashing, "LONGEST_SKIP", 50_000)
    (tmp_path / "file").write_bytes(CONTENT)
    content = hashing.ContentHash(tmp_path / "file")
    with content.open() as file:
        for offset, size in reads:
            file.seek(offset)
            assert file.read(size) == (CONTENT[offset:] if size < 0 else CONTENT[offset:][:size])
    assert content.hexdigest() == hashlib.sha256(CONTENT).hexdigest()


def test_a_file_with_its_index_at_the_end_is_not_read_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "LONGEST_SKIP", 50_000)
    monkeypatch.delattr(os, "pread")
    (tmp_path / "file").write_bytes(CONTENT)
    content = hashing.ContentHash(tmp_path / "file")
    with content.open() as file:
        file.seek(-100, os.SEEK_END)
        file.read()
        file.seek(0)
        while file.read(3000):
            pass
    assert content.hexdigest() == hashlib.sha256(CONTENT).hexdigest()


def test_a_file_is_hashed_as_it_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "FOLLOWING_SECONDS", 0.001)
    with (tmp_path / "a").open("wb", 0) as file, hashing.followed(tmp_path / "a") as content:
        for number in range(30):
            file.write(bytes([number]) * 1000 * number)
            time.sleep(0.001)
        assert content.hexdigest() == hashlib.sha256((tmp_path / "a").read_bytes()).hexdigest()
