"""Lets a model that finds whole fills by a search of its own be followed token by token, as the sampler needs.

    P(fill) = (found(fill) + e * left_to_right(fill)) / (1 + e)

`found` shares its probability among the fills that the search found. The small share `e` goes to the same network
writing from left to right, so that there is still a fill where the writer's rules forbid all of those.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from core.infillers.protocol import Move, Next, Steps
from core.infillers.steps import KnownSteps

Fill = tuple[int, ...]
FillSearch = Callable[[tuple[Fill, ...]], dict[Fill, float]]
"""Takes the fills of the slots so far, and gives some for the next slot, each with its log-probability."""

_FALLBACK = math.log(0.05)


def seed_from(*key: object) -> int:
    """A search's chance is decided by what it is asked, so that a request can be repeated."""
    return crc32(ascii(key).encode())


class _Written(NamedTuple):
    earlier: tuple[Fill, ...]
    begun: Fill
    fallback: dict[int, float]
    """For each next token, the log of the left-to-right share of the fills that go on with it."""


class SearchedSteps(KnownSteps):
    def __init__(self, left_to_right: Steps, search: FillSearch) -> None:
        super().__init__(left_to_right.first)
        self._left_to_right, self._search, self._end = left_to_right, cache(search), left_to_right.first.token
        self._nodes: dict[int, _Written] = {}

    def _make(self, moves: list[Move]) -> list[Next]:
        return [self._mixed(*pair) for pair in zip(moves, self._left_to_right.follow(moves), strict=True)]

    def _mixed(self, move: Move, plain: Next) -> Next:
        parent, share = self._nodes.get(move.parent), _FALLBACK
        if parent is None:
            earlier: tuple[Fill, ...] = ()
            begun: Fill = ()
        elif move.token == self._end:
            earlier, begun = (*parent.earlier, parent.begun), ()
        else:
            earlier, begun = parent.earlier, (*parent.begun, move.token)
            share = parent.fallback.get(move.token, min(parent.fallback.values()))
        fallback = dict(zip(plain.tokens.tolist(), (share + plain.log_probabilities).tolist(), strict=True))
        self._nodes[plain.node] = _Written(earlier, begun, fallback)

        found, masses = self._search(earlier), defaultdict(lambda: -math.inf, fallback)
        total = np.logaddexp.reduce(list(found.values()))
        for fill, log_probability in found.items():
            if fill[: len(begun)] == begun:
                token = (*fill, self._end)[len(begun)]
                masses[token] = np.logaddexp(masses[token], log_probability - total)
        values = np.array(list(masses.values()))
        return Next(plain.node, np.array(list(masses), np.int32), values - np.logaddexp.reduce(values))
