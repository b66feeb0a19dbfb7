"""What executes a chat model, and the choice of it for this machine."""

from typing import Any, Protocol

import numpy as np

from core.base.settings import Settings
from core.networks.device import choose_device
from core.networks.hub import ModelFiles

QUANTISED_TYPES = ("llama", "smollm3", "qwen2", "qwen3")
"""The kinds of network that `onnx_graph` can build. Any other runs in transformers, which is slow on a CPU."""

Saved = list[Any]
"""The keys and the values of some tokens, layer by layer, in the runtime's own arrays."""


class ChatRuntime(Protocol):
    """A network with one flat cache, which holds the keys and values of each token that it has been given."""

    name: str

    def run(self, tokens: np.ndarray, positions: np.ndarray, sees: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Adds R tokens to a cache of T, and gives the log-probabilities [wanted, V] of what follows some of them.

        `sees` [R, T + R] says which tokens each may attend to.
        """

    def save(self, places: np.ndarray) -> Saved:
        """A copy of these places of the cache."""

    def restore(self, saved: Saved, count: int) -> None:
        """Makes the cache hold the first `count` tokens of what was saved, and nothing else."""


def converts(files: ModelFiles, settings: Settings) -> bool:
    """Whether the model runs from a converted copy on this machine."""
    return choose_device(settings) == "cpu" and files.config["model_type"] in QUANTISED_TYPES


def choose_runtime(files: ModelFiles, settings: Settings) -> ChatRuntime:
    if converts(files, settings):
        from core.networks.chat.onnx_runtime import OnnxChat

        return OnnxChat(files, settings)
    from core.networks.chat.torch_runtime import TorchChat

    return TorchChat.for_settings(files, settings)
