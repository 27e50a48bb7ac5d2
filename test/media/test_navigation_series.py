import pytest
from hypothesis import given
from hypothesis import strategies as st

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.media.navigation.columns import Column, cell
from uw_enhance_ros.media.navigation.series import Series


def series(samples, name="depth_m", read=None):
    made = Series(read or (lambda value: {name: value}))
    for seconds, value in samples:
        made.add(round(seconds * 1e9), value)
    return made


@pytest.mark.parametrize(
    ("times", "is_known"),
    [
        ([9, 11], True),
        ([8.8, 8.9, 9, 12, 12.1], False),
        ([3, 8, 13, 18], True),
        ([8, 13], False),
        ([-15, -5, 5, 15, 25], False),
        ([9, 9.9], False),
        ([10.1, 11], False),
    ],
)
def test_only_a_short_wait_or_the_sources_own_pace_is_bridged(times, is_known):
    assert series((t, t) for t in times).at(10**10) == ({"depth_m": 10} if is_known else {})


@given(st.floats(0, 359.99), st.floats(-179, 179), st.floats(0, 1))
def test_a_heading_turns_the_short_way(start, turn, share):
    samples = [(0, start), (1, (start + turn) % 360)]
    heading = series(samples, "heading_deg").at(round(share * 1e9))["heading_deg"]
    assert abs((heading - start - share * turn + 180) % 360 - 180) < 1e-6
    assert 0 <= float(cell("heading_deg", heading)) < 360


@given(st.permutations(range(6)), st.floats(0, 5))
def test_the_order_of_arrival_does_not_matter(times, moment):
    found = series((t, 2.0 * t) for t in times).at(round(moment * 1e9))
    assert found == {"depth_m": pytest.approx(2 * moment, abs=1e-6)}


def test_of_a_fast_source_only_the_samples_beside_a_frame_are_read():
    read = []
    fast = series(((n / 300, n) for n in range(3000)), read=lambda n: read.append(n) or {"n": n})
    assert [fast.at(n * 10**8 + 10**6)["n"] for n in range(99)][50] == pytest.approx(1500.3)
    assert len(read) == 2 * 99


def test_a_cell_has_no_negative_zero_and_no_360():
    assert [cell("depth_m", -1e-9), cell("heading_deg", 359.99999)] == ["0.000", "0.000"]


@pytest.mark.parametrize("text", ["kp", "kp=/a", "=/a:b", "=1+1=/a:b", "k p=/a:b", "kp=/a:b*x"])
def test_a_malformed_column_is_told_its_form(text):
    with pytest.raises(SettingError, match="NAME=TOPIC:FIELD"):
        Column.parse(text)
