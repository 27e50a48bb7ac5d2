import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from uw_enhance_ros.ros.environment import isolate, profile_environment

isolate()
os.environ.update(profile_environment(), ROS_PYTHON_CHECK_FIELDS="1")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("UW_ENHANCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("UW_ENHANCE_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture
def cli(capsys):
    """Runs uw-enhance in this process; gives its status, output and errors."""
    from uw_enhance_ros.cli.main import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
