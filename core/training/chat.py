"""Trains a chat model's adapter for missing sentences, on a CPU.

The adapter is off while a prompt is read. So the product's own int8 runtime reads each prompt once, its keys and values
are kept on the disk, and only the tokens of the answers go through the network that learns.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from random import Random
from typing import cast

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from core.base.atomic import replacing
from core.base.settings import Settings
from core.networks.adapter import write_adapter
from core.networks.chat.adaptation import adaptable
from core.networks.chat.onnx_runtime import OnnxChat
from core.networks.chat.runtime import Saved
from core.networks.chat.torch_runtime import Adapted
from core.networks.chat.tree import TokenTree
from core.networks.hub import ModelFiles
from core.networks.packed import pack_in_bytes
from core.networks.pretrained import Pretrained
from core.text.template import Example
from core.training.gaps import Gap, Passes, in_batches
from core.training.loop import History, Loss, Schedule, Trainable, train

RANK = 8
LEARNING_RATE = 1e-3


class Readings:
    """The keys and values of prompts, as [2 * layers, heads, tokens, d]. A prompt's last token is left unread."""

    def __init__(self, files: ModelFiles, settings: Settings, gaps: Sequence[Gap], folder: Path) -> None:
        self._files, self._settings, self._folder = files, settings, folder
        self._beginning = tuple(commonprefix([gap.prompt[:-1] for gap in gaps]))  # type: ignore[type-var]

    def read(self, gaps: Sequence[Gap]) -> None:
        """Reads those prompts that are not on the disk yet."""
        self._folder.mkdir(parents=True, exist_ok=True)
        runtime = OnnxChat(self._files, self._settings)
        TokenTree(runtime).read([self._beginning])
        shared = runtime.save(np.arange(len(self._beginning)))
        self._keep(self._beginning, shared)
        for text in (gap.prompt[:-1] for gap in gaps):
            if not self._path(text).exists():
                runtime.restore(shared, len(self._beginning))
                TokenTree(runtime, self._beginning).read([text])
                self._keep(text, runtime.save(np.arange(len(self._beginning), len(text))))

    @cached_property
    def shared(self) -> Tensor:
        """Those of the beginning that all prompts have."""
        return torch.from_numpy(np.load(self._path(self._beginning)))

    def own(self, gap: Gap) -> Tensor:
        """Those of the rest of a prompt."""
        return torch.from_numpy(np.load(self._path(gap.prompt[:-1])))

    def _keep(self, text: tuple[int, ...], saved: Saved) -> None:
        with replacing(self._path(text)) as partial, partial.open("wb") as file:
            np.save(file, np.stack(saved).astype(np.float16))

    def _path(self, text: tuple[int, ...]) -> Path:
        key = self._files.base_version, len(self._beginning), text
        return self._folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.npy"


class TrainableChat(Trainable):
    batch, batches = 4, 2

    def __init__(self, files: ModelFiles, readings: Readings) -> None:
        super().__init__()
        self._base, self._readings, self.version = files.name, readings, files.base_version
        self.model = Pretrained(files.name).model(AutoModelForCausalLM, files.config["model_type"], torch.bfloat16)
        self._adapted: dict[str, Adapted] = {}
        for name in adaptable(files.config):
            layer = self.model.get_submodule(name)
            down = nn.init.kaiming_uniform_(torch.empty(RANK, layer.in_features), a=5**0.5)
            self._adapted[name] = Adapted(layer, down, torch.zeros(layer.out_features, RANK))
            self.model.set_submodule(name, self._adapted[name])
        pack_in_bytes(self.model.model)
        self.model.float()

    def forward(self, examples: Sequence[Example]) -> Loss:
        """The answers are laid end to end, and a mask shows each one its own prompt."""
        gaps = cast(Sequence[Gap], examples)
        parts = [self._readings.shared, *map(self._readings.own, gaps)]
        past, cache = torch.cat(parts, dim=2).float(), DynamicCache()
        for index, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys[None], values[None], index)
        tokens = torch.tensor([token for gap in gaps for token in (gap.prompt[-1], *gap.answer[:-1])])
        positions = torch.cat([torch.arange(len(gap.answer)) + len(gap.prompt) - 1 for gap in gaps])
        sees = torch.cat(
            [
                torch.ones(len(tokens), parts[0].shape[2]),
                torch.block_diag(
                    *(torch.ones(len(gap.answer), own.shape[2]) for gap, own in zip(gaps, parts[1:], strict=True))
                ),
                torch.block_diag(*(torch.ones(len(gap.answer), len(gap.answer)).tril() for gap in gaps)),
            ],
            dim=1,
        )
        mask = (1 - sees) * torch.finfo(torch.float32).min
        logits = self.model(tokens[None], mask[None, None], positions[None], cache, use_cache=True).logits[0]
        wanted = torch.tensor([token for gap in gaps for token in gap.answer])
        return Loss(nn.functional.cross_entropy(logits, wanted, reduction="sum"), len(tokens))

    def export(self, folder: Path) -> None:
        tensors = {
            f"{name}.weight.{half}": factor.detach().numpy()
            for name, layer in self._adapted.items()
            for half, factor in (("down", layer.down), ("up", layer.up))
        }
        write_adapter(folder, self._base, tensors, "lm")


def train_adapter(
    files: ModelFiles,
    gaps: Sequence[Gap],
    readings: Readings,
    held_out: int,
    passes: int,
    folder: Path,
    report: Callable[[History], None],
) -> History:
    """Trains into `folder` on all but `held_out` of the gaps. The same call resumes a run that was killed."""
    shuffled = Random(0).sample(gaps, len(gaps))
    validation, training = shuffled[:held_out], shuffled[held_out:]
    torch.manual_seed(0)
    model = TrainableChat(files, readings)
    tokens = passes * sum(len(gap.answer) for gap in training)
    schedule = Schedule(tokens, LEARNING_RATE, validations=2 * passes, patience=2)
    folder.mkdir(parents=True, exist_ok=True)
    return train(
        Accelerator(cpu=True),
        model,
        Passes(training, model.batch, model.batches),
        in_batches(validation, model.batch),
        schedule,
        folder,
        hashlib.sha256(repr((model.version, schedule, training)).encode()).hexdigest(),
        report,
    )
