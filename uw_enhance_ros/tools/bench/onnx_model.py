"""The node with a slow ONNX model: its rate, and the longest gap when it is switched in and out."""

import math
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.models import is_onnx
from uw_enhance_ros.models.onnx.model import load_onnx
from uw_enhance_ros.ros.running import ros_context
from uw_enhance_ros.settings import Settings
from uw_enhance_ros.tools.bench.trial import Readings, Trial
from uw_enhance_ros.tools.probe import probing
from uw_enhance_ros.tools.tables import table

SECONDS = 0.2
"""What the generated network needs for 256×256: that of a middling published one on one core."""
WIDTH = 32
"""Channels, at which a layer is about a twentieth of that."""


def onnx_table(settings: Mapping[str, Any], seconds: float, clip: Path | None) -> Iterator[str]:
    """With the user's file if `model` names one, and otherwise with a generated network."""
    with tempfile.TemporaryDirectory() as scratch:
        model = settings.get("model", Settings.model)
        path = model if is_onnx(model) else _slow_network(Path(scratch, "slow.onnx"))
        cost = _cost(path)
        before = {**settings, "model": Settings.model if is_onnx(model) else model}
        switching, waits = _switching(Trial(before, clip=clip), [path, before["model"]], seconds)
        rows = {
            "running it": Trial({**settings, "model": path}, clip=clip).run(seconds),
            "switching to it and back": switching,
        }
    heading = f"Node at 1080p, with a network of {1000 * cost:.0f} ms"
    yield table(
        [heading, "Hz", "lost", "mean ms", "longest gap ms"],
        (
            [
                name,
                r.rate("image"),
                len(r.sent) - len(r.arrivals["image"]),
                r.mean_latency("image"),
                r.longest_gap("image"),
            ]
            for name, r in rows.items()
        ),
    )
    yield f"Loading and trying it took {waits[0]:.1f} s, in which the old model ran."


def _switching(trial: Trial, models: list[str], seconds: float) -> tuple[Readings, list[float]]:
    """And the seconds that each switch took. They are evenly spread over the run."""
    due = {round(n * seconds / len(models)): model for n, model in enumerate(models)}
    waits = []
    with ros_context(), probing(trial.namespace, "switcher") as probe:

        def switch(second: int) -> None:
            if second in due:
                start, reply = time.monotonic(), probe.set("model", due[second])
                if not reply.successful:
                    raise EnhanceError(reply.reason)
                waits.append(time.monotonic() - start)
                time.sleep(1)  # a gap would come after the reply

        return trial.run(seconds, switch), waits


def _slow_network(path: Path) -> str:
    """Deepened until it needs SECONDS on this machine."""
    layers = 4
    while (cost := _cost(write_network(path, layers))) < SECONDS:
        layers = math.ceil(layers * SECONDS / cost)
    return str(path)


def _cost(path: str) -> float:
    with closing(load_onnx(path, gpu=None)[0]) as model:
        return model.least_seconds


def write_network(path: Path, layers: int) -> str:
    """One that lifts red, and adds a trace of what so many random convolutions make."""
    from onnx import TensorProto, helper, numpy_helper

    rng, widths = np.random.default_rng(0), [3, *[WIDTH] * layers, 3]
    constants = {"gain": np.reshape([1.6, 1.1, 1], (3, 1, 1)), "share": np.array(1e-3)}
    nodes = []
    for n, (given, made) in enumerate(pairwise(widths)):
        constants[f"w{n}"] = rng.normal(0, (9 * given) ** -0.5, (made, given, 3, 3))
        nodes.append(helper.make_node("Conv", [f"x{n}", f"w{n}"], [f"y{n}"], pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"y{n}"], [f"x{n + 1}"]))
    nodes += [
        helper.make_node("Mul", [f"x{layers + 1}", "share"], ["trace"]),
        helper.make_node("Mul", ["x0", "gain"], ["lifted"]),
        helper.make_node("Add", ["lifted", "trace"], ["enhanced"]),
    ]
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 3, 256, 256])]
        for name in ("x0", "enhanced")
    ]
    tensors = [numpy_helper.from_array(v.astype(np.float32), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "slow", ports[0], ports[1], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return str(path)
