"""Descriptions as people type them, and files that are broken or reach outside their folder."""

import hashlib
import os
import shutil

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx_files import export

from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.onnx import files
from uw_enhance_ros.models.onnx.description import KEYS, read_description
from uw_enhance_ros.models.onnx.server import Server

SIGNED = {"range": (-1, 1)}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((f"range: {text}", SIGNED) for text in ("[-1, 1]", "-1..1", "−1 to +1", "(-1.0,1.)")),
        *(
            (f"range: {text}", {"range": (0, 255)})
            for text in ("0-255", "0..255", "255", "0 – 255")
        ),
        ("\ufeff# Bjørn's\r\nRange:\r\n  - -1\r\n  - 1\r\n", SIGNED),
        ("range: [-1, 1]".encode("utf-16"), SIGNED),
        ("mean: .5\ndeviation: 5e-1", {"mean": (0.5,) * 3, "std": (0.5,) * 3}),
        ("mean: [.1, .2, -.3]", {"mean": (0.1, 0.2, -0.3)}),
        ("BGR: yes", {"channels": "bgr"}),
        ("bgr: false", {"channels": "rgb"}),
        ("channel-order: BGR", {"channels": "bgr"}),
        *(
            (f"size: {text}", {"size": (320, 240)})
            for text in ("320x240", "320 × 240", "[320,240]")
        ),
        ("working size: 128", {"size": (128, 128)}),
        (
            "input: {range: [-1, 1]}\noutput: {name: 12, bgr: true}",
            {"input_range": (-1, 1), "output": "12", "output_channels": "bgr"},
        ),
        *((empty, {}) for empty in ("", "# nothing yet", "---\n", "transmission:")),
    ],
)
def test_a_description_is_taken_as_people_type_it(typed, meant):
    assert (
        read_description("a.yaml", typed if isinstance(typed, bytes) else typed.encode()) == meant
    )


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (b"rnage: [0, 1]", "did you mean 'range'"),
        (b"range:[-1,1]", "with the space"),
        (b"range: [1, 0]", "black and white"),
        (b"range: [0, 1]\nrange: [-1, 1]", "range twice"),
        (b"std: [1, 0, 1]", "over 0"),
        (b"mean: [1, 2]", "one number or three"),
        (b"bgr: maybe", "rgb or bgr"),
        (b"size: 100000", "to 4096"),
        (b"input:\n\trange: 255", "not valid YAML.*line 2"),
        (b"# Bj\xf8rn", "UTF-8"),
        (b"range: !!python/object/apply:os.getcwd []", "black and white"),
        (b"#" * 200_000, "limit of 100 kB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_description_is_refused_with_its_name(typed, said):
    with pytest.raises(WeightsError, match=said) as refusal:
        read_description("a.yaml", typed)
    assert "a.yaml" in str(refusal.value)


@given(st.sampled_from(sorted(KEYS)), st.text("0123456789-.,xe[]{}:&* \n") | st.text())
def test_any_description_is_read_or_refused(key, text):
    try:
        assert read_description("a.yaml", f"{key}: {text}".encode()).keys() <= KEYS.keys()
    except WeightsError as error:
        assert "a.yaml" in str(error)


@pytest.fixture
def split(tmp_path):
    """A network with its weights in net.data."""
    (tmp_path / "model").mkdir()
    path = export(tmp_path / "model" / "net.onnx")
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="net.data")
    return path


def load(path):
    return Server().load(path, None)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def edited(path, change):
    model = onnx.load(path, load_external_data=False)
    change(model.graph)
    path.write_bytes(model.SerializeToString())


@pytest.mark.parametrize("name", ["net.yaml", "net.YML", "net.onnx.yaml"])
def test_each_file_is_hashed(split, name):
    split.with_name(name).write_text("channels: rgb")
    found = load(split)
    assert found.sha256 == sha256(split)
    assert found.companions == {n: sha256(split.with_name(n)) for n in (name, "net.data")}


def test_a_link_to_the_network_finds_what_is_beside_it(split, tmp_path):
    split.with_suffix(".yaml").write_text("channels: rgb")
    (tmp_path / "current.onnx").symlink_to(split)
    assert load(tmp_path / "current.onnx").companions == load(split).companions


@pytest.mark.parametrize("nested", [False, True], ids=["initializer", "in a branch"])
@pytest.mark.parametrize("location", ["../net.data", "absolute", "link", "linked/net.data"])
def test_data_outside_the_folder_is_refused(split, tmp_path, location, nested):
    outside = shutil.copy(split.with_name("net.data"), tmp_path)
    split.with_name("link").symlink_to(outside)
    split.with_name("linked").symlink_to(tmp_path)

    def point_away(graph):
        tensor = graph.initializer[0]
        if nested:
            branch = graph.node.add(op_type="If").attribute.add(name="then_branch").g
            tensor = branch.node.add(op_type="Constant").attribute.add(name="value").t
            tensor.CopyFrom(graph.initializer[0])
        tensor.external_data[0].value = outside if location == "absolute" else location

    edited(split, point_away)
    with pytest.raises(WeightsError, match="leads outside its folder"):
        load(split)


def test_a_description_outside_the_folder_is_refused(split, tmp_path):
    (tmp_path / "other.yaml").write_text("channels: rgb")
    split.with_suffix(".yaml").symlink_to(tmp_path / "other.yaml")
    with pytest.raises(WeightsError, match="leads outside its folder"):
        load(split)


def as_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda p: p.with_name("net.data").unlink(), "needs net.data beside it"),
        (lambda p: os.truncate(p.with_name("net.data"), 99), "net.data is cut short"),
        (lambda p: as_pipe(p.with_name("net.data")), "not a file"),
        (lambda p: os.truncate(p, 99), "cut short"),
        (lambda p: p.write_bytes(b""), "not ONNX"),
        (lambda p: p.write_bytes(b"PK\x03\x04 a torch checkpoint"), "not ONNX"),
        (lambda p: p.write_bytes(files.LFS_POINTER), "git lfs pull"),
        (lambda p: os.truncate(p, 3 * 10**9), "limit of 2 GB"),
        (lambda p: [p.with_suffix(s).touch() for s in (".yml", ".yaml")], "keep one"),
        (lambda p: edited(p, lambda graph: graph.node.add(op_type="EPContext")), "which is code"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(split, damage, said):
    damage(split)
    with pytest.raises(WeightsError, match=said):
        load(split)
