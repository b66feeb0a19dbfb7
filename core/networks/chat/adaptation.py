"""A chat model's adapter, which is switched on token by token.

It changes only the tokens of an answer, and the prompt is read without it. So one reading of a draft serves every kind
of blank, and training needs no gradient for the prompt. The idea is that of activated LoRA (arXiv:2504.12397).

A token that is to be computed with the adapter is given as `~token`, which is negative.
"""

from typing import Any

import numpy as np

from core.base.errors import InkfillError
from core.networks.hub import ModelFiles

_PROJECTIONS = "self_attn.q_proj", "self_attn.v_proj", "self_attn.o_proj", "mlp.down_proj"


def adaptable(config: dict[str, Any]) -> list[str]:
    """The linear layers that an adapter changes. Leaving out the lowest third shortens the backward pass."""
    layers = config["num_hidden_layers"]
    return [f"model.layers.{index}.{name}" for index in range(layers // 3, layers) for name in _PROJECTIONS]


def changes(files: ModelFiles) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each layer that the model's adapter changes, its factors `down` [rank, in] and `up` [out, rank]."""
    if not files.adapter:
        return {}
    found = {}
    for name in adaptable(files.config):
        down, up = (files.adapter.tensor(f"{name}.weight.{half}") for half in ("down", "up"))
        if down is None or up is None:
            raise InkfillError(f"{files.adapter.path} is not an adapter of {files.name}: it does not change {name}.")
        found[name] = down, up
    return found


def unmarked(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' ids, and a column [R, 1] that is 1 where the adapter is on and 0 elsewhere."""
    return np.maximum(tokens, ~tokens), (tokens < 0).astype(np.float32)[:, None]
