"""Runs a chat model in transformers: the GPU path, and the reference that the int8 runtime is measured against."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from core.base.settings import Settings
from core.networks.chat.adaptation import changes, unmarked
from core.networks.chat.runtime import Saved
from core.networks.device import proved_device
from core.networks.hub import ModelFiles
from core.networks.pretrained import Pretrained, torch_device


class Adapted(nn.Module):
    """A linear layer and an adapter's change to it. `gate` is 1 for the rows that get the change, and else 0."""

    def __init__(self, layer: nn.Module, down: Tensor, up: Tensor) -> None:
        super().__init__()
        self.layer, self.down, self.up = layer, nn.Parameter(down), nn.Parameter(up)
        self.gate: Tensor | float = 1.0

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x) + (x @ self.down.T * self.gate) @ self.up.T


class TorchChat:
    def __init__(self, files: ModelFiles, device: torch.device, dtype: torch.dtype) -> None:
        self.name = f"torch {str(dtype).removeprefix('torch.')} on {device.type}"
        self._device, self._dtype = device, dtype
        self._model = Pretrained(files.name).model(AutoModelForCausalLM, files.config["model_type"], dtype).to(device)
        self._adapted: list[Adapted] = []
        for name, factors in changes(files).items():
            down, up = (torch.from_numpy(each).to(device, dtype) for each in factors)
            self._adapted.append(Adapted(self._model.get_submodule(name), down, up))
            self._model.set_submodule(name, self._adapted[-1])
        self._cache: Any = DynamicCache()

    @classmethod
    def for_settings(cls, files: ModelFiles, settings: Settings) -> "TorchChat":
        return cls(files, torch_device(settings), getattr(torch, proved_device(settings).precision))

    @torch.inference_mode()
    def run(self, tokens: np.ndarray, positions: np.ndarray, sees: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        ids, gate, places, seen, rows = (
            torch.as_tensor(each, device=self._device) for each in (*unmarked(tokens), positions, sees, wanted)
        )
        gate = gate.to(self._dtype)
        for layer in self._adapted:
            layer.gate = gate
        mask = torch.where(seen, 0.0, torch.finfo(self._dtype).min).to(self._dtype)
        # The cache is passed by position, because its keyword differs between releases of transformers.
        given = ids[None], mask[None, None], places[None], self._cache
        logits = self._model(*given, use_cache=True, logits_to_keep=rows).logits[0]
        return logits.float().log_softmax(-1).cpu().numpy()

    @torch.inference_mode()
    def save(self, places: np.ndarray) -> Saved:
        kept = torch.as_tensor(places, device=self._device)
        return [(layer.keys[:, :, kept], layer.values[:, :, kept]) for layer in self._cache.layers]  # [1, heads, T, d]

    @torch.inference_mode()
    def restore(self, saved: Saved, count: int) -> None:
        self._cache = DynamicCache()
        for index, (keys, values) in enumerate(saved):
            self._cache.update(keys[:, :, :count], values[:, :, :count], index)
