"""Trains a T5 checkpoint. Only the decoder changes, so stored discriminators, which read the encoder, still work."""

from collections.abc import Sequence
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import T5ForConditionalGeneration

from core.base.settings import Settings
from core.infillers.registry import Source
from core.networks.adapter import ROLE_VECTORS, write_adapter
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.network import Encoder
from core.networks.t5.runtime import Runtime, choose_runtime
from core.networks.t5.vocabulary import START
from core.text.template import ROLES, Example
from core.training.loop import RANK, Loss, Trainable

_IGNORED = -100
# T5's weights differ tenfold in size from layer to layer, and Adam's steps do not. So each update is scaled by the
# size of the weight that it changes.
_LORA_GAIN = 10.0
_ROLE_GAIN = 2.0


class TrainableT5(Trainable):
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, full: bool) -> None:
        super().__init__()
        self._checkpoint, self.version = checkpoint, checkpoint.version
        # Use the same encoder as filling does, which is faster and rounds in the same way.
        self._encoder = Encoder(checkpoint, runtime)
        self.model = T5ForConditionalGeneration.from_pretrained(
            checkpoint.folder, use_safetensors=True, dtype=torch.float32, dropout_rate=0.0
        ).requires_grad_(False)
        del self.model.encoder
        self._role_scale = _ROLE_GAIN * self.model.shared.weight.std().item()
        self.roles = nn.Parameter(self._stored(ROLE_VECTORS, torch.zeros(len(ROLES), checkpoint.shape.d_model)))
        self.roles.data /= self._role_scale
        self._replaced: dict[str, Tensor] = {}
        for name, weight in self.model.decoder.block.named_parameters("decoder.block"):
            if full:
                weight.requires_grad_(True).data = torch.from_numpy(checkpoint.weight(name))
            elif (stored := self._stored(name, weight)) is not weight:
                weight.data = stored
            else:
                continue
            self._replaced[name] = weight
        if not full:
            self._add_lora()

    def _stored(self, name: str, otherwise: Tensor) -> Tensor:
        """Training goes on from the checkpoint's adapter, where it has one."""
        stored = self._checkpoint.adapter.tensor(name) if self._checkpoint.adapter else None
        return otherwise if stored is None else torch.from_numpy(stored)

    def _add_lora(self) -> None:
        targets = r"decoder\.block\..*\.(q|k|v|o|wi|wi_0|wi_1|wo)"
        inject_adapter_in_model(LoraConfig(r=RANK, target_modules=targets), self.model)
        for name, (layer, down, up) in self._lora().items():
            layer.scaling["default"] = _LORA_GAIN * layer.weight.std().item()
            down.data = self._stored(f"{name}.down", down.data)
            up.data = self._stored(f"{name}.up", up.data) / layer.scaling["default"]

    def _lora(self) -> dict[str, tuple[LoraLinear, Tensor, Tensor]]:
        return {
            f"{name}.weight": (
                layer,
                layer.get_parameter("lora_A.default.weight"),
                layer.get_parameter("lora_B.default.weight"),
            )
            for name, layer in self.model.named_modules()
            if isinstance(layer, LoraLinear)
        }

    def forward(self, examples: Sequence[Example]) -> Loss:
        vocabulary = self._checkpoint.vocabulary
        contexts, inputs, roles, labels = [], [], [], []
        for example in examples:
            contexts.append(vocabulary.encode_template(example.template))
            answer, answer_roles = [], []
            for slot, (fill, role) in enumerate(zip(example.fills, example.template.roles, strict=True)):
                ids = [vocabulary.sentinels[slot], *vocabulary.encode_fill(fill, role)]
                answer += ids
                answer_roles += [1 + ROLES.index(role)] * len(ids)
            inputs.append([START, *answer])
            roles.append([0, *answer_roles])
            labels.append([_IGNORED, *answer[1:], vocabulary.sentinels[len(example.fills)]])
        memory = pad_sequence([torch.from_numpy(states) for states in self._encoder(contexts)], batch_first=True)
        role_vectors = nn.functional.pad(self.roles * self._role_scale, (0, 0, 1, 0))  # row 0: the start has no role
        logits = self.model(
            encoder_outputs=(memory.to(self.roles.device),),
            attention_mask=self._pad(contexts, START) != START,
            decoder_inputs_embeds=self.model.shared(self._pad(inputs, START)) + role_vectors[self._pad(roles, 0)],
            use_cache=False,
        ).logits  # [examples, steps, vocabulary]
        nats = nn.functional.cross_entropy(logits.flatten(0, 1), self._pad(labels, _IGNORED).flatten(), reduction="sum")
        return Loss(nats, tokens=sum(map(len, contexts)) + sum(map(len, inputs)))

    def _pad(self, rows: list[list[int]], padding: int) -> Tensor:
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=padding)
        return padded.to(self.roles.device)

    def export(self, folder: Path) -> None:
        tensors = {ROLE_VECTORS: self.roles * self._role_scale, **self._replaced}
        for name, (layer, down, up) in self._lora().items():
            tensors |= {f"{name}.down": down, f"{name}.up": up * layer.scaling["default"]}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        write_adapter(folder, self._checkpoint.name, arrays)


def trainable(source: Source, full: bool) -> TrainableT5:
    return TrainableT5(Checkpoint(source.base, source.adapter), choose_runtime(Settings()), full)
