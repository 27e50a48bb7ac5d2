from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uw_enhance_ros import SHARE
from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.ros.parameter_files import default_file, read_parameters
from uw_enhance_ros.settings import DECLARED, NodeSettings, Settings, as_parameter


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("strength", 1, 1.0),
        ("strength", "0.5", 0.5),
        ("model", "DLRNet", "dlrnet"),
        ("model", "uw-aae", "uw_aae"),
        ("device", "CUDA:1", "cuda:1"),
        ("bit_depth", "Auto", 0),
        ("bit_depth", "12", 12),
        ("jpeg_quality", 80.0, 80),
        ("ignore_regions", "0,0,400,60; .5 .5 .1 .1", ((0, 0, 400, 60), (0.5, 0.5, 0.1, 0.1))),
        ("ignore_regions", [[1, 2, 3, 4]], ((1, 2, 3, 4),)),
        ("ignore_regions", [1, 2, 3, 4], ((1, 2, 3, 4),)),
    ],
)
def test_values_are_taken_as_people_type_them(name, typed, value):
    assert DECLARED[name].parse(typed) == value


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"strength": 1.5}, "from 0 to 1"),
        ({"strength": float("nan")}, "from 0 to 1"),
        ({"smoothing": False}, "from 0 to 60"),
        ({"model": "ucolor"}, "rovnet, dlrnet, uw_aae"),
        ({"ignore_regions": [1, 2, 3]}, "x,y,width,height"),
        ({"strenght": 1}, "did you mean 'strength'"),
    ],
)
def test_a_refusal_gives_the_valid_values(changes, said):
    with pytest.raises(SettingError, match=said):
        Settings().changed(changes)


@given(
    st.sampled_from(sorted(DECLARED)),
    st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists),
)
def test_any_value_is_refused_or_survives_a_round_trip(name, value):
    try:
        parsed = DECLARED[name].parse(value)
    except SettingError as error:
        assert name in str(error)
    else:
        assert DECLARED[name].parse(as_parameter(parsed)) == parsed


def test_the_shipped_file_lists_every_setting_at_its_default():
    defaults = asdict(Settings()) | asdict(NodeSettings())
    expected = {name: as_parameter(value) for name, value in defaults.items()}
    assert read_parameters(SHARE / "config" / "enhance.yaml", "rov") == expected


def test_the_shipped_file_is_in_step_with_the_declarations():
    shipped = (SHARE / "config" / "enhance.yaml").read_text("utf-8")
    assert shipped == default_file(), "run python scripts/write_config.py"


def test_the_tether_file_holds_only_settings():
    values = read_parameters(SHARE / "config" / "tether.yaml", "")
    assert values["image_transport"] == "compressed"
    assert values.keys() <= DECLARED.keys()
