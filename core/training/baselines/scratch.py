"""What training from scratch shares, and that of `self-attn` and `tcvae`. A new model first fits its tokenizer."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from torch.nn.attention import SDPBackend, sdpa_kernel

from core.base.errors import InkfillError
from core.infillers.baselines import weights
from core.infillers.baselines.scratch import Scratch, TrainingBatch, fit_tokenizer
from core.infillers.baselines.self_attn import SelfAttention
from core.infillers.baselines.tcvae import Tcvae
from core.infillers.registry import Source
from core.text.template import Example
from core.training.loop import Loss, Trainable

_TCVAE = {"width": 256, "heads": 4, "inner": 768, "layers": 2, "latent": 64, "shared": True}
_LSTM = {"new": {"width": 192, "encoder": 160, "decoder": 256}}
SHAPES: dict[str, dict[str, weights.Settings]] = {
    "seq2seq": _LSTM,
    "tigs": _LSTM,
    "maskgan": _LSTM,
    "blm": {"new": {"width": 192, "heads": 4, "inner": 512, "layers": 3, "opening": 64}},
    "self-attn": {"new": {"width": 256, "heads": 4, "inner": 512, "layers": 3}},
    "tcvae": {
        "new": _TCVAE,
        "no-latent": _TCVAE | {"latent": 0},
        "no-sharing": _TCVAE | {"shared": False},
        "neither": _TCVAE | {"latent": 0, "shared": False},
    },
}
"""What `--model FAMILY:SHAPE` starts from."""

FREE_NATS = 6.0
"""Each example may have this much KL without penalty.

Otherwise the decoder learns to ignore z, and the KL falls to 0.
"""
# On a CPU, fused attention has a slower backward pass than plain attention for sentences this short.
ATTENTION = SDPBackend.MATH
_FIRST_KL_WEIGHT = 0.05
_ANNEALING = 0.25  # The KL's weight rises to 1 over about this share of the run.

Kind = TypeVar("Kind", bound=Scratch)


class FromScratch(Trainable, Generic[Kind]):
    kind = "A transformer"

    def __init__(self, build: Callable[[weights.Settings], Kind], source: Source, texts: Sequence[str]) -> None:
        super().__init__()
        self._source, shapes = source, SHAPES[source.family]
        self.network: Kind
        if source.adapter:
            self.network, self._settings = weights.read(source.adapter, build)
            self.version = source.adapter.digest()
        elif source.base in shapes:
            self._settings = shapes[source.base] | {"tokenizer": fit_tokenizer(texts)}
            self.network = build(self._settings)
            self.version = hashlib.sha256(repr(self._settings).encode()).hexdigest()[:12]
        else:
            names = ", ".join(f"{source.family}:{name}" for name in shapes)
            raise InkfillError(f"{source.family} is trained from scratch, not from {source.base}. Choose {names}.")
        count = sum(weight.numel() for weight in self.network.parameters())
        self.summary = f"{self.kind} of {count / 1e6:.1f} million weights (`{source.family}:{source.base}`)"

    def export(self, folder: Path) -> None:
        weights.write(folder, self._source.family, self._source.base, self._settings, self.network)


class TrainableSelfAttention(FromScratch[SelfAttention]):
    batch, batches = 32, 2

    def forward(self, examples: Sequence[Example]) -> Loss:
        batch = TrainingBatch(self.network, examples)
        with sdpa_kernel(ATTENTION):
            states, _ = self.network.read(self.network.remember(batch.scripts), batch.rows, batch.seen)
            return Loss(batch.nats(states), batch.tokens)


class TrainableTcvae(FromScratch[Tcvae]):
    """Validation uses the whole variational bound, so that the model cannot score well by hiding the answer in z."""

    batch, batches = 16, 2
    figures = ("KL",)

    def forward(self, examples: Sequence[Example]) -> Loss:
        with sdpa_kernel(ATTENTION):
            nats, divergence, tokens = self.network.bound(examples)
        weight = min(1.0, _FIRST_KL_WEIGHT + self.progress / _ANNEALING)
        objective = nats + weight * divergence.clamp(min=FREE_NATS * len(examples))
        return Loss(nats + divergence, tokens, objective, (divergence.item() / len(examples),))


def trainable(source: Source, texts: Sequence[str]) -> Trainable:
    if source.family == "tcvae":
        return TrainableTcvae(Tcvae, source, texts)
    return TrainableSelfAttention(SelfAttention, source, texts)
