"""The settings as ROS parameters."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.settings import DECLARED, NodeSettings, Settings, as_parameter, unknown_setting

FIXED = ("output_reliability",)
ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def declare(node: Node) -> tuple[dict[str, Any], list[str]]:
    """Declare every setting on a node that declared its overrides automatically.

    Returns the starting values, and a sentence for each override that is not a setting.
    """
    given = {
        name: node.get_parameter(name).value
        for name in node.get_parameters_by_prefix("")
        if not name.startswith(ROS_OWN)
    }
    for name in given:
        node.undeclare_parameter(name)
    values = {name: s.parse(given.get(name, s.default)) for name, s in DECLARED.items()}
    for name, setting in DECLARED.items():
        # Typed loosely, because `ros2 param set` reads 1 as an integer; `parse` is the check.
        descriptor = ParameterDescriptor(
            description=setting.description,
            additional_constraints=setting.kind.valid,
            dynamic_typing=True,
            read_only=name in FIXED,
        )
        node.declare_parameter(name, as_parameter(values[name]), descriptor, ignore_override=True)
    return values, [unknown_setting(name, DECLARED) for name in given if name not in DECLARED]


def on_change(node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
    """Call `apply` with the settings in each request. An EnhanceError from it is the refusal."""

    def callback(parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in DECLARED}
        try:
            if None in changes.values():
                raise EnhanceError("a setting cannot be deleted or left without a value")
            apply(changes)
        except EnhanceError as error:
            node.get_logger().warning(f"refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(callback)


def split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for the `Enhancer`, and those for the node."""
    picture = {name: value for name, value in values.items() if name in Settings.declared()}
    return picture, {name: value for name, value in values.items() if name not in picture}


def describe(*groups: Settings | NodeSettings) -> str:
    return ", ".join(f"{n}={as_parameter(v)!r}" for g in groups for n, v in asdict(g).items())
