from uw_enhance_ros.tools.bench.trial import Trial


def test_a_trial_follows_frames_through_three_processes():
    readings = Trial(
        {}, size=(320, 240), encoding="yuyv", rate=10, topics=("image", "quality")
    ).run(2)
    assert readings.sent
    assert set(readings.arrivals["image"]) <= readings.sent
    assert readings.full_sets() > 0
    assert 0 < readings.latency("image") <= readings.latency("image", 99)
