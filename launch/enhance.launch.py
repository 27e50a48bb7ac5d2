"""Start the enhancement node and, with `source:=`, a player for a recording."""

import inspect
import shutil
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.logging import get_logger
from launch.substitutions import TextSubstitution
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from uw_enhance_ros.ros.environment import EXIT_BAD_SETUP, profile_environment
from uw_enhance_ros.ros.parameter_files import NODE, checked, read_parameters
from uw_enhance_ros.settings import DECLARED, Flag, Setting

PACKAGE = "uw_enhance_ros"
SETTINGS = ("image_transport", "model", "device", "weights")
PLAY_FAILURES = (1, 2)
"""The exit statuses of `play` for a source that cannot be played, and for a wrong argument."""
LOOP = Setting("loop", "false", Flag(), "whether to play the source again and again")
ARGUMENTS = {
    "image_topic": ("/camera/image_raw", "the camera's image topic"),
    "namespace": ("", "the node's namespace, one for each camera"),
    "params_file": ("", "a YAML file of settings, like config/enhance.yaml"),
    "source": ("", "a bag, video, image folder or stream to play on image_topic"),
    "rate": ("1", "the speed at which to play the source"),
    "loop": (LOOP.default, LOOP.description),
    # Empty by default, so that they override the parameter file only when given.
    **{n: ("", f"{DECLARED[n].description}: {DECLARED[n].kind.valid}") for n in SETTINGS},
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    # In a group, or our defaults would take the place of those of a file that includes this one.
    return LaunchDescription([GroupAction(arguments), OpaqueFunction(function=_processes)])


def _arguments(context: LaunchContext) -> dict[str, str]:
    """Those passed to this file, and the defaults for the rest.

    Launch keeps all files' arguments in one table, where `model` may well be a parent's URDF.
    """
    table = context.launch_configurations
    passed = set(table)
    if include := _include():
        names = (normalize_to_list_of_substitutions(name) for name, _ in include.launch_arguments)
        passed = {perform_substitutions(context, name) for name in names}
    if others := [name for name in ARGUMENTS if table.get(name) and name not in passed]:
        get_logger(PACKAGE).info(
            f"not using another launch file's {', '.join(others)}; "
            "only the arguments given in the include apply"
        )
    return {
        name: table[name] if name in passed else default for name, (default, _) in ARGUMENTS.items()
    }


def _include() -> IncludeLaunchDescription | None:
    """The action that is including this file; `ros2 launch` makes one from its command line.

    The context has no record of it, but launch visits actions recursively, so it is on the stack.
    """
    values = (value for call in inspect.stack(0) for value in call.frame.f_locals.values())
    return next((value for value in values if isinstance(value, IncludeLaunchDescription)), None)


def _processes(context: LaunchContext) -> list[ExecuteProcess]:
    given = _arguments(context)
    topic = given["image_topic"]
    # Inside the one that a parent has pushed, if any.
    namespace = Path(
        "/", context.launch_configurations.get("ros_namespace", ""), given["namespace"]
    )
    values = {}
    if given["params_file"]:
        values = read_parameters(Path(given["params_file"]).expanduser(), str(namespace))
    values |= checked({name: given[name] for name in SETTINGS if given[name]})
    common = {"additional_env": profile_environment(), "output": "screen"}
    processes = [
        Node(
            executable=_executable("enhance_node"),
            name=NODE,
            namespace=given["namespace"] or None,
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
        transport = values.get("image_transport", DECLARED["image_transport"].default)
        command = [_executable("uw-enhance"), "play", "--wait", f"--rate={given['rate']}"]
        command += [f"--image-topic={namespace / topic}", f"--image-transport={transport}"]
        command += ["--loop"] if LOOP.parse(given["loop"]) else []
        command += ["--", given["source"]]
        failed = _stop_on(*PLAY_FAILURES)
        processes.append(ExecuteProcess(cmd=command, name="play", on_exit=failed, **common))
    return processes


def _stop_on(*statuses: int) -> Any:
    return lambda event, _: [Shutdown()] if event.returncode in statuses else None


def _literal(value: Any) -> Any:
    """Keep launch from reading a string as YAML."""
    if isinstance(value, str):
        return ParameterValue([TextSubstitution(text=value)], value_type=str)
    return value


def _executable(name: str) -> str:
    """colcon installs scripts in lib/<package>, and pip in bin."""
    prefix = get_package_prefix(PACKAGE)
    return shutil.which(name, path=f"{prefix}/lib/{PACKAGE}:{prefix}/bin") or name
