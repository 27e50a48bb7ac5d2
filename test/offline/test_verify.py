"""Manifests, and what `verify` says of an output and its source."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from files import STORED, snapshot
from hypothesis import given
from hypothesis import strategies as st
from support import flyover, write_video

from uw_enhance_ros import __version__
from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.offline.picture_output import FolderOutput
from uw_enhance_ros.offline.verifying import Verdict

KINDS = [
    ("clip.mp4", "out.mp4", "clip.mp4", "out.mp4"),
    ("bag", "out", "bag/bag.mcap", "out/out_0.mcap"),
    ("frames/1.png", "out.jpg", "frames/1.png", "out.jpg"),
    ("frames", "out", "frames/2.png", "out/2.png"),
]


@pytest.fixture
def verify(cli):
    return lambda output, *sources: cli("verify", output, "--source", *sources)


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def flip(path, share=0.5):
    content = bytearray(Path(path).read_bytes())
    content[int(share * (len(content) - 1))] ^= 1
    Path(path).write_bytes(content)


def test_a_manifest_has_both_hashes_the_release_the_weights_and_the_settings(inputs, cli):
    cli("process", inputs / "clip.mp4", "-o", inputs / "out.mp4", "--strength", 0.5)
    text = Path("out.mp4.manifest.json").read_text()
    [entry] = json.loads(text)["entries"]
    assert [entry["source_sha256"], entry["output_sha256"]] == [*map(sha256, KINDS[0][:2])]
    assert (entry["release"], entry["settings"]["strength"]) == (__version__, 0.5)
    assert (len(entry["weights_sha256"]), str(inputs) in text) == (64, False)


@pytest.mark.parametrize(("source", "output", "source_file", "output_file"), KINDS)
def test_one_changed_bit_is_found_and_named(
    inputs, process, verify, source, output, source_file, output_file
):
    process(f"{source} -o {output}")
    assert verify(output, source)[::2] == (0, "")
    for changed, other in ((source_file, output_file), (output_file, source_file)):
        flip(changed)
        status, _, errors = verify(output, source)
        assert (status, changed in errors, other in errors) == (
            1,
            True,
            other == Path(changed).name,
        )
        assert sha256(changed) in errors
        flip(changed)


def test_no_changed_bit_of_an_output_or_its_source_passes(inputs, process):
    process("clip.mp4 -o out.mp4 --report")

    @given(st.sampled_from(["clip.mp4", "out.mp4", "out.mp4.report.csv"]), st.floats(0, 1))
    def check(name, share):
        flip(name, share)
        differences = Verdict(Path("out.mp4"), [Path("clip.mp4")]).differences
        flip(name, share)
        assert [name in each for each in differences] == [True]

    check()


@pytest.mark.parametrize(("source", "output"), [kind[:2] for kind in KINDS])
def test_both_may_be_renamed_and_moved(inputs, process, verify, source, output):
    process(f"{source} -o sent/{output}")
    Path("sent").rename("received")
    renamed = Path("received", output).rename(f"received/final {output}")
    assert verify(renamed, Path(source).rename(f"raw {Path(source).name}"))[0] == 0


def test_another_dive_of_the_same_name_is_not_the_source(inputs, process, verify):
    process("clip.mp4 -o out.mp4")
    write_video(inputs / "clip.mp4", flyover()[::-1])
    assert "the source clip.mp4 differs" in verify("out.mp4", "clip.mp4")[2]
    assert verify("clip.mp4", "out.mp4")[0] == 1


@pytest.mark.parametrize(("source", "output", "source_file", "output_file"), KINDS[1::2])
def test_a_file_added_to_a_folder_or_taken_from_it(
    inputs, process, verify, source, output, source_file, output_file
):
    process(f"{source} -o {output}")
    extra = Path(shutil.copy(output_file, Path(output_file).with_stem("extra")))
    assert f"{extra} has been added" in verify(output, source)[2]
    extra.unlink()
    Path(output_file).unlink()
    assert f"{output_file} is missing" in verify(output, source)[2]


def test_a_report_need_not_be_there_but_must_be_unchanged(inputs, process, verify):
    process("clip.mp4 -o out.mp4 --report")
    assert verify("out.mp4.report.html", "clip.mp4")[0] == 0
    flip("out.mp4.report.html")
    assert "out.mp4.report.html has changed" in verify("out.mp4", "clip.mp4")[2]
    Path("out.mp4.report.html").unlink()
    status, shown, _ = verify("out.mp4", "clip.mp4")
    assert (status, "was not checked" in shown) == (0, True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('"strength": 1.0', '"strength": 0.0'),
        lambda text: text.replace(sha256("clip.mp4"), sha256("frames/1.png")),
        lambda text: text.replace(f'"output_sha256": "{sha256("out.mp4")}', '"output_sha256": "0'),
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": 2'),
    ],
)
def test_an_edited_or_damaged_manifest_proves_nothing(inputs, process, verify, edit):
    process("clip.mp4 -o out.mp4")
    manifest = Path("out.mp4.manifest.json")
    manifest.write_text(edit(manifest.read_text()))
    for source in ("clip.mp4", "frames/1.png"):
        status, _, errors = verify("out.mp4", source)
        assert (status, manifest.name in errors) == (1, True)


def test_a_manifest_with_any_value_replaced_gives_a_sentence(inputs, process):
    process("bag -o out")
    manifest = Path("out.manifest.json")
    whole = json.loads(manifest.read_text())
    [entry] = whole["entries"]
    values = None, 1, "", ".", "..", "a/b", "\0", [], [1], {}, {"": ""}, {"\0": ""}, {"a": 1}
    for key in ("files", "source_files", "source_sha256", "output_sha256", "settings", "model"):
        for value in values:
            manifest.write_text(json.dumps(whole | {"entries": [entry | {key: value}]}))
            try:
                assert Verdict(Path("out"), [Path("bag")]).differences
            except MediaError as error:
                assert error.path == manifest


def test_without_a_manifest_nothing_passes(inputs, process, verify):
    process("clip.mp4 -o out.mp4")
    Path("out.mp4.manifest.json").unlink()
    status, _, errors = verify("out.mp4", "clip.mp4")
    assert (status, "names this source" in errors) == (1, True)
    status, _, errors = verify(STORED / "outputs-0.1.0/clip.mp4", "clip.mp4")
    assert (status, "0.1.0" in errors) == (1, True)
    assert verify("absent.mp4", "clip.mp4")[0] == 1


def test_a_rerun_does_not_vouch_for_an_output_that_was_edited(inputs, process, verify):
    process("clip.mp4 frames -o out")
    for name in ("out/clip.mp4", "out/frames/1.png"):
        with Path(name).open("ab") as file:
            file.write(b"edited")
    shutil.copy("frames/1.png", "frames/3.png")
    process("clip.mp4 frames -o out --report")
    assert "clip.mp4 has changed" in verify("out/clip.mp4", "clip.mp4")[2]
    assert "1.png has changed" in verify("out/frames", "frames")[2]
    assert verify("out/frames/3.png", "frames/3.png")[0] == 0


def test_a_rerun_does_not_vouch_for_an_output_that_has_no_manifest(inputs, process, verify):
    process("clip.mp4 frames -o out")
    before = snapshot(inputs)
    for name in ("out/clip.mp4", "out/frames/1.png"):
        with Path(name).open("ab") as file:
            file.write(b"edited")
    for manifest in list(inputs.rglob("*.manifest.json")):
        manifest.unlink()
    status, shown, _ = process("clip.mp4 frames -o out")
    assert (status, shown.count("in no manifest")) == (0, 2)
    assert [verify(f"out/{name}", name)[0] for name in ("clip.mp4", "frames")] == [1, 1]
    assert process("clip.mp4 frames -o out --overwrite")[0] == 0
    assert snapshot(inputs) == before


def test_a_folder_that_was_interrupted_and_resumed_has_the_same_proof(inputs, process, monkeypatch):
    def interrupt(output):
        raise KeyboardInterrupt

    process("frames -o out")
    whole = snapshot(inputs)
    shutil.rmtree("out")
    with monkeypatch.context() as patch:
        patch.setattr(FolderOutput, "finish", interrupt)
        assert process("frames -o out")[0] == 130
    Path("out/2.png").unlink()
    assert (process("frames -o out")[:2], snapshot(inputs)) == ((0, "out: 1 frames\n"), whole)


def test_a_whole_campaign_is_checked_at_once(inputs, process, verify):
    process("clip.mp4 bag frames -o out --report")
    status, shown, _ = verify("out", "clip.mp4", "bag", "frames")
    assert (status, shown.count(" match ")) == (0, 3)
    assert "lacks bag.mcap" in verify("out", "clip.mp4", "frames")[2]
    Path("out/clip.mp4.manifest.json").unlink()
    assert "clip.mp4 is in no manifest" in verify("out", "bag", "frames")[2]


def test_the_proof_of_an_output_that_was_taken_away_is_kept(inputs, process, verify):
    process("clip.mp4 -o out.mp4")
    Path("out.mp4").rename("first.mp4")
    assert process("bag -o out.mp4")[0] == 0
    assert [verify("first.mp4", "clip.mp4")[0], verify("out.mp4", "bag")[0]] == [0, 0]


def test_a_file_of_the_users_is_not_replaced_by_a_manifest(inputs, process):
    Path("out.mp4.manifest.json").write_text('{"cargo": []}')
    before = snapshot(inputs)
    assert (process("clip.mp4 -o out.mp4 --overwrite")[0], snapshot(inputs)) == (1, before)
