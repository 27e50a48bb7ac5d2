"""`process --start`, `--end` and `--join`."""

from pathlib import Path

import av
import clips
import numpy as np
import pytest
from bag_files import number_of, read, write_blueos
from files import snapshot
from navigation_files import camera, mavros, subtitles, truth, write_mcap
from reports import rows
from support import EPOCH, STEP, read_bag, read_video

from uw_enhance_ros.offline.ownership import note_in


def numbers(path):
    return [(round(t * 30), clips.identify(shown, 100)) for t, shown in read_video(Path(path))]


def test_a_part_of_a_video_has_its_own_frames_sound_and_telemetry(inputs, process, cli):
    clips.write(Path("a.mp4"), sound="aac", b_frames=2)
    Path("a.ass").write_text(subtitles(*([f"Depth: {10 + t} m"] for t in range(4))))
    assert process("a.mp4 -o out.mp4 --start 1 --end 0:02.5 --strength 0 --report")[0] == 0
    assert numbers("out.mp4") == list(enumerate(range(30, 75)))
    with av.open("out.mp4") as container:
        sound = container.streams.audio[0]
        assert float(sound.duration * sound.time_base) == pytest.approx(1.5, abs=0.1)
    assert "0:00:00.00,0:00:01.00,Default,,0,0,0,,Depth: 11 m" in Path("out.ass").read_text()
    first = rows(Path("out.mp4.report.csv"))[0]
    assert (float(first["seconds"]), float(first["depth_m"])) == (1, 11)
    assert cli("verify", "out.mp4", "--source", "a.mp4")[0] == 0


def test_a_part_of_a_bag_has_its_own_messages(inputs, process):
    assert process("bag -o out --start 0.09 --end 0.19")[0] == 0
    topics = read_bag(Path("out"))
    for name in ("/camera/image_raw", "/uw_enhance/image", "/cmd_vel"):
        assert [(time - EPOCH) // STEP for time, *_ in topics[name]] == [3, 4, 5]


def test_a_part_of_h264_in_a_bag_can_still_be_played_raw(inputs, process):
    write_blueos(Path("a.mcap"), range(100))
    assert process("a.mcap -o out --start 1.5 --end 2")[0] == 0
    frames, part = read(Path("out"))
    assert ([*map(number_of, frames)][-15:], part.losses) == (list(range(45, 60)), [])
    assert len(read_bag(Path("out"))["/uw_enhance/image/compressed"]) == 15


def test_times_mean_what_a_report_shows(inputs, process):
    clips.write(Path("a.mp4"), numbers=range(9))
    assert process("a.mp4 -o out.mp4 --start 0.067 --end 0.167 --report")[0] == 0
    assert [row["seconds"] for row in rows(Path("out.mp4.report.csv"))] == [
        "0.067",
        "0.100",
        "0.133",
    ]
    assert note_in(Path("out.mp4"))["options"] == {"start": 0.067, "end": 0.167}


def test_a_part_has_its_position_from_its_first_frame_to_its_last(inputs, process):
    write_mcap(Path("a.mcap"), camera(np.arange(0, 6, 0.1)), mavros(range(7)))
    assert process("a.mcap -o out.mp4 --start 2.45 --end 3.45 --report")[0] == 0
    depths = [float(row["depth_m"]) for row in rows(Path("out.mp4.report.csv"))]
    assert depths == pytest.approx([truth(t / 10)["depth_m"] for t in range(25, 35)])


def test_another_part_is_not_taken_for_done(inputs, process):
    assert process("clip.mp4 bag -o out --end 0.2")[0] == 0
    assert "nothing new" in process("clip.mp4 bag -o out --end 0.2")[1]
    assert process("clip.mp4 bag -o out --end 0.3")[2].count("exists already") == 2


def test_the_files_of_a_take_become_one_video_in_their_own_order(inputs, process, cli):
    for name, first in (("take_2.mp4", 0), ("take_9.mp4", 30), ("take_10.mp4", 60)):
        clips.write(Path(name), numbers=range(first, first + 30), sound="aac")
    take = ["take_10.mp4", "take_2.mp4", "take_9.mp4"]
    assert process("--join -o out.mp4 --strength 0", *take)[0] == 0
    assert numbers("out.mp4") == list(enumerate(range(90)))
    assert process("--join -o part.mp4 --strength 0 --start 0.5 --end 2.5", *take)[0] == 0
    assert numbers("part.mp4") == list(enumerate(range(15, 75)))
    assert cli("verify", "out.mp4", "--source", *take)[0] == 0
    assert "lacks take_9.mp4" in cli("verify", "out.mp4", "--source", *take[:2])[2]


def test_the_files_of_a_split_bag_become_one_bag(inputs, process):
    write_mcap(Path("b.mcap"), camera([0, 0.1]))
    write_mcap(Path("a.mcap"), camera([0.2, 0.3]))
    assert process("a.mcap b.mcap --join -o out")[0] == 0
    times = [time for time, *_ in read_bag(Path("out"))["/uw_enhance/image/compressed"]]
    assert times == [EPOCH + n * 10**8 for n in range(4)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("clip.mp4 -o out.mp4 --start 9", "past its end, at 0.480 s"),
        ("bag -o out --start 9", "past its end"),
        ("clip.mp4 -o out.mp4 --start 0.3 --end 0.2", "later than --start"),
        ("clip.mp4 -o out.mp4 --start 0.01 --end 0.02", "no whole frame between"),
        ("clip.mp4 -o out.mp4 --start=-1", "from the first frame"),
        ("frames -o out --end 1", "need a video or a bag"),
        ("clip.mp4 bag --join -o out.mp4", "only videos can be joined to videos"),
        ("clip.mp4 link.mp4 -o out.mp4", "give --join"),
        ("clip.mp4 absent.mp4 --join -o out.mp4", "absent.mp4: no such file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(inputs, process, line, cause):
    before = snapshot(inputs)
    status, _, errors = process(line)
    assert (status in (1, 2), cause in errors, snapshot(inputs)) == (True, True, before)
