"""Runs a chat model on the CPU in int8. It is converted once, and kept in the cache folder."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from core.base.settings import Settings
from core.networks.chat.adaptation import changes, unmarked
from core.networks.chat.runtime import Saved
from core.networks.converted import converted
from core.networks.hub import ModelFiles
from core.networks.t5.onnx_runtime import open_session

GRAPH_VERSION = 2
"""Part of the converted folder's name. Raise it with any change to `onnx_graph`."""

_GROWTH = 128  # places are added to the cache in steps of this many; attention pays for the empty ones too
_MASKED = np.float32(-1e9)


def converted_name(files: ModelFiles) -> str:
    return f"{files.base_version}-chat-{GRAPH_VERSION}"


def prepare(files: ModelFiles, cache: Path) -> Path:
    def convert(folder: Path) -> None:
        from core.networks.chat import onnx_graph

        onnx_graph.convert(files, folder)

    reason = f"Preparing {files.name} for this CPU. This happens once, and can take a few minutes."
    return converted(cache, converted_name(files), convert, reason)


class OnnxChat:
    name = "onnxruntime int8 on cpu"

    def __init__(self, files: ModelFiles, settings: Settings) -> None:
        folder = prepare(files, settings.cache)
        self._session = open_session(folder / "graph.onnx", settings.threads)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        # The keys and the values of each layer, as [heads, places, d].
        self._cache = {
            each.name: np.zeros((each.shape[0], 0, each.shape[2]), np.float32)
            for each in self._session.get_inputs()
            if each.name.startswith("cache")
        }
        # Zeros stand for the factors of a layer that no adapter changes.
        self._factors = {
            each.name: np.zeros((1, each.shape[1]), np.float32)
            for each in self._session.get_inputs()
            if each.name.endswith((".down", ".up"))
        }
        for name, (down, up) in changes(files).items():
            self._factors |= {f"{name}.down": down, f"{name}.up": np.ascontiguousarray(up.T)}
        self._group = files.config["num_attention_heads"] // len(self._cache["cache0"])
        self._used = self._places = 0

    def run(self, tokens: np.ndarray, positions: np.ndarray, sees: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        used, rows = self._used, len(tokens)
        if used + rows > self._places:
            self._move(self._cache.values(), used + rows)
        mask = np.full((rows, self._places + rows), _MASKED)
        mask[:, :used][sees[:, :used]] = mask[:, self._places :][sees[:, used:]] = 0
        ids, gate = unmarked(tokens)
        inputs = {
            "x": self._embeddings[ids].astype(np.float32),
            "gate": gate,
            "mask": np.tile(mask, (self._group, 1)),
            "positions": positions.astype(np.float32)[:, None, None],
            "parts": np.array([self._places, rows], np.int64),
            "wanted": wanted.astype(np.int64),
        }
        log_probabilities, *entries = self._session.run(None, inputs | self._factors | self._cache)
        for cache, entry in zip(self._cache.values(), entries, strict=True):
            cache[:, used : used + rows] = entry
        self._used += rows
        return log_probabilities

    def save(self, places: np.ndarray) -> Saved:
        return [cache.take(places, axis=1) for cache in self._cache.values()]

    def restore(self, saved: Saved, count: int) -> None:
        self._used = count
        self._move(saved or self._cache.values(), count)

    def _move(self, sources: Iterable[np.ndarray], room: int) -> None:
        """Copies the used places of the sources into a cache with at least this much room."""
        self._places = -(-room // _GROWTH) * _GROWTH
        for name, source in zip(self._cache, sources, strict=True):
            self._cache[name] = np.zeros((len(source), self._places, source.shape[2]), np.float32)
            self._cache[name][:, : self._used] = source[:, : self._used]
