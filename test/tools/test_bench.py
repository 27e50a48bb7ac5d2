import pytest

from uw_enhance_ros.tools.bench.trial import Readings, Trial

MS = 10**6


def test_the_figures_of_a_known_run():
    delays = {0: 10, 100: 20, 200: 60, 500: 30}
    images = {sent * MS: (sent + delay) * MS for sent, delay in delays.items()}
    arrivals = {"image": images, "quality": {0: 15 * MS, 300 * MS: 315 * MS}}
    readings = Readings(0.5, {n * 100 * MS for n in range(8)}, arrivals, [], 0, busy=0.02)
    assert (readings.rate("image"), readings.full_sets()) == (8, 12.5)
    assert (readings.latency("image"), readings.latency("image", 100)) == (25, 60)
    assert (readings.mean_latency("image"), readings.cost()) == (30, 5)
    assert readings.longest_gap("image") == 270


@pytest.mark.parametrize("settings", [{}, None], ids=["the node", "pass-through"])
def test_a_trial_counts_only_what_came_back(settings):
    encoding = "bgr8" if settings is None else "yuyv"
    readings = Trial(settings, (320, 240), encoding, rate=10, topics=("image", "quality")).run(2)
    assert 0 < readings.rate("image") <= 10 + 2 / readings.seconds
    assert readings.latency("image", 0) > 0
    assert readings.full_sets() > 0
