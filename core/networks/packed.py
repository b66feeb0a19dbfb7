"""Frozen matrices, packed for an x86 CPU's fastest kernels.

The forward pass holds weights as 16-bit floats and sums in 32 bits, so results agree with the plain layer's to
about four digits. The backward pass uses 8-bit integers, scaled for each row, since a gradient needs less precision.
scripts/bench_packing.py measures what the packing gains.
"""

import math
from functools import cached_property
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_LEAST_WEIGHTS = 2**16
_WEIGHT_STEPS = 63  # AVX2 adds pairs of products in 16 bits, which full 8-bit weights would overflow.
_ZERO = 128
_BLOCK = 64
# A layer with over this many outputs for each input is taken to be the vocabulary's output layer.
_VOCABULARY_RATIO = 8


class _Halves:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight.contiguous(), bias)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(x, self._packed)


class _Bytes:
    def __init__(self, weight: Tensor) -> None:
        self._scales = _scales(weight, _WEIGHT_STEPS)[:, 0]
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        steps = (weight / self._scales[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(steps, [_ZERO, weight.shape[1]])

    def __call__(self, x: Tensor) -> Tensor:
        scales = _scales(x, _ZERO - 1)
        steps = (x / scales).add_(_ZERO + 0.5).to(torch.uint8).flatten(0, -2).contiguous()
        product = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, _ZERO, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.view(*x.shape[:-1], -1).mul_(scales)


class _MixedBytes(_Bytes):
    """Rotates blocks of channels first, as `chat/onnx_graph.py` does, so that no channel stands out from its row."""

    def __init__(self, weight: Tensor) -> None:
        block = math.gcd(weight.shape[1], _BLOCK)
        self._rotation = torch.from_numpy(hadamard(block) / block**0.5).float()
        super().__init__(self._mixed(weight.contiguous().float()))

    def __call__(self, x: Tensor) -> Tensor:
        return super().__call__(self._mixed(x))

    def _mixed(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)


def _scales(rows: Tensor, steps: int) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_min_(1e-30) / steps


class Packed(nn.Module):
    """A frozen linear layer. `weight` is [out, in]; each direction is packed when it is first used."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._wide = len(weight) > _VOCABULARY_RATIO * weight.shape[1]
        self.weight, self.bias = weight.detach(), None if bias is None else bias.detach()

    @cached_property
    def forwards(self) -> _Halves | _Bytes:
        return _Halves(self.weight, self.bias)

    @cached_property
    def backwards(self) -> _Halves | _Bytes:
        """Packs the backward product.

        An output layer stays in fp16, since 8 bits would round its tiny gradients to 0.
        """
        transposed = self.weight.T
        del self.weight  # both directions are now packed
        return (_Halves if self._wide else _Bytes)(transposed)

    def forward(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self) if x.requires_grad else self.forwards(x)


class PackedInBytes(Packed):
    """The same with 8-bit integers in both directions, for a model that is too large and too slow in 16 bits."""

    @cached_property
    def forwards(self) -> _Bytes:
        return _MixedBytes(self.weight)

    @cached_property
    def backwards(self) -> _Bytes:
        return _MixedBytes(self.weight.T)

    def forward(self, x: Tensor) -> Tensor:
        product = super().forward(x)
        return product if self.bias is None else product + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Packed) -> Tensor:
        ctx.layer = layer
        return layer.forwards(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return ctx.layer.backwards(gradient), None


def packable(weight: Tensor) -> bool:
    frozen = weight.is_cpu and weight.dtype == torch.float32 and not weight.requires_grad
    return frozen and weight.numel() >= _LEAST_WEIGHTS and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def pack(model: nn.Module) -> None:
    """Replaces the model's large frozen linear layers. Call it once the model is on its device, with its weights."""
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear | Conv1D) and packable(layer.weight):
                weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
                setattr(parent, name, Packed(weight, layer.bias))


def pack_in_bytes(model: nn.Module) -> None:
    """Replaces all the linear layers of a frozen model on the CPU, whatever the precision of their weights."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear):
            model.set_submodule(name, PackedInBytes(layer.weight, layer.bias))
