"""T5's encoder and decoder, which take and return NumPy arrays on any runtime.

A text's result does not depend on the other texts in its batch: lengths are padded to whole vector registers, so sums
are always taken in the same order. A cached result is therefore identical to a fresh one.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from core.networks.adapter import ROLE_VECTORS
from core.networks.t5 import layers
from core.networks.t5.checkpoint import Checkpoint, Shape
from core.networks.t5.runtime import Runtime
from core.text.template import ROLES, Role

ROOT = -1
"""The parent of the decoder's first token."""

_MASKED = np.float32(-1e9)
_LANES = 8
_BATCH_TOKENS = 768
_POSITION_BIAS = "{}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"


def _padded(length: int) -> int:
    return -(-length // _LANES) * _LANES


def _buckets(distance: np.ndarray, count: int, shape: Shape) -> np.ndarray:
    """Near distances have a bucket each, and far ones share buckets on a logarithmic scale."""
    exact = count // 2
    far = np.log(np.maximum(distance, 1) / exact) / np.log(shape.relative_attention_max_distance / exact)
    return np.where(
        distance < exact, distance, np.minimum(exact + (far * (count - exact) + 1e-6).astype(int), count - 1)
    )


class Encoder:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.vocabulary = checkpoint.vocabulary
        self.embeddings = checkpoint.weight("shared.weight")
        self._shape, self._runtime = checkpoint.shape, runtime
        self._position_bias = checkpoint.weight(_POSITION_BIAS.format("encoder"))  # [buckets, H]
        self.checkpoint = checkpoint
        self.run = runtime.compile(layers.encode, checkpoint)

    def __call__(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """Hidden states [tokens, D] for each text."""
        states: dict[int, np.ndarray] = {}
        for batch in _batches([len(text) for text in texts]):
            states.update(zip(batch, self._encode([texts[index] for index in batch]), strict=True))
        return [states[index] for index in range(len(texts))]

    def _encode(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        lengths = np.array([len(text) for text in texts])
        inputs = self.layout(lengths) | {"x": self.embeddings[np.concatenate(texts)]}
        return np.split(self._runtime.to_numpy(self.run(inputs)[0]), lengths.cumsum()[:-1])

    def layout(self, lengths: np.ndarray) -> dict[str, layers.Value]:
        """All the inputs of `layers.encode` but the embeddings."""
        positions = np.arange(_padded(lengths.max()))
        real = positions < lengths[:, None]  # [B, L]
        offset = positions - positions[:, None]
        half = self._shape.relative_attention_num_buckets // 2
        bias = self._position_bias.T[:, _buckets(np.abs(offset), half, self._shape) + half * (offset > 0)]
        return {
            "padded": real.cumsum(dtype=np.int64).reshape(real.shape) - 1,
            "packed": np.flatnonzero(real),
            "bias": np.where(real[:, None, None], bias, _MASKED),
        }


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yields batches of indices of texts of similar length, each small enough to bound the memory used."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Decoder:
    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, runtime: Runtime) -> None:
        self.shape, self.embeddings, self.runtime = checkpoint.shape, encoder.embeddings, runtime
        self.checkpoint = checkpoint
        self.position_bias = checkpoint.weight(_POSITION_BIAS.format("decoder"))
        stored = checkpoint.adapter.tensor(ROLE_VECTORS) if checkpoint.adapter else None
        self.roles: dict[Role | None, np.ndarray] = {} if stored is None else dict(zip(ROLES, stored, strict=False))
        self.read_context = runtime.compile(layers.read_context, checkpoint)
        self.step = runtime.compile(layers.decode, checkpoint)


class Tree:
    """A cache of all continuations of one context. Each node is a token, whose keys and values are computed once."""

    def __init__(self, decoder: Decoder, context: np.ndarray) -> None:
        """`context` is the encoder's output, [S, D]."""
        self._decoder = decoder
        keys_and_values = decoder.read_context({"x": context})
        self._context = {f"context{index}": part for index, part in enumerate(keys_and_values)}
        self._pools = decoder.runtime.zeros(len(keys_and_values), 256 * decoder.shape.num_heads, decoder.shape.d_kv)
        self._lineage: list[tuple[int, ...]] = []  # Each node's path to the root, starting with the node itself.

    def grow(
        self, parents: Sequence[int], tokens: Sequence[int], roles: Sequence[Role | None]
    ) -> tuple[range, np.ndarray]:
        """Adds a token under each parent. Returns the new nodes and the log-probabilities [R, V] of what follows."""
        decoder, heads = self._decoder, self._decoder.shape.num_heads
        pasts = [() if parent == ROOT else self._lineage[parent] for parent in parents]
        nodes = range(len(self._lineage), len(self._lineage) + len(pasts))
        self._lineage += [(node, *past) for node, past in zip(nodes, pasts, strict=True)]

        # A batch of one row is doubled, since it would otherwise use another kernel, which rounds differently.
        copies = 1 if len(pasts) > 1 else 2
        log_probabilities, *new = decoder.step(self.inputs([*parents] * copies, [*tokens] * copies, [*roles] * copies))
        self._keep(new, nodes.start * heads, nodes.stop * heads)
        return nodes, decoder.runtime.to_numpy(log_probabilities)[: len(nodes)]

    def inputs(
        self, parents: Sequence[int], tokens: Sequence[int], roles: Sequence[Role | None]
    ) -> dict[str, layers.Value]:
        """What `layers.decode` needs to read a token under each parent."""
        decoder, heads = self._decoder, self._decoder.shape.num_heads
        pasts = [() if parent == ROOT else self._lineage[parent] for parent in parents]
        distances = np.arange(_padded(1 + max(map(len, pasts))))
        past = np.array([each + (0,) * (len(distances) - 1 - len(each)) for each in pasts], np.int64)
        bias = decoder.position_bias[_buckets(distances, len(decoder.position_bias), decoder.shape)].T
        seen = distances <= np.array([len(each) for each in pasts])[:, None]
        embedded = [
            decoder.embeddings[token] + decoder.roles.get(role, 0) for token, role in zip(tokens, roles, strict=True)
        ]
        inputs = {
            "x": np.stack(embedded),
            "past": past[:, None] * heads + np.arange(heads)[:, None],
            "bias": np.where(seen[:, None, None], bias[:, None], _MASKED),
        }
        return inputs | {f"pool{index}": pool for index, pool in enumerate(self._pools)} | self._context

    def _keep(self, new: list[layers.Value], start: int, stop: int) -> None:
        count, capacity, width = self._pools.shape
        if stop > capacity:
            larger = self._decoder.runtime.zeros(count, 2 * stop, width)
            larger[:, :start] = self._pools[:, :start]
            self._pools = larger
        for pool, part in zip(self._pools, new, strict=True):
            pool[start:stop] = part[: stop - start]
