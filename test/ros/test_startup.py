import pytest

from uw_enhance_ros.ros.startup import missing_module


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (ImportError("Numba needs NumPy 1.22"), "cannot import a library: Numba needs NumPy 1.22"),
        (ModuleNotFoundError(name="yaml"), "-m pip install pyyaml"),
        (ModuleNotFoundError(name="rclpy.node"), "source ROS 2's setup.bash"),
        (ModuleNotFoundError(name="rclpy._rclpy_pybind11"), "the Python that your ROS was built"),
    ],
)
def test_a_failed_import_names_its_cause_or_its_fix(error, said):
    assert said in missing_module(error)
