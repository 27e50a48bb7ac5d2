"""Pictures as cameras and editors really save them."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from support import difference, scene

XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description exif:GPSLatitude="56,0.6N" '
    'tiff:Orientation="{}" dc:creator="Bjørn"/></x:xmpmeta>'
)
SUFFIXES = [".jpg", ".png", ".tif", ".webp"]


def photo():
    return Image.fromarray(scene()[..., ::-1])


def test_a_photo_folder_that_holds_a_bag_is_pictures_and_names_it(inputs, process):
    Path("bag/bag.mcap").rename("frames/log.mcap")
    status, _, errors = process("frames -o out")
    assert (status, "log.mcap" in errors, len(list(Path("out").glob("*.png")))) == (3, True, 2)


def test_a_bag_folder_that_holds_pictures_is_a_bag_and_names_them(inputs, process):
    for picture in list(Path("frames").iterdir()):
        picture.rename(Path("bag", picture.name))
    status, said, _ = process("bag -o out")
    assert (status, "12 frames" in said, "1.png, 2.png" in said) == (0, True, True)


@pytest.mark.parametrize("name", ["pages.tif", "pages.png", "pages.webp"])
def test_further_pages_are_a_loss_on_every_run(inputs, process, name):
    others = [photo().rotate(angle) for angle in (10, 20)]
    photo().save(f"frames/{name}", save_all=True, append_images=others)
    for _ in range(2):
        status, _, errors = process("frames -o out --report")
        assert (status, f"{name} has 3 pages" in errors) == (3, True)
    assert f"{name} has 3 pages" in Path("out.report.html").read_text()


def test_a_bmp_does_not_take_the_name_of_the_png_beside_it(inputs, process):
    cv2.imwrite("frames/a.bmp", scene()[::-1])
    cv2.imwrite("frames/a.bmp.png", scene())
    assert process("frames -o out --strength 0")[0] == 0
    assert np.array_equal(cv2.imread("out/a.bmp.png"), scene())
    assert np.array_equal(cv2.imread("out/a.bmp.2.png"), scene()[::-1])
    assert "nothing new" in process("frames -o out --strength 0")[1]


@pytest.mark.parametrize(
    ("name", "white", "kind"),
    [("f.tif", 1, np.float32), ("a.tif", 4095, np.uint16), ("b.png", 1023, np.uint16)],
)
def test_deep_pictures_keep_their_brightness(inputs, process, name, white, kind):
    cv2.imwrite(name, (scene() / 255 * white).astype(kind), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    assert process(f"{name} -o out.tif --strength 0 --report")[0] == 0
    assert difference(cv2.imread("out.tif"), scene()).max() <= 1


def test_a_given_bit_depth_is_used(inputs, process):
    cv2.imwrite("dim.png", scene().astype(np.uint16) * 4)
    process("dim.png -o out.png --strength 0 --bit-depth 12")
    assert difference(cv2.imread("out.png"), scene() // 4).max() <= 1


def test_data_after_the_end_of_a_jpeg(inputs, process):
    photo().save("motion.jpg", quality=98)
    clean = cv2.imread("motion.jpg")
    with Path("motion.jpg").open("ab") as file:
        file.write(b"ftypmp42\xff\xda" + bytes(900))
    assert process("motion.jpg -o out.png --strength 0")[0] == 0
    assert np.array_equal(cv2.imread("out.png"), clean)


def test_a_still_may_be_wider_than_a_video(inputs, process):
    cv2.imwrite("wide.jpg", cv2.resize(scene(), (8256, 32)))
    assert process("wide.jpg -o out.jpg")[0] == 0
    assert cv2.imread("out.jpg").shape == (32, 8256, 3)
    assert "limit is 8192" in process("wide.jpg -o out.mp4")[2]
    cv2.imwrite("wider.png", np.zeros((1, 16385, 3), np.uint8))
    assert "limit is 16384" in process("wider.png -o out.png")[2]


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_alpha_is_kept_and_does_not_darken(inputs, process, suffix):
    image = photo()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    image.save(f"in{suffix}", lossless=True, exact=True)
    process(f"in{suffix} -o out{suffix} --strength 0")
    with Image.open(f"out{suffix}") as written:
        assert np.array_equal(written, image)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_accents_and_xmp_survive_each_format_in_and_out(inputs, process, suffix):
    exif = Image.Exif()
    exif[Base.Artist], exif[Base.Copyright] = "Bjørn".encode(), "© Sjø".encode("latin-1")
    exif[Base.Orientation] = 6
    photo().save("in.jpg", exif=exif, xmp=XMP.format(6).encode())
    assert process(f"in.jpg -o once{suffix}")[0] == process(f"once{suffix} -o twice.jpg")[0] == 0
    for name in (f"once{suffix}", "twice.jpg"):
        for kept in ("Bjørn\0".encode(), "© Sjø\0".encode("latin-1"), XMP.format(1).encode()):
            assert kept in Path(name).read_bytes()
        assert cv2.imread(name).shape == (192, 128, 3)


def test_broken_metadata_does_not_cost_the_picture(inputs, process):
    photo().save("in.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert process("in.jpg -o out.jpg")[0] == 0


@pytest.mark.parametrize(
    ("offset", "flag", "utc"),
    [
        ("   :  ", "", ""),
        ("   :  ", "--time-zone Europe/Oslo", "2026-07-04T10:00:00.000Z"),
        ("   :  ", "--time-zone UTC-3:30", "2026-07-04T15:30:00.000Z"),
        ("+01:00", "--time-zone +05:00", "2026-07-04T11:00:00.000Z"),
    ],
)
def test_exif_time_needs_a_zone_from_the_file_or_the_user(inputs, process, offset, flag, utc):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2026:07:04 12:00:00", Base.OffsetTimeOriginal: offset}
    photo().save("in.jpg", exif=exif)
    process(f"in.jpg -o out.jpg --report {flag}")
    [row] = csv.DictReader(Path("out.jpg.report.csv").read_text().splitlines())
    assert row["utc"] == utc


def test_an_unknown_time_zone_is_refused_with_examples(process):
    status, _, errors = process("in.jpg -o out.jpg --time-zone Oslo")
    assert (status, "Europe/Oslo" in errors) == (2, True)
