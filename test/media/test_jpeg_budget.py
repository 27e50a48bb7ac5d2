import pytest
from support import hazed, steel

from uw_enhance_ros.media.jpeg_budget import JpegBudget
from uw_enhance_ros.media.pixels import encode_jpeg


def test_quality_falls_to_fit_the_rate_and_returns_when_it_is_lifted():
    budget, picture = JpegBudget(), hazed(steel(), 1, noise=8)
    for _ in range(20):
        size = len(encode_jpeg(picture, budget.quality(90)))
        budget.spent(size, 1 / 30, megabits=2.5)
    assert 8 * 30 * size == pytest.approx(2.5e6, rel=0.05)
    budget.spent(size, 1 / 30, megabits=0)
    assert budget.quality(90) == 90
