"""Defines the interface of a runtime that executes the programs in `layers`, and chooses one for this machine."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.base.settings import Settings
from core.networks.device import choose_device
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.layers import Program, Value

Compiled = Callable[[dict[str, Value]], list[Value]]
"""A compiled program. It takes NumPy arrays or the runtime's tensors, and returns the runtime's tensors."""


class Runtime(Protocol):
    name: str

    def compile(self, program: Program, checkpoint: Checkpoint) -> Compiled: ...

    def zeros(self, *shape: int) -> Value: ...

    def to_numpy(self, value: Value) -> np.ndarray:
        """Copies a tensor to the CPU. This is the only call that waits for the device."""


def choose_runtime(settings: Settings) -> Runtime:
    """bf16 in torch on a GPU, int8 in ONNX Runtime on a CPU."""
    if (device := choose_device(settings)) != "cpu":
        import torch

        from core.networks.t5.torch_runtime import TorchRuntime

        return TorchRuntime(device, torch.bfloat16)
    from core.networks.t5.onnx_runtime import OnnxRuntime

    return OnnxRuntime(settings.cache, settings.threads)
