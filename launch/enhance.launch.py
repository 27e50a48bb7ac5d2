"""Start the enhancement node and, with `source:=`, a player for a recording."""

import shutil
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from uw_enhance_ros.ros.environment import EXIT_BAD_SETUP, profile_environment
from uw_enhance_ros.ros.parameter_files import NODE, checked, read_parameters
from uw_enhance_ros.settings import DECLARED

PACKAGE = "uw_enhance_ros"
SETTINGS = ("image_transport", "model", "device", "weights")
ARGUMENTS = {
    "image_topic": ("/camera/image_raw", "the camera's image topic"),
    "namespace": ("", "the node's namespace, one for each camera"),
    "params_file": ("", "a YAML file of settings, like config/enhance.yaml"),
    "source": ("", "a bag, video, image folder or stream to play on image_topic"),
    # Empty by default, so that they override the parameter file only when given.
    **{n: ("", f"{DECLARED[n].description}: {DECLARED[n].kind.valid}") for n in SETTINGS},
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_processes)])


def _processes(context: LaunchContext) -> list[ExecuteProcess]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    namespace, topic = given["namespace"], given["image_topic"]
    values = {}
    if given["params_file"]:
        values = read_parameters(Path(given["params_file"]).expanduser(), namespace)
    values |= checked({name: given[name] for name in SETTINGS if given[name]})
    common = {"additional_env": profile_environment(), "output": "screen"}
    processes = [
        Node(
            executable=_executable("enhance_node"),
            name=NODE,
            namespace=namespace or None,
            parameters=[{name: _literal(value) for name, value in values.items()}]
            if values
            else [],
            remappings=[("image", topic)],
            respawn=True,
            respawn_delay=0.5,
            on_exit=_stop_on(EXIT_BAD_SETUP),
            **common,
        )
    ]
    if given["source"]:
        if not topic.startswith("/"):
            topic = str(Path("/", namespace, topic))
        transport = values.get("image_transport", DECLARED["image_transport"].default)
        command = [_executable("uw-enhance"), "play", "--wait", f"--image-topic={topic}"]
        command += [f"--image-transport={transport}", "--", given["source"]]
        processes.append(ExecuteProcess(cmd=command, name="play", on_exit=_stop_on(1), **common))
    return processes


def _stop_on(status: int) -> Any:
    return lambda event, _: [Shutdown()] if event.returncode == status else None


def _literal(value: Any) -> Any:
    """Keep launch from reading a string as YAML."""
    if isinstance(value, str):
        return ParameterValue([TextSubstitution(text=value)], value_type=str)
    return value


def _executable(name: str) -> str:
    """colcon installs scripts in lib/<package>, and pip in bin."""
    prefix = get_package_prefix(PACKAGE)
    return shutil.which(name, path=f"{prefix}/lib/{PACKAGE}:{prefix}/bin") or name
