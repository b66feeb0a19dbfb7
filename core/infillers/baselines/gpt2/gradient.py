"""Lets gradient steering work on `atip` and `ilm`. The history is the corrupted text and the answers so far."""

from collections.abc import Generator, Sequence
from typing import cast
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from core.attributes.discriminator import Discriminator
from core.attributes.heads import Head, head_for
from core.infillers.baselines.gpt2.infiller import Gpt2Infiller, Gpt2Steps
from core.infillers.baselines.gpt2.reader import Gpt2Reader
from core.infillers.baselines.gpt2.tree import Step
from core.infillers.differentiable import Histories
from core.infillers.loader import Loader
from core.infillers.protocol import Move, Steps
from core.infillers.registry import GPT2
from core.networks.pretrained import Pretrained


def load(infiller: Gpt2Infiller, loader: Loader) -> "DifferentiableGpt2":
    return DifferentiableGpt2(Gpt2Reader(Pretrained(GPT2), infiller.network.device))


class DifferentiableGpt2:
    step_size = 3.0

    def __init__(self, reader: Gpt2Reader) -> None:
        self.vocabulary, self.embeddings = reader.vocabulary, reader.embeddings
        self.means, self.features, self._encoder = reader.means, reader.texts, reader.name
        self._heads: WeakKeyDictionary[Discriminator, Head] = WeakKeyDictionary()

    def histories(self, steps: Steps, moves: Sequence[Move]) -> Histories:
        tree = cast(Gpt2Steps, steps).tree
        alone = [tree.step([move.parent], [move.token]) for move in moves]
        # One batch, in which each row sees only its own copy of the history, and itself.
        behind = torch.block_diag(*(step.sights[:, :-1] for step in alone))
        sights = torch.cat([behind, torch.block_diag(*(step.sights[:, -1:] for step in alone))], 1)

        def predict(histories: list[Tensor]) -> Tensor:
            return tree.predict(Step([step.rows[0] for step in alone], sights, torch.cat(histories, 3)))[0]

        return Histories([step.history for step in alone], predict)

    def head(self, discriminator: Discriminator) -> Generator[None, None, Head]:
        if discriminator not in self._heads:
            self._heads[discriminator] = yield from head_for(discriminator, self._encoder, self.features)
        return self._heads[discriminator]
