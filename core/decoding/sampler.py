"""The decoding loop: draws distinct fills for one blank, for any number of searches in one batch.

Each search is a stochastic beam search (Kool, van Hoof and Welling, 2019), which samples without replacement: where
the model is sure of one word, the other samples are spent on its rivals and not on copies of it. Without a source of
chance there is no noise, and it is plain beam search.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event
from typing import Protocol

import numpy as np

from core.base.errors import Stopped
from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank
from core.infillers.protocol import Move, Next, Steps
from core.text.template import Role

_TAIL = 6.0  # tokens this many nats below the best are not drawn
_FORCED_END = -8.0  # an end that the model thinks less likely than this has cut the fill short
_HURRY = 6.0
_BEAMS_OVER_BUDGET = 3


class Restraints(Protocol):
    """What a fill may be as it grows. Its text has a leading space, and has a part on each side of each keyword."""

    rules: FillRules
    blank: OpenBlank
    roles: list[Role]
    max_tokens: int

    def choices(self, text: str, part: int) -> np.ndarray:
        """A mask of the tokens that may come next, going by their class alone."""

    def admits(self, text: str) -> bool:
        """Whether a fill may begin like this."""

    def may_end(self, text: str, part: int) -> bool:
        """Whether the part may end here: before a keyword, or for good."""


@dataclass(frozen=True)
class Start:
    """Where a fill can begin: after the fills that one candidate has so far."""

    steps: Steps
    move: Move
    form: Restraints
    bias: "Bias | None" = None
    log_weight: float = 0.0


@dataclass(frozen=True)
class Beam:
    """A fill as tokens, whole or begun.

    `move` is its last token, which the model has not read yet. Once the fill is whole, that opens the next blank.
    """

    start: int
    move: Move
    text: str = ""
    word: tuple[int, ...] = ()
    """The tokens of the word being written."""
    part: int = 0
    length: int = 0
    log_probability: float = 0.0
    """By the unsteered model, of `length` tokens, end markers included."""
    last_log_probability: float = 0.0
    log_chance: float = 0.0
    """Of being drawn."""
    key: float = 0.0
    """`log_chance` with Gumbel noise: the beams that are kept are those with the highest keys."""
    whole: bool = False
    previous: "Beam | None" = field(default=None, compare=False, repr=False)
    """The same fill, a token shorter."""


Bias = Callable[[Beam, np.ndarray, np.ndarray], np.ndarray]
"""What to add to the log-probabilities of the tokens that may follow a beam."""


class Search:
    def __init__(
        self,
        starts: Sequence[Start],
        count: int,
        pieces: Sequence[str],
        temperature: float,
        random: np.random.Generator | None,
        hurry: bool = False,
        budget: float = math.inf,
        likeliest: int | None = None,
    ) -> None:
        """With `hurry`, fills are pressed to end as soon as the rules allow: the way out when none ended in time.

        Once the model has read `budget` tokens for it, the search goes on with only a few beams, and hurries.
        With `likeliest`, a fill is given up as soon as that many whole ones are likelier.
        """
        self.starts, self._pieces, self._hurry = starts, pieces, hurry
        self._budget, self.spent, self._likeliest = budget, 0, likeliest
        self._count = math.ceil(count * starts[0].steps.breadth)
        self.temperature, self._random = temperature, random
        self.whole: list[Beam] = []
        self.growing = [
            Beam(
                index,
                start.move,
                log_chance=start.log_weight,
                key=start.log_weight + (float(random.gumbel()) if random else 0.0),
            )
            for index, start in enumerate(starts)
        ]

    @cached_property
    def _stops(self) -> np.ndarray:
        return np.array([piece == "." for piece in self._pieces])

    def advance(self, nexts: Sequence[Next]) -> None:
        self.spent += len(nexts)
        if self.spent > self._budget:
            self._hurry, self._count = True, min(self._count, _BEAMS_OVER_BUDGET)
        options = [option for pair in zip(self.growing, nexts, strict=True) for option in self._options(*pair)]
        kept: dict[tuple[int, str, int, bool], Beam] = {}
        for key, log_chance, beam, following, place in sorted(options, key=lambda option: -option[0]):
            if len(kept) + sum(whole.key > key for whole in self.whole) >= self._count:
                break
            if child := self.child(beam, following, place, log_chance, key):
                kept.setdefault((child.start, child.text, child.part, child.whole), child)
        # A finished fill that better ones have pushed out has been paid for, so it stays among the results.
        self.whole += [beam for beam in kept.values() if beam.whole]
        self.growing = [beam for beam in kept.values() if not beam.whole]
        if self._likeliest and len(self.whole) >= self._likeliest:
            self.whole = sorted(self.whole, key=lambda beam: -beam.log_probability)[: self._likeliest]
            self.growing = [beam for beam in self.growing if beam.log_probability > self.whole[-1].log_probability]

    def allowed(self, beam: Beam, following: Next) -> np.ndarray:
        """The places in `following` of the tokens whose class may come next."""
        form, (_, tokens, log_probabilities) = self.starts[beam.start].form, following
        allowed = form.choices(beam.text, beam.part)[tokens] & (beam.length < form.max_tokens)
        last_part = beam.part + 1 == len(form.roles)
        natural = self._hurry or log_probabilities[0] > _FORCED_END or not allowed.any() or not last_part
        allowed[0] = natural and form.may_end(beam.text, beam.part)
        return np.flatnonzero(allowed)

    def _options(self, beam: Beam, following: Next) -> Iterator[tuple[float, float, Beam, Next, int]]:
        start, (_, tokens, log_probabilities) = self.starts[beam.start], following
        places = self.allowed(beam, following)
        if not len(places):
            return
        scores = log_probabilities[places].astype(np.float64)
        scores = scores / self.temperature + (start.bias(beam, tokens[places], scores) if start.bias else 0.0)
        if self._hurry:
            scores += _HURRY * (1 + beam.length / 4) * ((places == 0) | self._stops[tokens[places]])
        near = scores > scores.max() - (2 if self._hurry else 1) * _TAIL
        places, scores = places[near], scores[near] - scores.max()
        log_chances = beam.log_chance + scores - np.log(np.exp(scores).sum())
        noisy = log_chances + (self._random.gumbel(size=len(places)) if self._random else 0.0)
        best = np.argsort(-noisy)[: 2 * self._count]
        keys = noisy[best]
        if self._random:  # the children's keys, given that the highest of them is their parent's
            with np.errstate(divide="ignore"):
                keys = -np.logaddexp(-beam.key, np.log1p(-np.exp(keys - keys[0])) - keys)
        for key, log_chance, place in zip(
            keys.tolist(), log_chances[best].tolist(), places[best].tolist(), strict=True
        ):
            yield key, log_chance, beam, following, place

    def child(self, beam: Beam, following: Next, place: int, log_chance: float, key: float) -> Beam | None:
        """The beam with one more token, or None if that breaks a rule."""
        form, token, ends = self.starts[beam.start].form, int(following.tokens[place]), place == 0
        whole = ends and beam.part + 1 == len(form.roles)
        piece = "" if whole else f" {form.blank.keywords[beam.part]}" if ends else self._pieces[token]
        piece = piece if beam.text or piece.startswith(" ") else f" {piece}"
        if not whole and not form.admits(beam.text + piece):
            return None
        return replace(
            beam,
            move=Move(following.node, token, beam.move.slot + ends),
            text=beam.text + piece,
            word=(token,) if piece.startswith(" ") else (*beam.word, token),
            part=beam.part + ends,
            length=beam.length + 1,
            log_probability=beam.log_probability + float(following.log_probabilities[place]),
            last_log_probability=float(following.log_probabilities[place]),
            log_chance=log_chance,
            key=key,
            whole=whole,
            previous=beam,
        )


def run(searches: Sequence[Search], stop: Event | None = None) -> None:
    """Advances the searches together until every fill has ended. What they have in common is computed once."""
    while active := [search for search in searches if search.growing]:
        if stop and stop.is_set():
            raise Stopped
        moves: dict[Steps, list[Move]] = defaultdict(list)
        for search in active:
            for beam in search.growing:
                moves[search.starts[beam.start].steps].append(beam.move)
        nexts = {steps: iter(steps.follow(batch)) for steps, batch in moves.items()}
        for search in active:
            search.advance([next(nexts[search.starts[beam.start].steps]) for beam in search.growing])
