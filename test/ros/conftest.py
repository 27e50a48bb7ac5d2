import pytest
from rig import Rig

from uw_enhance_ros.ros.running import ros_context


@pytest.fixture(scope="module")
def ros():
    with ros_context():
        yield


@pytest.fixture(scope="module")
def shared(ros, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("node")) as rig:
        yield rig


@pytest.fixture
def rig(shared):
    """The module's running node, put back to its defaults after each test."""
    yield shared
    shared.reset()
