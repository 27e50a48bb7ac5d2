"""The DDS profiles, on whichever Fast DDS is installed. CI runs this on Kilted's as well."""

import numpy as np
import pytest
from rig import Rig
from support import scene

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.ros.environment import PROFILE, PROFILE_VARIABLES
from uw_enhance_ros.tools import doctor

TETHER = PROFILE.with_name("fastdds_tether.xml")


@pytest.fixture
def use(monkeypatch):
    def use(profile):
        for name in PROFILE_VARIABLES:
            monkeypatch.setenv(name, str(profile))

    return use


@pytest.mark.parametrize("profile", [PROFILE, TETHER], ids=lambda path: path.stem)
def test_a_shipped_profile_loads_carries_frames_and_passes_doctor(ros, use, profile, tmp_path):
    use(profile)
    assert doctor.dds_profile().startswith(str(profile))
    with Rig(tmp_path, {"strength": 0.0}) as rig:
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())
    assert "XMLPARSER" not in rig.log.read_text()


def test_doctor_names_the_element_for_which_fast_dds_rejects_a_profile(use, tmp_path):
    (tmp_path / "mine.xml").write_text(PROFILE.read_text().replace("<rtps>", "<rtps><fathom/>"))
    use(tmp_path / "mine.xml")
    with pytest.raises(EnhanceError, match=r"rejects the whole .*fathom"):
        doctor.dds_profile()


def test_doctor_names_only_the_socket_limit_that_is_too_low(use, tmp_path, monkeypatch):
    (tmp_path / "rmem_max").write_text("212992\n")
    (tmp_path / "wmem_max").write_text("4194304\n")
    monkeypatch.setattr(doctor, "SOCKET_LIMITS", tmp_path)
    use(TETHER)
    assert doctor.dds_profile().endswith("sudo sysctl net.core.rmem_max=4194304")


def test_doctor_accepts_a_profile_named_through_a_link(use, tmp_path):
    (tmp_path / "link.xml").symlink_to(PROFILE)  # as colcon's --symlink-install leaves it
    use(tmp_path / "link.xml")
    assert "with a segment of 64 MB" in doctor.dds_profile()


def test_doctor_names_the_variable_that_jazzy_reads(use, monkeypatch):
    use(TETHER)
    monkeypatch.delenv("FASTRTPS_DEFAULT_PROFILES_FILE")
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    with pytest.raises(EnhanceError, match=r"export .?FASTRTPS_DEFAULT_PROFILES_FILE=.*tether"):
        doctor.dds_profile()
