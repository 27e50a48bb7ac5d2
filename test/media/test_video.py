from contextlib import closing

from support import write_video

from uw_enhance_ros.media.opening import open_recording


def test_a_video_can_be_read_again_for_a_loop(tmp_path):
    with closing(open_recording(write_video(tmp_path / "clip.mp4"))) as source:
        first, second = ([frame.time for frame in source.items([""])] for _ in range(2))
    assert (len(first), second, source.losses) == (12, first, [])
