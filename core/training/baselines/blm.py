"""Trains `blm` by the paper's bound on a fill's likelihood, which is a mean over the orders of writing it.

    -log p(fill) <= -log n! - n * E[ mean over the tokens not yet written of log p(the action that writes it) ]

The expectation is over how many of the fill's n tokens are written, and which. One canvas estimates it for each slot.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch.nn.attention import sdpa_kernel

from core.infillers.baselines.blm_network import LEFT, RIGHT, BlankModel, Canvas
from core.infillers.baselines.searched import Fill, seed_from
from core.infillers.registry import Source
from core.text.template import Example
from core.training.baselines.scratch import ATTENTION, FromScratch
from core.training.loop import Loss, Trainable

_FINISHED = 0.25  # The chance that a slot before the last is shown whole, as earlier slots are when filling.


class Action(NamedTuple):
    slot: int
    """Counted over the whole batch."""
    blank: int
    """Among the slot's blanks."""
    token: int
    sides: int
    weight: float


class TrainableBlankModel(FromScratch[BlankModel]):
    batch, batches = 32, 1

    def forward(self, examples: Sequence[Example]) -> Loss:
        network, random = self.network, Random(seed_from(examples))
        canvases: list[Canvas] = []
        actions: list[Action] = []
        slots: list[tuple[int, list[int]]] = []  # the line and the blanks of each slot that is scored
        orders = 0.0
        for line, example in enumerate(examples):
            contents: list[Fill] = []
            scored: list[int] = []
            for slot, (fill, role) in enumerate(zip(example.fills, example.template.roles, strict=True)):
                tokens = tuple(network.vocabulary.encode_fill(fill, role))
                chance = 1.0 if slot == len(example.fills) - 1 else 1 - _FINISHED
                if random.random() >= chance:
                    contents.append(tokens)
                    continue
                tokens = tokens or (network.vocabulary.end,)
                contents.append(content := self._part_written(tokens, random))
                actions += self._actions(tokens, content, len(slots) + len(scored), 1 / chance)
                scored.append(slot)
                orders += math.lgamma(len(tokens) + 1) / chance
            canvases.append(network.canvas(example.template, network.texts(example.template), contents))
            slots += [(line, canvases[-1].blanks[slot]) for slot in scored]
        return Loss(self._nats(canvases, slots, actions) - orders, sum(len(each.rows) for each in canvases))

    def _part_written(self, tokens: Fill, random: Random) -> Fill:
        shown = random.sample(range(len(tokens)), random.randrange(len(tokens)))
        return tuple(token if place in shown else self.network.blank for place, token in enumerate(tokens))

    def _actions(self, tokens: Fill, content: Fill, slot: int, weight: float) -> list[Action]:
        """The action that would write each missing token next."""
        missing = [False, *(token == self.network.blank for token in content), False]
        actions, blank, share = [], -1, weight * len(tokens) / sum(missing)
        for token, left, own, right in zip(tokens, missing, missing[1:], missing[2:], strict=False):
            if own:
                blank += not left
                actions.append(Action(slot, blank, token, LEFT * left + RIGHT * right, share))
        return actions

    def _nats(
        self, canvases: Sequence[Canvas], slots: Sequence[tuple[int, list[int]]], actions: Sequence[Action]
    ) -> torch.Tensor:
        network, most = self.network, max(len(blanks) for _, blanks in slots)
        with sdpa_kernel(ATTENTION):
            states = network.states(canvases)
        lines = torch.tensor([[line] for line, _ in slots], device=network.device)
        places = lines.new_tensor([[*blanks, *[-1] * (most - len(blanks))] for _, blanks in slots])
        blanks, real = states[lines, places], places >= 0  # [slots, most, W]
        slot, blank, token, sides = lines.new_tensor([action[:4] for action in actions]).T
        choices = network.choice(blanks)[..., 0].masked_fill(~real, -torch.inf).log_softmax(1)[slot, blank]
        tokens = network.token_scores(blanks[real])[real.flatten().cumsum(0).view_as(real)[slot, blank] - 1, token]
        openings = network.opening_scores(blanks[slot, blank], token).take_along_dim(sides[:, None], 1)[:, 0]
        return -(choices + tokens + openings) @ states.new_tensor([action.weight for action in actions])


def trainable(source: Source, texts: Sequence[str]) -> Trainable:
    return TrainableBlankModel(BlankModel, source, texts)
