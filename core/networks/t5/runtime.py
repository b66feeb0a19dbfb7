"""Defines the interface of a runtime that executes the programs in `layers`, and chooses one for this machine."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.base.settings import Settings
from core.networks.device import proved_device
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
    """torch on a GPU, and int8 in ONNX Runtime on a CPU. T5 overflows in fp16, so a GPU without bf16 uses fp32."""
    if (device := proved_device(settings)).name != "cpu":
        import torch

        from core.networks.t5.torch_runtime import TorchRuntime

        return TorchRuntime(device.name, torch.bfloat16 if device.precision == "bfloat16" else torch.float32)
    from core.networks.t5.onnx_runtime import OnnxRuntime

    return OnnxRuntime(settings.cache, settings.threads)
