"""Runs T5 on the CPU in int8. Converted graphs are kept on disk, so only the first start pays for converting."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from core.base.errors import InkfillError
from core.networks.converted import converted
from core.networks.device import usable_cores
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.layers import Program, encode
from core.networks.t5.runtime import Compiled

GRAPH_VERSION = 1
"""Part of each converted folder's name. Raise it with any change to `layers` or `onnx_graph`."""

_GRAPH = "graph.onnx"
_UNVERIFIED = re.compile(r"[0-9a-f+]{12,}-\w+-\d+\.onnx")


def open_session(graph: Path, threads: int | None) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.enable_mem_pattern = False  # it keeps a plan for every shape it has seen
    options.log_severity_level = 3
    # A thread that spins while it waits for work gains about a tenth on an idle machine. Beside a busy program it
    # makes two threads slower than one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InkfillError(
            f"ONNX Runtime {onnxruntime.__version__} cannot load the converted model, although it is undamaged. "
            f"Check that memory is free, and try: pip install --upgrade onnxruntime ({error})"
        ) from None


class OnnxRuntime:
    name = "onnxruntime int8 on cpu"

    def __init__(self, cache: Path, threads: int | None) -> None:
        self._cache, self._threads = cache, threads

    def compile(self, program: Program, checkpoint: Checkpoint) -> Compiled:
        version = checkpoint.base_version if program is encode else checkpoint.version
        name = f"{version}-{program.__name__}-{GRAPH_VERSION}"
        reason = f"Preparing the model for this CPU ({program.__name__}). This happens once."
        path = converted(self._cache, name, partial(_convert, program, checkpoint), reason) / _GRAPH
        session = open_session(path, self._threads)
        return lambda inputs: session.run(None, inputs)

    def zeros(self, *shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    def to_numpy(self, value: np.ndarray) -> np.ndarray:
        return value


def _convert(program: Program, checkpoint: Checkpoint, folder: Path) -> None:
    from core.networks.t5.onnx_graph import trace

    for path in folder.parent.glob("*.onnx"):  # Earlier versions kept each graph as a loose file, with no checksum.
        if _UNVERIFIED.fullmatch(path.name):
            with suppress(OSError):
                path.unlink()
    (folder / _GRAPH).write_bytes(trace(program, checkpoint).SerializeToString())
