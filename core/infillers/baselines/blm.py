"""`blm`: fills a slot by actions of the Blank Language Model, in whatever order it chooses.

Slots are filled one after another, because the engine ranks each before it goes on to the next.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor

from core.infillers.baselines import weights
from core.infillers.baselines.blm_network import LEFT, RIGHT, BlankModel
from core.infillers.baselines.network import Baseline
from core.infillers.baselines.scratch import LONGEST_FILL
from core.infillers.baselines.searched import Fill, SearchedSteps, seed_from
from core.infillers.loader import Loader
from core.infillers.protocol import Move, Next, Steps
from core.infillers.registry import Source
from core.infillers.steps import KnownSteps, shortlist
from core.networks.pretrained import torch_device
from core.text.template import Example, Template

_DRAWS = 16
_TEMPERATURE = 0.7
_ROOT = -1


def load(source: Source, loader: Loader) -> "BlankInfiller":
    adapter = weights.required(source)
    network, _ = weights.read(adapter, BlankModel)
    return BlankInfiller(network.requires_grad_(False).to(torch_device(loader.settings)), adapter.digest())


@dataclass
class Trajectory:
    content: Fill
    """The slot's tokens, with <m> for each blank that is still open."""
    log_probability: float = 0.0
    history: list[Fill] = field(default_factory=list)
    """The content after each action."""


class BlankInfiller(Baseline[BlankModel]):
    def begin(self, template: Template) -> Steps:
        return SearchedSteps(LeftToRight(self.network, template), partial(self._search, template))

    def log_probabilities(self, example: Example) -> list[list[float]]:
        """By writing from left to right. The sum over all orders cannot be computed."""
        steps, end = LeftToRight(self.network, example.template), self.vocabulary.end
        slots: list[list[float]] = []
        move = steps.first
        for fill, role in zip(example.fills, example.template.roles, strict=True):
            slots.append([])
            for token in [*self.vocabulary.encode_fill(fill, role), end]:
                ((node, row),) = steps.predict([move])
                slots[-1].append(float(row[token]))
                move = Move(node, token, move.slot + (token == end))
        return slots

    def _search(self, template: Template, earlier: tuple[Fill, ...]) -> dict[Fill, float]:
        """A fill of n tokens can be written in n! orders, so one order's probability is multiplied by that."""
        found: dict[Fill, float] = {}
        for each in self.trajectories(template, earlier):
            estimate = each.log_probability + math.lgamma(len(each.content) + 1)
            found[each.content] = max(estimate, found.get(each.content, -math.inf))
        return found

    def trajectories(self, template: Template, earlier: tuple[Fill, ...] = ()) -> list[Trajectory]:
        """Writes the slot after the `earlier` fills several times. The first takes the likeliest action throughout."""
        network, random = self.network, np.random.default_rng(seed_from(template, earlier))
        texts, drawn = network.texts(template), [Trajectory((network.blank,)) for _ in range(_DRAWS)]
        for _ in range(LONGEST_FILL):
            if not (growing := [each for each in drawn if network.blank in each.content]):
                break
            contents = list(dict.fromkeys(each.content for each in growing))
            canvases = [network.canvas(template, texts, (*earlier, content)) for content in contents]
            read = zip(contents, canvases, network.states(canvases), strict=True)
            blanks = {content: states[canvas.blanks[len(earlier)]] for content, canvas, states in read}
            for each in growing:
                self._act(each, blanks[each.content], None if each is drawn[0] else random)
        return [each for each in drawn if network.blank not in each.content]

    def _act(self, trajectory: Trajectory, blanks: Tensor, random: np.random.Generator | None) -> None:
        def pick(scores: Tensor) -> int:
            row = scores.cpu().numpy()
            chosen = int(np.argmax(row / _TEMPERATURE + (random.gumbel(size=len(row)) if random else 0.0)))
            trajectory.log_probability += float(row[chosen])
            return chosen

        network, content = self.network, trajectory.content
        blank = pick(network.choice(blanks)[:, 0].log_softmax(0))
        written: Fill = ()
        if (token := pick(network.token_scores(blanks[blank]))) not in (self.vocabulary.end, network.blank):
            sides = pick(network.opening_scores(blanks[blank], torch.tensor(token, device=network.device)))
            written = (*[network.blank] * bool(sides & LEFT), token, *[network.blank] * bool(sides & RIGHT))
        place = [place for place, each in enumerate(content) if each == network.blank][blank]
        trajectory.content = (*content[:place], *written, *content[place + 1 :])
        trajectory.history.append(trajectory.content)


class LeftToRight(KnownSteps):
    """The model, given that it never opens a blank on the left of a token."""

    def __init__(self, network: BlankModel, template: Template) -> None:
        super().__init__(Move(_ROOT, network.vocabulary.end, 0))
        self._network, self._template, self._texts = network, template, network.texts(template)
        self._nodes: list[tuple[tuple[Fill, ...], Tensor]] = []  # the slots so far, and the state of the open blank

    def _make(self, moves: list[Move]) -> list[Next]:
        vocabulary = self._network.vocabulary
        return [shortlist(node, row, vocabulary.end, vocabulary.size) for node, row in self.predict(moves)]

    def predict(self, moves: Sequence[Move]) -> list[tuple[int, np.ndarray]]:
        """The node that each move leads to, and the log-probability of every token after it."""
        network, end = self._network, self._network.vocabulary.end
        written = [self._slots(move) for move in moves]
        canvases = [
            network.canvas(self._template, self._texts, (*slots[:-1], (*slots[-1], network.blank))) for slots in written
        ]
        places = [canvas.blanks[len(slots) - 1][0] for canvas, slots in zip(canvases, written, strict=True)]
        states = network.states(canvases)[range(len(moves)), places]
        openings = network.opening_scores(states[:, None], torch.arange(network.vocabulary.size, device=network.device))
        rows = network.token_scores(states) + openings[..., [0, RIGHT]].logsumexp(-1)
        found = []
        for move, slots, state, row in zip(moves, written, states, rows, strict=True):
            if slots[-1]:
                last = network.opening_scores(self._nodes[move.parent][1], row.new_tensor(move.token).long())
                stops, goes_on = last[[0, RIGHT]].log_softmax(0)
                row[end] = -torch.inf
                row = row.log_softmax(0) + goes_on
                row[end] = stops
            found.append((len(self._nodes), row.log_softmax(0).cpu().numpy()))
            self._nodes.append((slots, state))
        return found

    def _slots(self, move: Move) -> tuple[Fill, ...]:
        slots = () if move.parent == _ROOT else self._nodes[move.parent][0]
        return (*slots, ()) if move.token == self._network.vocabulary.end else (*slots[:-1], (*slots[-1], move.token))
