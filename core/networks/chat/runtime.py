"""What executes a chat model, and the choice of it for this machine."""

import logging
from typing import Any, Protocol

import numpy as np

from core.base.settings import Settings
from core.networks.device import free_gpu_bytes, on_zero_gpu, proved_device
from core.networks.hub import ModelFiles

QUANTISED_TYPES = ("llama", "smollm3", "qwen2", "qwen3")
"""The kinds of network that `onnx_graph` can build. Any other runs in transformers, which is slow on a CPU."""

_ROOM = 1.15  # times the weights, to leave space for the cache and for computing

Saved = list[Any]
"""The keys and the values of some tokens, layer by layer, in the runtime's own arrays."""


class ChatRuntime(Protocol):
    """A network with one flat cache, which holds the keys and values of each token that it has been given."""

    name: str

    def run(self, tokens: np.ndarray, positions: np.ndarray, sees: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Adds R tokens to a cache of T, and gives the log-probabilities [wanted, V] of what follows some of them.

        `sees` [R, T + R] says which tokens each may attend to. A token given as `~token` is computed with the adapter.
        """

    def save(self, places: np.ndarray) -> Saved:
        """A copy of these places of the cache."""

    def restore(self, saved: Saved, count: int) -> None:
        """Makes the cache hold the first `count` tokens of what was saved, and nothing else."""


def choose_runtime(files: ModelFiles, settings: Settings) -> ChatRuntime:
    """A model that is too large for the GPU runs on the CPU, and leaves the GPU to the smaller ones."""
    if not _gpu_holds(files, settings):
        settings = settings.model_copy(update={"device": "cpu"})
    if settings.device == "cpu" and files.config["model_type"] in QUANTISED_TYPES:
        from core.networks.chat.onnx_runtime import OnnxChat

        return OnnxChat(files, settings)
    from core.networks.chat.torch_runtime import TorchChat

    return TorchChat.for_settings(files, settings)


def _gpu_holds(files: ModelFiles, settings: Settings) -> bool:
    """This is asked beforehand because on Windows a full GPU does not fail. It borrows slow memory."""
    device = proved_device(settings)
    if device.name == "cpu" or on_zero_gpu():
        return device.name != "cpu"
    stored = sum(path.stat().st_size for path in files.weight_files)  # chat models are published in 16 bits
    needed, free = stored * _ROOM * (2 if device.precision == "float32" else 1), free_gpu_bytes(device.name)
    if free < needed:
        said = "%s runs on the CPU, because it needs %.1f GB of the GPU's memory and %.1f GB is free."
        logging.getLogger("inkfill").warning(said, files.name, needed / 1e9, free / 1e9)
    return free >= needed
