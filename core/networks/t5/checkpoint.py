"""Finds a T5 checkpoint by name, downloading it once, and reads its weights with any adapter merged in."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from core.base.errors import InkfillError
from core.networks.adapter import Adapter
from core.networks.hub import ModelFiles
from core.networks.t5.vocabulary import T5Vocabulary

T5_BASE = "google-t5/t5-base"


@dataclass(frozen=True)
class Shape:
    """The part of config.json that decides the layers, under transformers' names and with its defaults."""

    d_model: int
    d_kv: int
    num_heads: int
    num_layers: int
    num_decoder_layers: int
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "relu"
    scale_decoder_outputs: bool = True


class Checkpoint(ModelFiles):
    def __init__(self, name: str, adapter: Adapter | None = None) -> None:
        super().__init__(name, adapter)
        config = dict(self.config)
        try:
            self._file_of = {key: path for path in self.weight_files for key in list(safe_open(path, "np").keys())}
        except SafetensorError as error:
            raise InkfillError(f"The files of {name} are damaged: {error}") from None
        if config.get("model_type") != "t5" or config.get("feed_forward_proj", "relu") not in ("relu", "gated-gelu"):
            raise InkfillError(f"{name} is not a T5 model. Choose one that fills spans, such as google-t5/t5-large.")
        config["num_decoder_layers"] = config.get("num_decoder_layers") or config["num_layers"]
        config.setdefault("scale_decoder_outputs", config.get("tie_word_embeddings", True))
        self.shape = Shape(**{field.name: config[field.name] for field in fields(Shape) if field.name in config})

    @cached_property
    def vocabulary(self) -> T5Vocabulary:
        return _vocabulary(self.folder, self.base_version)

    def weight(self, name: str) -> np.ndarray:
        """One weight in fp32, by its name in transformers. Nothing stays mapped, so converting takes little memory."""
        if name == "lm_head.weight" and name not in self._file_of:
            name = "shared.weight"
        adapter = self.adapter if name.startswith("decoder.") else None
        weight = adapter.tensor(name) if adapter else None
        if weight is None:
            weight = _read(self._file_of[name], name)
        if adapter and (up := adapter.tensor(f"{name}.up")) is not None:
            weight = weight + up @ adapter.tensor(f"{name}.down")
        return weight


@lru_cache(maxsize=4)
def _vocabulary(folder: Path, _version: str) -> T5Vocabulary:
    """A checkpoint is opened once for its encoder and once for each adapter, and they share this."""
    return T5Vocabulary(folder / "tokenizer.json")


def _read(path: Path, name: str) -> np.ndarray:
    """torch takes seconds to import, so it reads only bfloat16, which NumPy lacks."""
    with safe_open(path, "np") as file:
        if file.get_slice(name).get_dtype() != "BF16":
            return file.get_tensor(name).astype(np.float32, copy=False)
    with safe_open(path, "pt") as file:
        return file.get_tensor(name).float().numpy()
