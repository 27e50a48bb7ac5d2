from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports import quality

from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.offline.report import pictures
from uw_enhance_ros.offline.report.clock import clock, duration
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.offline.report.stretches import NO_VIDEO, Stretches, time_to_fly_again
from uw_enhance_ros.offline.report.summary import CameraSummary
from uw_enhance_ros.offline.report.thinning import Thinned

STEP = 0.04
PARTS = st.lists(
    st.tuples(
        st.integers(3, 70),
        st.sampled_from([None, None, "black", "blurred"]),
        st.sampled_from([0, 0, 2, 60]),
    ),
    min_size=1,
    max_size=12,
)


def follow(parts, most):
    """Each part is a count of frames, their cause, and the gap before them."""
    stretches, seconds, moments = Stretches(stills=False, most=most), 0.0, []
    for count, problem, gap in parts:
        seconds += gap * bool(moments)
        for _ in range(count):
            moments.append(Moment("", "", len(moments), 0, seconds, seconds, quality(problem)))
            seconds += STEP
    for earlier, later in pairwise(moments):
        stretches.expect(later.seconds - earlier.seconds)
    for moment in moments:
        stretches.add(moment)
    stretches.finish(0)
    return stretches, moments


@given(PARTS)
def test_every_second_is_usable_unusable_or_without_video(parts):
    stretches, moments = follow(parts, 100)
    usable = sum(STEP * count for count, problem, _ in parts if problem is None)
    length = moments[-1].seconds + STEP
    assert (stretches.total, stretches.usable) == pytest.approx((length, usable))
    gaps = [gap for _, _, gap in parts[1:] if gap]
    assert [end - start for start, end in stretches.gaps] == pytest.approx(gaps)
    assert sum(s.causes.get(NO_VIDEO, 0) for s in stretches.listed) == pytest.approx(sum(gaps))
    assert sum(sum(s.causes.values()) for s in stretches.listed) == pytest.approx(length - usable)
    assert all(b.start - a.end > 1.999 for a, b in pairwise(stretches.listed))


@given(PARTS)
def test_a_full_list_still_holds_every_bad_frame_and_the_same_time_to_fly_again(parts):
    (few, moments), (every, _) = follow(parts, 2), follow(parts, 100)
    assert len(few.listed) <= 2
    assert few.spans == every.spans
    assert time_to_fly_again(few.listed) == pytest.approx(time_to_fly_again(every.listed))
    for moment in moments:
        assert moment.quality.usable or any(s.start <= moment.place < s.end for s in few.listed)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=300))
def test_what_is_thinned_fits_its_room(sizes):
    kept = Thinned(1, 40)
    for place, size in enumerate(sizes):
        if place >= kept.due:
            kept.add(place, (place, size), size)
    places = [place for place, _ in kept.items]
    assert sum(size for _, size in kept.items) <= 40
    assert (places[0], len({b - a for a, b in pairwise(places)}) <= 1) == (0, True)


@pytest.mark.parametrize("limits", [pictures.THUMBNAIL, pictures.COMPARED])
def test_pure_noise_does_not_swell_a_picture(limits):
    noise = np.random.default_rng(0).integers(256, size=(960, 960, 3), dtype=np.uint8)
    assert limits[1] / 3 < len(pictures.jpeg(noise, Frame("", 0, 0, 0, noise), limits)) <= limits[1]


def test_a_share_is_rounded_down_and_is_100_only_if_all_is_usable():
    shares = 0, 3.9999 / 16, 0.259, 1 - 1 / 432_000, 1
    assert [CameraSummary("", s, 0, 0, []).percent for s in shares] == [0, 25, 25, 99, 100]


def test_times_round_into_the_next_minute_and_hour():
    assert [clock(59.96, False), clock(3599.6, True), clock(-0.01, False)] == [
        *("1:00.0", "1:00:00", "0:00.0")
    ]
    assert [*map(duration, (0.02, 59.96, 3599.6))] == ["0.1 s", "1 min 00 s", "1 h 00 min"]
