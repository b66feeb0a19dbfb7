"""Traces a program from `layers` into an ONNX graph whose matrix products are int8.

T5's activations have huge outliers in a few tokens, so one scale for a whole batch ruins it. Here each row has its own
scale. That also keeps a row's result independent of the rest of its batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.layers import Program

_MICROSOFT = "com.microsoft"


def trace(program: Program, checkpoint: Checkpoint) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(onnx.GraphProto(name=program.__name__), opset_imports=opsets, ir_version=11)
    outputs = program(_Tracer(model.graph, checkpoint), checkpoint.shape)
    model.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs)
    return model


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 values [in, out] and a scale for each output, from a weight [out, in].

    Without VNNI, x86 adds each two neighbouring products in 16 bits. With inputs up to 255, that is exact as long as
    two neighbouring weights add up to at most 128, which costs less precision than 7-bit weights would.
    """
    pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=1)
    scale = np.maximum(np.maximum(pairs, np.abs(weight).max(axis=1)), 1e-12) / 127
    return np.ascontiguousarray(np.rint(weight / scale[:, None]).astype(np.int8).T), scale.astype(np.float32)


class _Tracer:
    def __init__(self, graph: onnx.GraphProto, checkpoint: Checkpoint) -> None:
        self._graph, self._checkpoint = graph, checkpoint

    def _constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def _node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def input(self, name: str, integer: bool = False) -> str:
        kind = TensorProto.INT64 if integer else TensorProto.FLOAT
        self._graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def norm(self, x: str, weight: str) -> str:
        epsilon = self._checkpoint.shape.layer_norm_epsilon
        return self._node("RMSNormalization", x, self._constant(self._checkpoint.weight(weight)), epsilon=epsilon)

    def linear(self, x: str, weights: Sequence[str], relu_first: bool = False) -> list[str]:
        # With a zero point of 0, quantising clips negative values. That applies the ReLU and leaves 8 bits for the
        # rest.
        zero, levels = (0, 255) if relu_first else (128, 127)
        peak = self._node("ReduceMax", x if relu_first else self._node("Abs", x), self._constant([-1], np.int64))
        peak = self._node("Max", peak, self._constant(1e-12))  # [rows, 1]
        step, zero_point = self._constant(1 / levels), self._constant(zero, np.uint8)
        rows = self._node("QuantizeLinear", self._node("Div", x, peak), step, zero_point)
        products = []
        for name in weights:
            values, scale = quantise(self._checkpoint.weight(name))
            inputs = (rows, self._constant(values, np.int8), step, self._constant(scale), zero_point)
            products.append(self._node("Mul", self._node("MatMulIntegerToFloat", *inputs, domain=_MICROSOFT), peak))
        return products

    def gelu(self, x: str) -> str:
        return self._node("Gelu", x, approximate="tanh")

    def add(self, a: str, b: str) -> str:
        return self._node("Add", a, b)

    def multiply(self, a: str, b: str | float) -> str:
        return self._node("Mul", a, b if isinstance(b, str) else self._constant(b))

    def matmul(self, a: str, b: str) -> str:
        return self._node("MatMul", a, b)

    def softmax(self, x: str, log: bool = False) -> str:
        return self._node("LogSoftmax" if log else "Softmax", x, axis=-1)

    def take(self, x: str, index: str) -> str:
        return self._node("Gather", x, index)

    def concat(self, a: str, b: str, axis: int) -> str:
        return self._node("Concat", a, b, axis=axis)

    def reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, self._constant(shape, np.int64))

    def permute(self, x: str, *axes: int) -> str:
        return self._node("Transpose", x, perm=axes)
