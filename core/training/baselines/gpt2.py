"""Trains GPT-2 in A-TIP's or ILM's format. Its token and position embeddings stay frozen."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from core.infillers.baselines.gpt2.network import Gpt2Network
from core.infillers.baselines.gpt2.weights import merge, replace_weights
from core.infillers.registry import Source
from core.networks.adapter import write_adapter
from core.networks.pretrained import Pretrained
from core.text.template import Example
from core.training.loop import RANK, Loss, Trainable

_LORA_SCALE = 2
# On a CPU, the backward pass goes through only these shares of the inner layers, drawn afresh for each pack of examples
# (DropBP, Woo et al. 2024). The forward pass goes through all.
_FOLLOWED = {"attention": 0.5, "mlp": 0.25}
# The loss has the same gradient as the expected logit minus the target's logit. Sampling this many tokens estimates
# that without bias, and avoids a backward pass over the whole vocabulary.
_RIVALS = 32


class _Lora(nn.Module):
    """A LoRA layer that adds in place. peft's copies the output three times, which costs a twelfth of a CPU step."""

    def __init__(self, layer: Conv1D) -> None:
        super().__init__()
        inputs, outputs = layer.weight.shape
        self.layer = layer
        self.down = nn.Linear(inputs, RANK, bias=False).weight
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x).addmm_(x @ self.down.T, self.up.T, alpha=_LORA_SCALE)


class TrainableGpt2(Trainable):
    def __init__(self, source: Source, full: bool) -> None:
        super().__init__()
        base = Pretrained(source.base, source.adapter)
        self._source, self.version = source, base.version
        self.network = network = Gpt2Network(base, source.family)
        self._whole = dict(network.added.named_parameters("added"))
        self._lora: dict[str, _Lora] = {}
        blocks = dict(network.gpt2.h.named_parameters("gpt2.h"))
        if full:
            if source.adapter:
                merge(network, source.adapter)
            network.gpt2.h.requires_grad_(True)
            self._whole |= blocks
        else:
            stored = replace_weights(network, source.adapter) if source.adapter else {}
            self._whole |= {name: weight for name, weight in blocks.items() if name in stored}
            self._add_lora(stored)

    def _add_lora(self, stored: dict[str, Tensor]) -> None:
        """Training goes on from the stored adapter, where there is one."""
        for name, layer in list(self.network.named_modules()):
            if isinstance(layer, Conv1D):
                self._lora[f"{name}.weight"] = lora = _Lora(layer)
                self.network.set_submodule(name, lora)
                if f"{name}.weight.up" in stored:
                    lora.down.data = stored[f"{name}.weight.down"]
                    lora.up.data = stored[f"{name}.weight.up"] / _LORA_SCALE

    def forward(self, examples: Sequence[Example]) -> Loss:
        # Seeding with the examples makes a resumed run draw the same numbers.
        random, layers = Random(repr(examples)), len(self.network.gpt2.h)
        # Layers are skipped only in a single process, since averaging across processes needs every gradient.
        thrifty = self.network.device.type == "cpu" and not torch.distributed.is_initialized()

        def followed(part: str, layer: int) -> bool:
            return not thrifty or layer in (0, layers - 1) or random.random() < _FOLLOWED[part]

        states, rows, targets, _, tokens = self.network.answers(examples, followed)
        with torch.no_grad():
            predicted = self.network.predict(states, rows)
            nats = -predicted.gather(1, targets[:, None]).sum()
            generator = torch.Generator(states.device).manual_seed(random.getrandbits(63))
            rivals = predicted.exp_().multinomial(_RIVALS, replacement=True, generator=generator)
        logits = self.network.logits(states, rows, torch.cat([targets[:, None], rivals], 1))
        lead = (logits[:, 1:].mean(1) - logits[:, 0]).sum()
        return Loss(nats + (lead - lead.detach()), tokens)

    def export(self, folder: Path) -> None:
        tensors: dict[str, Tensor] = dict(self._whole)
        for name, lora in self._lora.items():
            tensors |= {f"{name}.down": lora.down, f"{name}.up": lora.up * _LORA_SCALE}
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        write_adapter(folder, self._source.base, arrays, self._source.family)


trainable = TrainableGpt2
