import av
import cv2
import numpy as np
import pytest
from PIL import Image
from support import difference, flyover, read_video, scene, write_video

from uw_enhance_ros import Enhancer
from uw_enhance_ros.offline.ownership import note_in


def audio(path):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_every_frame_keeps_its_time_and_the_audio_is_copied(tmp_path, cli, suffix):
    times = [0, 30, 70, 80, 200, 230, 260, 500, 510, 540, 600, 900]
    source = write_video(tmp_path / "dive 12:00.mp4", times=times, audio=True)
    for name in ("out", "again"):
        assert cli("process", source, "-o", tmp_path / f"{name}{suffix}")[0] == 0
    output = tmp_path / f"out{suffix}"
    written = [time for time, _ in read_video(output)]
    assert np.subtract(written, written[0]) * 1000 == pytest.approx(times)
    assert audio(output) == audio(source)
    assert note_in(output)["source"] == "dive 12:00.mp4"
    assert output.read_bytes() == (tmp_path / f"again{suffix}").read_bytes()


def test_colours_survive_the_video_round_trip(tmp_path, cli):
    red = [np.full((64, 64, 3), (30, 60, 200), np.uint8)] * 3
    cli(
        "process",
        write_video(tmp_path / "in.mp4", red),
        "-o",
        tmp_path / "out.mp4",
        "--strength",
        0,
    )
    assert difference(read_video(tmp_path / "out.mp4")[0][1], red[0]).max() <= 5


def test_rotation_is_applied_and_side_by_side_doubles_the_width(tmp_path, cli):
    cli(
        "process",
        write_video(tmp_path / "in.mp4", rotation=90),
        "-o",
        tmp_path / "out.mp4",
        "--side-by-side",
    )
    picture = read_video(tmp_path / "out.mp4")[0][1]
    assert picture.shape == (192, 256, 3)
    assert difference(picture[:, :128], np.rot90(scene())).mean() < 4


def test_a_folder_plays_in_numeric_order_at_any_size(tmp_path, cli):
    (tmp_path / "in").mkdir()
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"in/{number}.png"), np.full((33, 47, 3), 20 * number, np.uint8))
    cli("process", tmp_path / "in", "-o", tmp_path / "out.mp4", "--strength", 0, "--fps", 5)
    times, pictures = zip(*read_video(tmp_path / "out.mp4"), strict=True)
    assert times == pytest.approx((0, 0.2, 0.4))
    assert [picture.mean() for picture in pictures] == pytest.approx([20, 40, 200], abs=2)


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tif", ".webp"])
def test_a_photograph_is_turned_upright_and_keeps_its_time_and_position(tmp_path, cli, suffix):
    exif = Image.Exif()
    exif[0x0112], exif[0x8769], exif[0x8825] = 6, {0x9003: "2026:03:04 05:06:07"}, {1: "N"}
    Image.fromarray(scene()[..., ::-1]).save(tmp_path / "épave 1.JPG", "JPEG", exif=exif)
    assert cli("process", tmp_path / "épave 1.JPG", "-o", tmp_path / f"out{suffix}")[0] == 0
    with Image.open(tmp_path / f"out{suffix}") as image:
        kept = image.getexif()
        assert (image.size, kept.get(0x0112, 1)) == ((128, 192), 1)
        assert (kept.get_ifd(0x8769)[0x9003], kept.get_ifd(0x8825)[1]) == (
            "2026:03:04 05:06:07",
            "N",
        )
    assert note_in(tmp_path / f"out{suffix}")["source"] == "épave 1.JPG"


def test_a_folder_of_mixed_pictures_is_enhanced_as_stills(tmp_path, cli):
    source = tmp_path / "in"
    source.mkdir()
    first, second, third = flyover(3)
    alpha = np.tile(np.arange(192, dtype=np.uint8), (128, 1))
    cv2.imwrite(str(source / "deep.tiff"), first.astype(np.uint16) * 257)
    cv2.imwrite(str(source / "masked.png"), np.dstack([second, alpha]))
    cv2.imwrite(str(source / "old.bmp"), third)
    (source / "Thumbs.db").write_bytes(b"x")
    (source / "._deep.tiff").write_bytes(b"x")
    assert cli("process", source, "-o", tmp_path / "out")[0] == 0
    *pictures, manifest = sorted((tmp_path / "out").iterdir())
    assert manifest.name == "uw-enhance.manifest.json"
    written = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in pictures]
    assert np.array_equal(
        [picture[..., :3] for picture in written], [Enhancer()(p).image for p in flyover(3)]
    )
    assert np.array_equal(written[1][..., 3], alpha)
