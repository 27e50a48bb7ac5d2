"""The settings as ROS parameters."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.task import Future

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.grid.workers import Workers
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


class Changes:
    """Calls `apply` with the settings in each request. Any exception from it is the refusal.

    Loading a model takes a while, so rclpy's two services that set parameters are answered from
    another thread, one request at a time, while the executor carries on with frames and health.
    """

    def __init__(self, node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
        self.under_way = False
        self._node, self._apply = node, apply
        self._thread = Workers(1, "settings")
        node.add_on_set_parameters_callback(self._decide)
        group = MutuallyExclusiveCallbackGroup()  # of their own, or frames would wait their turn
        for service in node.services:
            if service.srv_type in (SetParameters, SetParametersAtomically):
                group.add_entity(service)
                service.callback_group = group
                service.callback = partial(self._answer, service.callback)  # type: ignore[assignment]

    def close(self) -> None:
        self._thread.close()

    async def _answer(self, serve: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        executor: Any = self._node.executor
        served = Future(executor=executor)

        def work() -> None:
            try:
                serve(request, response)
            except Exception as error:  # a request that rclpy cannot read
                refusal = self._refusal(error, "the request")
                if isinstance(response, SetParameters.Response):
                    response.results += [refusal] * (
                        len(request.parameters) - len(response.results)
                    )
                else:
                    response.result = refusal
            finally:
                self.under_way = False
                served.set_result(None)
                executor.wake()

        self.under_way = True
        self._thread.submit(work)
        await served
        return response

    def _decide(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in DECLARED}
        try:
            if None in changes.values():
                raise EnhanceError("a setting cannot be deleted or left without a value")
            self._apply(changes)
        except Exception as error:
            return self._refusal(error, ", ".join(f"{n}={v!r}" for n, v in changes.items()))
        return SetParametersResult(successful=True)

    def _refusal(self, error: Exception, asked: str) -> SetParametersResult:
        reason = str(error)
        if not isinstance(error, EnhanceError):
            reason = f"{asked} could not be applied: {type(error).__name__}: {error}"
        reason = reason.encode(errors="backslashreplace").decode()  # a file's name may not be text
        self._node.get_logger().warning(f"refused: {reason}")
        return SetParametersResult(successful=False, reason=reason)


def split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for the `Enhancer`, and those for the node."""
    picture = {name: value for name, value in values.items() if name in Settings.declared()}
    return picture, {name: value for name, value in values.items() if name not in picture}


def set_request(name: str, value: Any) -> SetParameters.Request:
    return SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])


def describe(*groups: Settings | NodeSettings) -> str:
    return ", ".join(f"{n}={as_parameter(v)!r}" for g in groups for n, v in asdict(g).items())
