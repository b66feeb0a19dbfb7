"""Runs T5 in torch: the GPU path, and in fp32 the reference that int8 is measured against."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, partial
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.networks.device import watching_memory
from core.networks.packed import Packed, packable
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.layers import Ops, Program, Value
from core.networks.t5.runtime import Compiled


class TorchRuntime:
    """Weights and their products are in `dtype`. T5's residual stream holds very large values, and stays in fp32."""

    def __init__(self, device: str, dtype: torch.dtype, packed: bool = False) -> None:
        """With `packed`, a CPU runs faster at slightly lower precision (see core/networks/packed.py)."""
        self.device, self.dtype, self.packed = device, dtype, packed
        self.name = f"torch {str(dtype).removeprefix('torch.')} on {device}"

    def compile(self, program: Program, checkpoint: Checkpoint) -> Compiled:
        ops = _Eager(self, checkpoint)
        # Load the weights now, since ZeroGPU takes only those on the device before the server starts.
        with watching_memory():
            program(cast(Ops, _Preloading(ops)), checkpoint.shape)

        def run(inputs: dict[str, Value]) -> list[Value]:
            own = copy(ops)  # The copy shares the weights, so several threads can run one program.
            own.inputs = inputs
            with watching_memory():
                return program(own, checkpoint.shape)

        return run

    def zeros(self, *shape: int) -> Tensor:
        with watching_memory():
            return torch.zeros(shape, device=self.device)

    def to_numpy(self, value: Tensor) -> np.ndarray:
        return value.cpu().numpy()


class _Preloading:
    """Walks a program without computing anything, to put its weights on the device."""

    def __init__(self, eager: "_Eager") -> None:
        self._eager = eager

    def norm(self, x: None, weight: str) -> None:
        self._eager._weight(torch.float32, weight)

    def linear(self, x: None, weights: Sequence[str], relu_first: bool = False) -> list[None]:
        self._eager._layer(*weights)
        return [None] * len(weights)

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None


class _Eager:
    def __init__(self, runtime: TorchRuntime, checkpoint: Checkpoint) -> None:
        self._runtime, self._checkpoint = runtime, checkpoint
        self._weight, self._layer = cache(self._load), cache(self._load_layer)
        self.inputs: dict[str, Value] = {}

    def _load(self, dtype: torch.dtype, *names: str) -> Tensor:
        joined = np.concatenate([self._checkpoint.weight(name) for name in names])
        return torch.from_numpy(joined).to(self._runtime.device, dtype)

    def _load_layer(self, *names: str) -> Callable[[Tensor], Tensor]:
        weight = self._load(self._runtime.dtype, *names)
        if self._runtime.packed and packable(weight):
            return Packed(weight, None)
        return partial(functional.linear, weight=weight)

    def input(self, name: str, integer: bool = False) -> Tensor:
        return torch.as_tensor(self.inputs[name], device=self._runtime.device)

    def norm(self, x: Tensor, weight: str) -> Tensor:
        epsilon = self._checkpoint.shape.layer_norm_epsilon
        return functional.rms_norm(x, x.shape[-1:], self._weight(torch.float32, weight), epsilon)

    def linear(self, x: Tensor, weights: Sequence[str], relu_first: bool = False) -> list[Tensor]:
        product = self._layer(*weights)((x.relu() if relu_first else x).to(self._runtime.dtype))
        return list(product.float().chunk(len(weights), -1))

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x, approximate="tanh")

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b

    def multiply(self, a: Tensor, b: Tensor | float) -> Tensor:
        return a * b

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b

    def softmax(self, x: Tensor, log: bool = False) -> Tensor:
        return x.log_softmax(-1) if log else x.softmax(-1)

    def take(self, x: Tensor, index: Tensor) -> Tensor:
        return x[index]

    def concat(self, a: Tensor, b: Tensor, axis: int) -> Tensor:
        return torch.cat([a, b], axis)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape(shape)

    def permute(self, x: Tensor, *axes: int) -> Tensor:
        return x.permute(axes)
