import numpy as np
from support import scene

from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.tools.demo.round_trip import through_node


def test_every_frame_comes_back_from_a_node_slower_than_the_footage(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # as on a first run
    frames = [Frame("", n, n * 1000, 0, np.roll(scene(), n, axis=1)) for n in range(40)]
    replies = through_node(frames, {"strength": 0.0})
    assert np.array_equal([reply.image for reply in replies], [frame.picture for frame in frames])
