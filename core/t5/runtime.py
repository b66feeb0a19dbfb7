"""What executes the programs in `layers`, and the choice of it for this machine."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.errors import InkfillError
from core.settings import Settings
from core.t5.checkpoint import Checkpoint
from core.t5.layers import Program, Value

Compiled = Callable[[dict[str, Value]], list[Value]]
"""Takes NumPy arrays or the runtime's own tensors, and returns its own."""


class Runtime(Protocol):
    name: str

    def compile(self, program: Program, checkpoint: Checkpoint) -> Compiled: ...

    def zeros(self, *shape: int) -> Value: ...

    def to_numpy(self, value: Value) -> np.ndarray:
        """The one place where the host waits for the device."""


def choose_runtime(settings: Settings) -> Runtime:
    """bf16 in torch on a GPU, int8 in ONNX Runtime on a CPU."""
    if settings.device != "cpu":
        import torch

        from core.t5.torch_runtime import TorchRuntime

        available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        for device, present in available.items():
            if present and settings.device in ("auto", device):
                return TorchRuntime(device, torch.bfloat16)
        if settings.device != "auto":
            raise InkfillError(f"INKFILL_DEVICE is {settings.device}, but torch finds no such device. Try auto or cpu.")
    from core.t5.onnx_runtime import OnnxRuntime

    return OnnxRuntime(settings.cache, settings.threads)
