"""Cached decoding: every continuation of one template, with each token's keys and values computed and kept once."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from core.infillers.baselines.gpt2.layout import InputColumns, InputToken, Layout
from core.infillers.baselines.gpt2.network import Gpt2Network
from core.text.template import Template


class Step(NamedTuple):
    """All that the network needs to read some new tokens."""

    rows: list[InputToken]
    sights: Tensor
    history: Tensor
    """A copy of the earlier keys and values, which A-TIP calls H: [layers, 2, heads, tokens, D / heads]."""


class Gpt2Tree:
    """A node is a token. The first nodes are the corrupted text, and answers grow from its last, `root`."""

    @torch.no_grad()
    def __init__(self, network: Gpt2Network, template: Template) -> None:
        self._network, self._layout = network, Layout(template, network.vocabulary, network.format)
        self._rows = list(self._layout.text)
        self.root = len(self._rows) - 1
        _, self._pool = network.read(
            network.embed(InputColumns(self._rows, network.device)), network.own_sights(self._rows)
        )
        # Maps each node to the answer nodes that lead to it, itself included.
        self._lineage: dict[int, tuple[int, ...]] = {self.root: ()}

    def step(self, parents: Sequence[int], tokens: Sequence[int]) -> Step:
        """For a token under each parent. The history is the text, then the nodes that lead to any of the parents."""
        device = self._network.device
        rows = [self._layout.follow(self._rows[parent], token) for parent, token in zip(parents, tokens, strict=True)]
        nodes = [*range(self.root + 1), *sorted({node for parent in parents for node in self._lineage[parent]})]
        lineages = [set(self._lineage[parent]) for parent in parents]
        before = torch.tensor([[node <= self.root or node in lineage for node in nodes] for lineage in lineages])
        earlier = torch.cat([before, torch.eye(len(rows), dtype=torch.bool)], dim=1).to(device)
        keys = InputColumns([*(self._rows[node] for node in nodes), *rows], device)
        return Step(
            rows, self._network.format.sights(InputColumns(rows, device), keys, earlier), self._pool[:, :, :, nodes]
        )

    def predict(self, step: Step) -> tuple[Tensor, Tensor]:
        """The log-probabilities [R, V] of what follows, and the rows' own keys and values. The tree is unchanged.

        Both are differentiable in `step.history`.
        """
        network, rows = self._network, InputColumns(step.rows, self._network.device)
        states, keys_and_values = network.read(network.embed(rows), step.sights, step.history)
        return network.predict(states, rows), keys_and_values

    @torch.no_grad()
    def grow(self, parents: Sequence[int], tokens: Sequence[int]) -> tuple[range, Tensor]:
        """Adds a token under each parent. Returns the new nodes and the log-probabilities [R, V] of what follows."""
        step = self.step(parents, tokens)
        log_probabilities, new = self.predict(step)
        nodes = range(len(self._rows), len(self._rows) + len(parents))
        if (capacity := self._pool.shape[3]) < nodes.stop:
            self._pool = torch.nn.functional.pad(self._pool, (0, 0, 0, 2 * nodes.stop - capacity))
        self._pool[:, :, :, nodes.start : nodes.stop] = new
        self._rows += step.rows
        self._lineage |= {node: (*self._lineage[parent], node) for node, parent in zip(nodes, parents, strict=True)}
        return nodes, log_probabilities
