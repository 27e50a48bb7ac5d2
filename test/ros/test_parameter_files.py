from pathlib import Path

import pytest
import yaml

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.ros.parameter_files import read_parameters
from uw_enhance_ros.settings import DECLARED

TWO = """/left/uw_enhance: {ros__parameters: {strength: 0}}
right: {uw_enhance: {ros__parameters: {strength: 1}}}"""


def read(tmp_path, text, namespace="", encoding="utf-8"):
    (tmp_path / "p.yaml").write_bytes(text.encode(encoding))
    return read_parameters(tmp_path / "p.yaml", namespace)


@pytest.mark.parametrize("heading", ["uw_enhance", "/uw_enhance", "/**", "/other/uw_enhance"])
@pytest.mark.parametrize("namespace", ["", "rov", "/rov/front"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_windows_file_works_in_any_namespace(tmp_path, heading, namespace, encoding):
    text = f"{heading}:\r\n  ros__parameters:\r\n    strength: 1\r\n"
    text += "    ignore_regions: [0, 0, 0.5, 1]\r\n"
    assert read(tmp_path, text, namespace, encoding) == {
        "strength": 1.0,
        "ignore_regions": "0,0,0.5,1",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_accents_survive(tmp_path, encoding):
    text = "# Bjørn's dive\r\nweights: /data/plongée\r\n"
    assert read(tmp_path, text, encoding=encoding) == {"weights": "/data/plongée"}
    with pytest.raises(SettingError, match="save it as UTF-8"):
        read(tmp_path, text, encoding="cp1252")


def test_a_file_of_release_0_1_0_keeps_every_value():
    path = Path(__file__).parents[1] / "stored" / "parameters_0.1.0.yaml"
    written = yaml.safe_load(path.read_bytes())["/**/uw_enhance"]["ros__parameters"]
    assert read_parameters(path, "rov") == written
    assert written.keys() <= DECLARED.keys()


def test_each_camera_gets_its_own_section_over_the_shared_one(tmp_path):
    text = TWO + "\n/**: {ros__parameters: {strength: 0.5, contrast: 0}}"
    assert read(tmp_path, text, "left") == {"strength": 0, "contrast": 0}
    assert read(tmp_path, text, "right") == {"strength": 1, "contrast": 0}


def test_a_misspelt_setting_reaches_the_node_which_reports_it(tmp_path):
    assert read(tmp_path, "model: ulap\nstrenght: 0.5") == {"model": "ulap", "strenght": 0.5}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TWO, "no section for /uw_enhance"),
        ("uw_enhance:\n  ros_parameters:\n    strength: 1", "not inside ros__parameters"),
        ("uw_enhance:\n\tros__parameters:", "cannot read"),
        ("strength: 7", "from 0 to 1"),
    ],
)
def test_a_file_that_would_be_ignored_is_refused(tmp_path, text, said):
    with pytest.raises(SettingError, match=said):
        read(tmp_path, text)
