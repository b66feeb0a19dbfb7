"""Runs T5 on the CPU in int8. Converted graphs are kept on disk, so only the first start pays for converting."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime

from core.base.errors import InkfillError
from core.base.waiting import waiting_for
from core.networks.device import usable_cores
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.layers import Program, encode
from core.networks.t5.runtime import Compiled

GRAPH_VERSION = 1
"""Part of each cached file's name. Raise it with any change to `layers` or `onnx_graph`."""
UNUSED_DAYS = 30

_CONVERTED = re.compile(r"[0-9a-f+]{12,}-\w+-\d+\.onnx")


def session_options(threads: int | None) -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.enable_mem_pattern = False  # it keeps a plan for every shape it has seen
    options.log_severity_level = 3
    # Each graph has its own threads. Left spinning after a run, they would take the cores from the next graph.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


class OnnxRuntime:
    name = "onnxruntime int8 on cpu"

    def __init__(self, cache: Path, threads: int | None) -> None:
        self._cache = cache
        self._options = session_options(threads)

    def compile(self, program: Program, checkpoint: Checkpoint) -> Compiled:
        version = checkpoint.base_version if program is encode else checkpoint.version
        path = self._cache / f"{version}-{program.__name__}-{GRAPH_VERSION}.onnx"
        if not path.exists():
            with waiting_for(f"Preparing the model for this CPU ({program.__name__}). This happens once."):
                self._drop_unused()
                self._convert(program, checkpoint, path)
        with suppress(OSError):  # the cache may be read-only
            os.utime(path)
        try:
            session = onnxruntime.InferenceSession(path, self._options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InkfillError(f"{path} cannot be loaded. Delete it, and it will be made again. ({error})") from None
        return lambda inputs: session.run(None, inputs)

    def _drop_unused(self) -> None:
        """Each new adapter brings new files. A file's time is when it was last loaded."""
        for path in self._cache.glob("*.onnx"):
            with suppress(OSError):
                if _CONVERTED.fullmatch(path.name) and time.time() - path.stat().st_mtime > UNUSED_DAYS * 86_400:
                    path.unlink()

    def _convert(self, program: Program, checkpoint: Checkpoint, path: Path) -> None:
        from core.networks.t5.onnx_graph import trace

        try:
            self._cache.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self._cache) as scratch:
                partial = Path(scratch) / path.name
                partial.write_bytes(trace(program, checkpoint).SerializeToString())
                os.replace(partial, path)
        except OSError as error:
            raise InkfillError(
                f"The converted model cannot be written to {self._cache}: {error.strerror}. "
                "Set INKFILL_CACHE to a folder with room."
            ) from None

    def zeros(self, *shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    def to_numpy(self, value: np.ndarray) -> np.ndarray:
        return value
