"""Converts a Llama-like checkpoint into an ONNX graph whose matrix products are int8.

A few channels of such a model hold values far larger than the rest, which one scale for a row cannot serve. So each
input is first mixed, a block of channels at a time, by a Hadamard matrix. That is a rotation, and the weights get the
same one, so the product is unchanged but no channel stands out (the idea is QuaRot's, Ashkboos et al., 2024).

An adapter's factors are inputs of the graph, so one conversion serves the model with any adapter or with none.

Shapes: R rows, C places in the cache, H heads of keys, G heads of queries for each of those, d the width of a head.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open
from scipy.linalg import hadamard
from transformers import AutoConfig, AutoModel

from core.base.errors import InkfillError
from core.networks.chat.adaptation import adaptable
from core.networks.hub import ModelFiles
from core.networks.t5.onnx_graph import quantise

GRAPH, WEIGHTS, EMBEDDINGS = "graph.onnx", "weights.bin", "embeddings.npy"

_MICROSOFT = "com.microsoft"
_BLOCK = 128
_PAGE = 2**16  # weights begin at multiples of this, so that they can be mapped into memory on any system
_ROWS_AT_ONCE = 2048


def convert(files: ModelFiles, folder: Path) -> None:
    """It holds one matrix in memory at a time."""
    config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(onnx.GraphProto(name="chat"), opset_imports=opsets, ir_version=11)
    try:
        with (folder / WEIGHTS).open("wb") as weights:
            builder = _Builder(model.graph, files, config, weights)
            builder.build()
        np.save(folder / EMBEDDINGS, builder.weight("model.embed_tokens.weight").half().numpy())
    except SafetensorError as error:
        raise InkfillError(f"The files of {files.name} are damaged: {error}") from None
    except KeyError as missing:
        raise InkfillError(f"{files.name} is not a whole model: it has no weight {missing}.") from None
    (folder / GRAPH).write_bytes(model.SerializeToString())


class _Builder:
    def __init__(self, graph: onnx.GraphProto, files: ModelFiles, config: Any, weights: BinaryIO) -> None:
        self._graph, self._config, self._weights = graph, config, weights
        self._file_of = {key: path for path in files.weight_files for key in list(safe_open(path, "pt").keys())}
        self._heads = config.num_key_value_heads
        self._group = config.num_attention_heads // self._heads
        self._width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self._rotations: dict[int, str] = {}
        self._adaptable, self._gate = adaptable(files.config), self._input("gate", TensorProto.FLOAT)  # [R, 1]

    def weight(self, name: str) -> torch.Tensor:
        with safe_open(self._file_of[name], "pt") as file:
            return file.get_tensor(name)

    def build(self) -> None:
        x, mask = self._input("x", TensorProto.FLOAT), self._input("mask", TensorProto.FLOAT)  # [R, D], [G * R, C + R]
        angles = self._node("Mul", self._input("positions", TensorProto.FLOAT), self._constant(self._frequencies()))
        turns = self._node("Cos", angles), self._node("Sin", angles)  # [R, 1, d]
        parts = self._input("parts", TensorProto.INT64)  # C and R
        entries = []
        for index in range(self._config.num_hidden_layers):
            layer = f"model.layers.{index}"
            attended, keys, values = self._attend(index, self._norm(x, f"{layer}.input_layernorm"), turns, mask, parts)
            entries += [keys, values]
            x = self._node("Add", x, attended)
            names = [f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj"]
            gate, up = self._linear(self._norm(x, f"{layer}.post_attention_layernorm"), names)
            hidden = self._node("Mul", self._node("QuickGelu", gate, alpha=1.0, domain=_MICROSOFT), up)  # SiLU
            x = self._node("Add", x, *self._linear(hidden, [f"{layer}.mlp.down_proj"]))
        x = self._norm(self._node("Gather", x, self._input("wanted", TensorProto.INT64)), "model.norm")
        (logits,) = self._linear(x, ["lm_head" if "lm_head.weight" in self._file_of else "model.embed_tokens"])
        for name in (self._node("LogSoftmax", logits, axis=-1), *entries):
            self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def _frequencies(self) -> np.ndarray:
        """The rotary embedding's, from transformers, which knows each model's way of stretching them."""
        with torch.device("meta"):
            kind = type(AutoModel.from_config(self._config).rotary_emb)
        return np.tile(kind(self._config).inv_freq.numpy(), 2)

    def _attend(self, index: int, x: str, turns: tuple[str, str], mask: str, parts: str) -> tuple[str, str, str]:
        """The layer's output [R, D], and the rows' own keys and values [H, R, d]."""
        layer, heads, width = f"model.layers.{index}.self_attn", self._heads, self._width
        projected = self._linear(x, [f"{layer}.{name}_proj" for name in "qkv"])
        q, k, v = (self._reshape(each, 0, -1, width) for each in projected)
        if f"{layer}.q_norm.weight" in self._file_of:
            q, k = self._norm(q, f"{layer}.q_norm"), self._norm(k, f"{layer}.k_norm")
        rotary = getattr(self._config, "no_rope_layers", None)  # despite its name, 1 marks a layer that has it
        if rotary is None or rotary[index]:
            q, k = self._turn(q, *turns), self._turn(k, *turns)
        q, k, v = (self._node("Transpose", each, perm=(1, 0, 2)) for each in (q, k, v))
        q = self._reshape(q, heads, -1, width)  # [H, G * R, d]
        shape = [heads, "C", width]
        past_k, past_v = (self._input(f"cache{2 * index + n}", TensorProto.FLOAT, shape) for n in (0, 1))
        scaled = {"transB": 1, "alpha": width**-0.5, "domain": _MICROSOFT}
        scores = self._node("Concat", *(self._node("FusedMatMul", q, each, **scaled) for each in (past_k, k)), axis=-1)
        on_past, on_own = self._split(self._node("Softmax", self._node("Add", scores, mask), axis=-1), parts)
        mixed = self._node("Add", self._node("MatMul", on_past, past_v), self._node("MatMul", on_own, v))
        mixed = self._node("Transpose", self._reshape(mixed, heads * self._group, -1, width), perm=(1, 0, 2))
        (output,) = self._linear(self._reshape(mixed, 0, -1), [f"{layer}.o_proj"])
        return output, k, v

    def _turn(self, x: str, cos: str, sin: str) -> str:
        first, second = self._split(x, self._constant([self._width // 2] * 2, np.int64))
        swapped = self._node("Concat", self._node("Neg", second), first, axis=-1)
        return self._node("Add", self._node("Mul", x, cos), self._node("Mul", swapped, sin))

    def _norm(self, x: str, name: str) -> str:
        scale = self._constant(self.weight(f"{name}.weight").float().numpy())
        return self._node("RMSNormalization", x, scale, epsilon=self._config.rms_norm_eps)

    def _linear(self, x: str, names: Sequence[str]) -> list[str]:
        """The input is rotated and quantised once, with a scale for each row, and multiplied by each weight."""
        inputs = self.weight(f"{names[0]}.weight").shape[1]
        block = math.gcd(inputs, _BLOCK)
        rotation = hadamard(block, np.float32) / np.float32(block**0.5)
        if block not in self._rotations:
            self._rotations[block] = self._constant(rotation)
        mixed = self._reshape(self._node("MatMul", self._reshape(x, -1, block), self._rotations[block]), -1, inputs)
        peak = self._node("ReduceMax", self._node("Abs", mixed), self._constant([-1], np.int64))
        peak = self._node("Max", peak, self._constant(1e-12))  # [R, 1]
        step, zero = self._constant(1 / 127), self._constant(128, np.uint8)
        rows = self._node("QuantizeLinear", self._node("Div", mixed, peak), step, zero)
        products = []
        for name in names:
            values, scales = zip(
                *(
                    quantise((some.float().view(-1, block) @ torch.from_numpy(rotation)).view(-1, inputs).numpy())
                    for some in self.weight(f"{name}.weight").split(_ROWS_AT_ONCE)
                ),
                strict=True,
            )
            operands = rows, self._stored(np.hstack(values)), step, self._constant(np.hstack(scales)), zero
            product = self._node("Mul", self._node("MatMulIntegerToFloat", *operands, domain=_MICROSOFT), peak)
            if f"{name}.bias" in self._file_of:
                product = self._node("Add", product, self._constant(self.weight(f"{name}.bias").float().numpy()))
            if name in self._adaptable:
                product = self._node("Add", product, self._change(x, name, inputs, sum(map(len, scales))))
            products.append(product)
        return products

    def _change(self, x: str, name: str, inputs: int, outputs: int) -> str:
        """What the adapter adds to a layer's output."""
        down = self._input(f"{name}.down", TensorProto.FLOAT, ["rank", inputs])
        up = self._input(f"{name}.up", TensorProto.FLOAT, ["rank", outputs])
        narrow = self._node("FusedMatMul", x, down, transB=1, domain=_MICROSOFT)
        return self._node("MatMul", self._node("Mul", narrow, self._gate), up)

    def _stored(self, values: np.ndarray) -> str:
        """An int8 matrix, written beside the graph, since a graph itself cannot pass 2 GB."""
        offset = self._weights.seek(-(-self._weights.tell() // _PAGE) * _PAGE)
        self._weights.write(np.ascontiguousarray(values).data)
        name = f"constant{len(self._graph.initializer)}"
        tensor = self._graph.initializer.add(
            name=name, data_type=TensorProto.INT8, dims=values.shape, data_location=TensorProto.EXTERNAL
        )
        for key, value in {"location": WEIGHTS, "offset": offset, "length": values.size}.items():
            tensor.external_data.add(key=key, value=str(value))
        return name

    def _constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def _input(self, name: str, kind: int, shape: list[Any] | None = None) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def _node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def _split(self, x: str, sizes: str) -> list[str]:
        names = [f"Split{len(self._graph.node)}.{part}" for part in (0, 1)]
        self._graph.node.append(helper.make_node("Split", [x, sizes], names, names[0], axis=-1))
        return names

    def _reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, self._constant(shape, np.int64))
