"""T5's layers, written once against `Ops`. One runtime traces them into int8 ONNX graphs; the other runs them in torch.

Each program reads named inputs and returns a list of outputs. Embeddings and position biases are looked up by the
caller. Shapes: N packed tokens, B texts of at most L tokens, R rows being decoded, T steps that a row looks back on,
S context tokens, D the model's width, H heads of d values each.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from core.networks.t5.checkpoint import Shape

Value = Any
"""A tensor, or the name of one in a graph."""


class Ops(Protocol):
    def input(self, name: str, integer: bool = False) -> Value: ...

    def norm(self, x: Value, weight: str) -> Value:
        """Root-mean-square normalisation."""

    def linear(self, x: Value, weights: Sequence[str], relu_first: bool = False) -> list[Value]:
        """`x` times each of the weights, which have one shape."""

    def gelu(self, x: Value) -> Value: ...

    def add(self, a: Value, b: Value) -> Value: ...

    def multiply(self, a: Value, b: Value | float) -> Value: ...

    def matmul(self, a: Value, b: Value) -> Value: ...

    def softmax(self, x: Value, log: bool = False) -> Value: ...

    def take(self, x: Value, index: Value) -> Value:
        """`x[index]`."""

    def concat(self, a: Value, b: Value, axis: int) -> Value: ...

    def reshape(self, x: Value, *shape: int) -> Value: ...

    def permute(self, x: Value, *axes: int) -> Value: ...


Program = Callable[[Ops, Shape], list[Value]]


def encode(ops: Ops, shape: Shape) -> list[Value]:
    """Returns the hidden states [N, D]. The texts lie end to end, and are padded only for attention."""
    x = ops.input("x")  # [N, D]
    padded, packed = ops.input("padded", integer=True), ops.input("packed", integer=True)  # [B, L] and [N]
    bias = ops.input("bias")  # [B, H, L, L]
    for layer in range(shape.num_layers):
        block = f"encoder.block.{layer}.layer"
        q, k, v = (
            ops.permute(ops.take(ops.reshape(part, -1, shape.num_heads, shape.d_kv), padded), 0, 2, 1, 3)
            for part in _query_key_value(ops, x, block)
        )  # [B, H, L, d]
        mixed = ops.take(_join_heads(ops, shape, ops.permute(_attend(ops, q, k, v, bias), 0, 2, 1, 3)), packed)
        x = ops.add(x, *ops.linear(mixed, [f"{block}.0.SelfAttention.o.weight"]))
        x = _feed_forward(ops, shape, x, f"{block}.1")
    return [ops.norm(x, "encoder.final_layer_norm.weight")]


def read_context(ops: Ops, shape: Shape) -> list[Value]:
    """For each decoder layer, the keys [H, d, S] and values [H, S, d] that every row attends to."""
    names = [
        f"decoder.block.{layer}.layer.1.EncDecAttention.{part}.weight"
        for layer in range(shape.num_decoder_layers)
        for part in "kv"
    ]
    parts = [ops.reshape(part, -1, shape.num_heads, shape.d_kv) for part in ops.linear(ops.input("x"), names)]
    return [ops.permute(part, *((1, 0, 2) if index % 2 else (1, 2, 0))) for index, part in enumerate(parts)]


def decode(ops: Ops, shape: Shape) -> list[Value]:
    """One step: log-probabilities [R, vocabulary], then each layer's new keys and values [R * H, d]."""
    x = ops.input("x")  # [R, D]
    past = ops.input("past", integer=True)  # [R, H, T]: where each row's earlier tokens lie in the pools
    bias = ops.input("bias")  # [R, H, 1, 1 + T]
    heads, width = shape.num_heads, shape.d_kv
    new = []
    for layer in range(shape.num_decoder_layers):
        block = f"decoder.block.{layer}.layer"
        q, k, v = (ops.reshape(part, -1, heads, 1, width) for part in _query_key_value(ops, x, block))
        new += [ops.reshape(k, -1, width), ops.reshape(v, -1, width)]
        k = ops.concat(k, ops.take(ops.input(f"pool{2 * layer}"), past), 2)
        v = ops.concat(v, ops.take(ops.input(f"pool{2 * layer + 1}"), past), 2)
        mixed = _join_heads(ops, shape, _attend(ops, q, k, v, bias))
        x = ops.add(x, *ops.linear(mixed, [f"{block}.0.SelfAttention.o.weight"]))

        (q,) = ops.linear(ops.norm(x, f"{block}.1.layer_norm.weight"), [f"{block}.1.EncDecAttention.q.weight"])
        q = ops.permute(ops.reshape(q, -1, heads, width), 1, 0, 2)  # [H, R, d]: the rows share one context
        attention = ops.softmax(ops.matmul(q, ops.input(f"context{2 * layer}")))
        mixed = _join_heads(
            ops, shape, ops.permute(ops.matmul(attention, ops.input(f"context{2 * layer + 1}")), 1, 0, 2)
        )
        x = ops.add(x, *ops.linear(mixed, [f"{block}.1.EncDecAttention.o.weight"]))
        x = _feed_forward(ops, shape, x, f"{block}.2")
    x = ops.norm(x, "decoder.final_layer_norm.weight")
    if shape.scale_decoder_outputs:
        x = ops.multiply(x, shape.d_model**-0.5)
    return [ops.softmax(ops.linear(x, ["lm_head.weight"])[0], log=True), *new]


def _query_key_value(ops: Ops, x: Value, block: str) -> list[Value]:
    normed = ops.norm(x, f"{block}.0.layer_norm.weight")
    return ops.linear(normed, [f"{block}.0.SelfAttention.{part}.weight" for part in "qkv"])


def _attend(ops: Ops, q: Value, k: Value, v: Value, bias: Value) -> Value:
    return ops.matmul(ops.softmax(ops.add(ops.matmul(q, ops.permute(k, 0, 1, 3, 2)), bias)), v)


def _join_heads(ops: Ops, shape: Shape, x: Value) -> Value:
    return ops.reshape(x, -1, shape.num_heads * shape.d_kv)


def _feed_forward(ops: Ops, shape: Shape, x: Value, layer: str) -> Value:
    normed, dense = ops.norm(x, f"{layer}.layer_norm.weight"), f"{layer}.DenseReluDense"
    relu = shape.feed_forward_proj == "relu"
    if relu:
        (hidden,) = ops.linear(normed, [f"{dense}.wi.weight"])
    else:
        gate, hidden = ops.linear(normed, [f"{dense}.wi_0.weight", f"{dense}.wi_1.weight"])
        hidden = ops.multiply(ops.gelu(gate), hidden)
    return ops.add(x, *ops.linear(hidden, [f"{dense}.wo.weight"], relu_first=relu))
