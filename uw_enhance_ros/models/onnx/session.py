"""ONNX Runtime, set up to share a small machine with the renderer."""

import os
from collections.abc import Sequence
from typing import Any

# Read at import, which would otherwise start an uploader and store an identifier of the machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Or a file's metadata could set the session's options, some of which name files.
os.environ["ORT_LOAD_CONFIG_FROM_MODEL"] = "0"

import onnxruntime

CPU = "CPUExecutionProvider"
GPU_PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider")
FATAL_ONLY = 4
"""Of its log. Its errors also come as exceptions, and some are expected while sizes are tried."""


def providers(available: Sequence[str], gpu: int | None) -> list[Any]:
    """Best first; each takes the parts of the network that those before it cannot."""
    wanted = [name for name in GPU_PROVIDERS if name in available and gpu is not None]
    return [*((name, {"device_id": gpu}) for name in wanted), CPU]


def open_session(graph: bytes, gpu: int | None) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    # No pool to spin on the renderer's cores, and sums in one order however many cores there are.
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.load_model_format", "ONNX")
    chosen = providers(onnxruntime.get_available_providers(), gpu)
    return onnxruntime.InferenceSession(graph, options, chosen)
