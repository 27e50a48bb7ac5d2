"""What `process` keeps of a video: sound, telemetry, shape, tags and its note."""

import json
from contextlib import closing
from fractions import Fraction

import av
import clips
import cv2
import numpy as np
import pytest
from clips import FRAGMENTED, HEIGHT, INDEX_FIRST, RATE, WIDTH, damaged, picture, read, write
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.media.video import Video
from uw_enhance_ros.media.video_writer import VideoWriter, video_note

SUFFIXES = [".mp4", ".mov", ".mkv"]


def convert(path, output, note="{}"):
    """As `process` does, but with no model. Gives the source, for what it lost."""
    with (
        closing(Video(path)) as source,
        closing(VideoWriter(output, output.suffix, source=source)) as writer,
    ):
        for item in source.items([""]):
            writer.write(item, item.picture) if isinstance(item, Frame) else writer.copy(item)
        writer.finish(note)
    return source


def sound(path):
    """When it ends in seconds, how many it lasts, and its pitch."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    wave, rate = np.hstack([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate
    pitch = np.abs(np.fft.rfft(wave)).argmax() * rate / len(wave)
    return frames[-1].time + frames[-1].samples / rate, len(wave) / rate, pitch


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("name", "codec", "audio"),
    [
        ("dvr.wmv", "wmv2", "wmav2"),
        ("dvr.avi", "mpeg4", "pcm_alaw"),
        ("dvr.avi", "mpeg4", "adpcm_ms"),
        ("camcorder.ts", "libx264", "ac3"),
        ("stream.ts", "libx264", "aac"),
        ("browser.webm", "libvpx-vp9", "libopus"),
    ],
)
def test_any_sound_goes_into_any_container(tmp_path, name, codec, audio, suffix):
    path = write(tmp_path / name, codec, range(RATE), sound=audio)
    outputs = [tmp_path / f"{stem}{suffix}" for stem in ("out", "again")]
    assert [convert(path, output).losses for output in outputs] == [[], []]
    end, length, pitch = sound(outputs[0])
    assert (end, length, pitch / 440) == pytest.approx((1, 1, 1), abs=0.08)
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_sound_stays_in_step_after_a_clock_restarts(tmp_path, suffix):
    part = write(tmp_path / "part.ts", numbers=range(RATE), sound="aac").read_bytes()
    (tmp_path / "joined.ts").write_bytes(3 * part)
    output = tmp_path / f"out{suffix}"
    assert convert(tmp_path / "joined.ts", output).losses == []
    frames, _ = read(output)
    assert len(frames) == 3 * RATE
    assert np.diff([frame.time / 1e9 for frame in frames]).max() < 0.07
    assert sound(output)[:2] == pytest.approx([frames[-1].time / 1e9 + 1 / RATE] * 2, abs=0.05)


@pytest.fixture(scope="module")
def with_sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    kinds = {
        "a.ts": {"sound": "aac"},
        "b.ts": {"sound": "ac3"},
        "c.mkv": {"sound": "libopus"},
        "d.avi": {"sound": "adpcm_ms"},
        "e.wmv": {"sound": "wmav2", "codec": "wmv2"},
        "f.mp4": {"sound": "aac", "muxing": FRAGMENTED},
        "g.mp4": {"sound": "aac", "muxing": INDEX_FIRST},
    }
    return [write(folder / name, numbers=range(60), **options) for name, options in kinds.items()]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 6),
    st.sampled_from(["cut", "holed", "wiped"]),
    st.integers(400, 950),
    st.integers(100, 5000),
    st.sampled_from(SUFFIXES),
)
def test_a_damaged_file_with_sound_gives_a_whole_one(with_sound, kind, how, place, length, suffix):
    path = with_sound[kind]
    copy = damaged(path, how, path.stat().st_size * place // 1000, length)
    convert(copy, output := path.with_name(f"out{suffix}"))
    frames, written = read(output)
    assert (len(frames), written.losses) == (len(read(copy)[0]), [])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_note_is_the_comment_and_the_colours_are_tagged(tmp_path, suffix):
    note = json.dumps({"source": "Bjørn.mp4", "padding": "x" * 3000})
    convert(write(tmp_path / "in.mp4", numbers=range(3)), output := tmp_path / f"out{suffix}", note)
    assert video_note(output) == note
    assert read(output)[1].losses == []
    with av.open(str(output)) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 1)


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_an_mp4_plays_before_all_of_it_has_loaded(tmp_path, suffix):
    convert(write(tmp_path / "in.mp4", numbers=range(RATE)), output := tmp_path / f"out{suffix}")
    output.write_bytes(output.read_bytes()[:-100])
    assert len(read(output)[0]) > RATE / 2


def gopro(path, samples):
    """FFmpeg makes a `gpmd` track only from another, so this one starts as subtitles."""
    with av.open(str(path), "w") as writer:
        video = writer.add_stream("libx264", RATE, width=WIDTH, height=HEIGHT)
        video.metadata["timecode"] = "01:02:03:04"
        data = writer.add_mux_stream("mov_text")
        data.metadata["handler_name"] = "GoPro MET"
        for number, sample in enumerate(samples):
            packet = av.Packet(sample)
            packet.pts = packet.dts = number
            packet.stream, packet.time_base, packet.duration = data, Fraction(1, 2), 1
            writer.mux(packet)
        for each in (*map(clips.frame, range(RATE)), None):
            writer.mux(video.encode(each))
    path.write_bytes(path.read_bytes().replace(b"tx3g", b"gpmd").replace(b"sbtl", b"meta"))
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_a_gopros_telemetry_and_timecode_are_kept(tmp_path, suffix):
    samples = [b"DEVC first", b"DEVC second"]
    source = convert(gopro(tmp_path / "GX01.mp4", samples), output := tmp_path / f"out{suffix}")
    assert source.losses == []
    assert b"gpmd" in output.read_bytes()
    with av.open(str(output)) as container:
        assert container.streams.video[0].metadata["timecode"] == "01:02:03:04"
        kept = [(p.pts * p.time_base, bytes(p)) for p in container.demux(data=0) if p.size]
    assert kept == [(0, samples[0]), (0.5, samples[1])]


def test_telemetry_that_cannot_be_kept_is_reported(tmp_path):
    source = convert(gopro(tmp_path / "GX01.mp4", [b"DEVC"]), tmp_path / "out.mkv")
    assert source.losses == ["its data track (GoPro MET) was not copied; .mp4 can hold it"]


def test_subtitle_files_are_taken_as_they_were_saved(tmp_path):
    ass, srt = "\ufeff[Script Info]\r\nBjørn\r\n".encode(), "1\r\nDybde 12 m".encode("utf-16")
    (tmp_path / "dive [1].ass").write_bytes(ass)
    (tmp_path / "dive [1].SRT").write_bytes(srt)
    (tmp_path / "dive [2].ass").write_bytes(b"another dive's")
    _, source = read(write(tmp_path / "dive [1].mkv", numbers=range(2)))
    assert source.companions == {".ass": ass, ".srt": srt}


def still(path, image, aspect):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "10", "bf": "0"})
        stream.codec_context.height, stream.codec_context.width = image.shape[:2]
        stream.codec_context.sample_aspect_ratio = aspect
        for number in range(5):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path.read_bytes()


@pytest.mark.parametrize("aspect", [Fraction(1), Fraction(2)])
def test_a_change_of_size_keeps_the_pictures_shape(tmp_path, aspect):
    square = picture(0)[:, :HEIGHT]
    stored = cv2.resize(square, (int(2 * HEIGHT / aspect), 2 * HEIGHT))
    parts = (
        still(tmp_path / "a.ts", picture(0), Fraction(1)),
        still(tmp_path / "b.ts", stored, aspect),
    )
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert convert(tmp_path / "joined.ts", tmp_path / "out.mp4").losses == []
    frames, _ = read(tmp_path / "out.mp4")
    bar = (WIDTH - HEIGHT) // 2
    assert len(frames) == 10
    assert cv2.PSNR(frames[-1].picture, np.pad(square, ((0, 0), (bar, bar), (0, 0)))) > 31


def test_pixels_that_are_not_square_stay_so(tmp_path):
    still(tmp_path / "in.ts", picture(0), Fraction(4, 3))
    convert(tmp_path / "in.ts", tmp_path / "out.mp4")
    assert read(tmp_path / "out.mp4")[0][0].origin.pixel_aspect == Fraction(4, 3)


def test_a_bags_clock_that_is_set_back_does_not_collapse_the_rest(tmp_path):
    start = 1_750_000_000 * 10**9
    with closing(VideoWriter(output := tmp_path / "out.mkv", ".mkv")) as writer:
        for number, tick in enumerate([0, 1, 2, -900, -899, -898]):
            time = start + tick * 10**9 // RATE
            writer.write(Frame("", number, time, time, picture(number)), picture(number))
        writer.finish("")
    times = [(frame.time - start) * RATE / 1e9 for frame in read(output)[0]]
    assert times == pytest.approx(range(6), abs=0.05)
