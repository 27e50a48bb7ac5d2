from contextlib import closing

import pytest
from navigation_files import subtitles, views
from PIL import Image
from PIL.ExifTags import GPS, IFD
from support import write_video

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.navigation.columns import Column
from uw_enhance_ros.media.navigation.lookup import Lookup
from uw_enhance_ros.media.opening import open_recording

COCKPIT = subtitles(
    [r"Jan 02, 2026\N12:00:00 GMT+1", r"{\an1}Roll: 1.0 °\NHeading: -10.0 °", "", "Depth: 12.00 m"],
    [r"Jan 02, 2026\N12:00:01 GMT+1", r"{\an1}Roll: 1.0 °\NHeading: 10.0 °", "", "Depth: 13.00 m"],
)


def values_of(path, columns=()):
    with closing(open_recording(path)) as source:
        lookup = Lookup(source, [Column.parse(column) for column in columns])
        return [lookup.at(frame) for frame in source.frames(source.cameras)]


@pytest.fixture
def read(tmp_path):
    """The values half a second into a video with these subtitles."""
    video = write_video(tmp_path / "dive.mp4", views(3, 32), [0, 500, 1500])

    def run(content, columns=()):
        is_text = isinstance(content, str)
        video.with_suffix(".ass").write_bytes(content.encode() if is_text else content)
        _, half, past_the_last = values_of(video, columns)
        assert past_the_last == {}
        return half

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n  "])
def test_cockpit_however_it_was_saved(read, encoding, line_end):
    assert read(COCKPIT.replace("\n", line_end).encode(encoding)) == {
        "depth_m": 12.5,
        "heading_deg": 0,
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Depth: 100 ft", {"depth_m": 30.48}),
        ("Depth: 12,5\xa0m", {"depth_m": 12.5}),
        ("Depth: 1.250e+4 ft", {"depth_m": 3810}),
        ("Depth: −0.2 m", {"depth_m": -0.2}),
        ("Heading: -1.5707963268 rad", {"heading_deg": 270}),
        (r"Latitude: -33,5 °\NLongitude: 70.25 ° W", {"latitude": -33.5, "longitude": -70.25}),
        (r"Latitude: 0.000000 °\NLongitude: 0.000000 °", {}),
        (r"Latitude: undefined °\NLongitude: 3.0 °", {}),
        (r"GPS status: No fix\NLatitude: 56.0 °\NLongitude: 3.0 °", {}),
        (r"Latitude: 56.0 °\NDepth: NaN m\NHeading: Unknown\NRangefinder: 0.00 m", {}),
        ("Depth: 3 fathoms", {}),
    ],
)
def test_units_locales_and_what_is_not_known(read, line, expected):
    assert read(subtitles([line], [line])) == pytest.approx(expected)


@pytest.mark.parametrize(("label", "sign"), [("Depth", ""), ("Depth", "-"), ("Alt (Rel)", "-")])
def test_qgroundcontrol_in_columns_with_depth_of_either_sign(read, label, sign):
    def events(depth):
        return [
            rf"{{\an3\pos(295,1075)}}Voltage:\N:\N{label}:",
            rf"{{\pos(305,1075)}}15.1 v\N--.-- \N{sign}{depth} ft",
            r"{\an3\pos(950,1075)}Heading to Home:\NHeading:\NRangefinder:\NDive Time:",
            r"{\pos(960,1075)}12 deg\N350 deg\N10.00 ft\N00:01:02 ",
            *(r"{\an3\pos(1605,1075)}", r"{\pos(1615,1075)}", r"{\pos(10,35)}02.01.26"),
        ]

    expected = {"depth_m": 15.24, "heading_deg": 350, "altitude_m": 3.048}
    assert read(subtitles(events(40.0), events(60.0))) == pytest.approx(expected)


def test_any_label_becomes_a_column(read):
    text = subtitles(*([rf"KP: {kp} km\NMode: MANUAL\NTiefe: 10 ft"] for kp in (1, 2)))
    columns = ["kp=subtitles:KP", "mode=subtitles:mode", "depth_m=subtitles:Tiefe"]
    assert read(text, columns) == {"kp": 1.5, "mode": "MANUAL", "depth_m": pytest.approx(3.048)}
    assert read(subtitles(["KP: 1 km"], ["KP: N/A"]), columns[:1]) == {}
    with pytest.raises(MediaError, match="show kp, mode, tiefe"):
        read(text, ["kp=subtitles:PK"])


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", subtitles(["Look: an anode"])])
def test_other_subtitles_give_nothing(read, content):
    assert read(content) == {}


def test_a_photograph_has_its_own_position(tmp_path):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {
        **{GPS.GPSLatitude: (33, 30, 0), GPS.GPSLatitudeRef: "S", GPS.GPSImgDirection: 45},
        **{GPS.GPSLongitude: (151, 15, 36), GPS.GPSLongitudeRef: "E"},
    }
    Image.new("RGB", (8, 8)).save(tmp_path / "1.jpg", exif=exif)
    Image.new("RGB", (8, 8)).save(tmp_path / "2.jpg")
    expected = {"latitude": -33.5, "longitude": 151.26, "heading_deg": 45}
    assert values_of(tmp_path) == [pytest.approx(expected), {}]
