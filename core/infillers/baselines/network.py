"""What a baseline's network must do, and the infiller that any such network makes."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from core.infillers.baselines.rows import UNSCORED, PlacedColumns, PlacedToken, Script, padded, sights
from core.infillers.protocol import Move, Next, Steps
from core.infillers.steps import KnownSteps, nearness, shortlist
from core.networks.byte_pairs import BytePairs
from core.networks.pretrained import centred, runtime_name
from core.text.template import Example, Template

_ROOT = -1


class Network(nn.Module):
    vocabulary: BytePairs

    @property
    def embeddings(self) -> Tensor:
        """[V, W]."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return self.embeddings.device

    def script(self, template: Template) -> Script:
        raise NotImplementedError

    def condition(self, script: Script) -> Any:
        """Encodes the template for the decoder. The result is passed to `read` as `context`."""
        raise NotImplementedError

    def read(
        self, context: Any, rows: PlacedColumns, seen: Tensor, past: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """The states [B, T, W] of the rows, and from each layer what later rows will attend to, [B, T, X].

        `past` is that of P earlier rows, [layers, B, P, X], and `seen` is [T, P + T].
        """
        raise NotImplementedError

    def logits(self, states: Tensor, rows: PlacedColumns) -> Tensor:
        """[N, V], from states [N, W]."""
        raise NotImplementedError


Kind = TypeVar("Kind", bound=Network)


class Baseline(Generic[Kind]):
    def __init__(self, network: Kind, version: str) -> None:
        self.network, self.vocabulary = network, network.vocabulary
        self.version, self.runtime = version, runtime_name(network.device)

    @torch.no_grad()
    def begin(self, template: Template) -> Steps:
        script = self.network.script(template)
        return CachedSteps(self.network, script, self.network.condition(script))

    @torch.no_grad()
    def log_probabilities(self, example: Example) -> list[list[float]]:
        network, script = self.network, self.network.script(example.template)
        rows, targets = script.lay_out(example)
        table, _ = padded([rows], network.device)
        states, _ = network.read(network.condition(script), table, sights(table.stream[0]))
        scored = [index for index, target in enumerate(targets) if target != UNSCORED]
        predicted = network.logits(states[0, scored], table[0, scored]).log_softmax(-1)
        slots: list[list[float]] = [[] for _ in example.fills]
        for index, row in zip(scored, predicted, strict=True):
            slots[rows[index].slot].append(row[targets[index]].item())
        return slots

    def nearness(self, words: Sequence[str]) -> np.ndarray:
        return nearness(centred(self.network.embeddings.detach()), self.vocabulary, words)[: self.vocabulary.size]


class CachedSteps(KnownSteps):
    """Every continuation of one template, as a tree of rows. Each row goes through the network once."""

    def __init__(self, network: Network, script: Script, context: Any) -> None:
        super().__init__(Move(_ROOT, network.vocabulary.end, 0))
        self._network, self._script, self._context = network, script, context
        self._rows: list[PlacedToken] = []
        self._lineages: list[frozenset[int]] = []  # the nodes that each sees, itself among them
        self._kept: list[Tensor] = []  # [layers, X] each

    def _grow(self, move: Move) -> int:
        """Adds the move's rows, and returns the last."""
        node = move.parent
        for row in self._script.follow(None if node == _ROOT else self._rows[node], move.token):
            goes_on = node != _ROOT and self._rows[node].stream == row.stream
            earlier, node = self._lineages[node] if goes_on else frozenset(), len(self._rows)
            self._rows.append(row)
            self._lineages.append(earlier | {node})
        return node

    @torch.no_grad()
    def _make(self, moves: list[Move]) -> list[Next]:
        network, vocabulary, start = self._network, self._network.vocabulary, len(self._rows)
        tips = [self._grow(move) for move in moves]
        lineages = self._lineages[start:]
        nodes = sorted(set().union(*lineages))
        seen = torch.tensor([[node in lineage for node in nodes] for lineage in lineages], device=network.device)
        past = [self._kept[node] for node in nodes if node < start]
        table, _ = padded([self._rows[start:]], network.device)
        states, kept = network.read(self._context, table, seen, torch.stack(past, 1)[:, None] if past else None)
        self._kept += torch.cat(kept).unbind(1)
        places = [tip - start for tip in tips]
        rows = network.logits(states[0, places], table[0, places]).log_softmax(-1).cpu().numpy()
        return [shortlist(tip, row, vocabulary.end, vocabulary.size) for tip, row in zip(tips, rows, strict=True)]
