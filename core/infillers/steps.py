"""What the families share behind the protocol."""

from collections.abc import Sequence

import numpy as np

from core.infillers.protocol import Move, Next, Tokens

_PLAUSIBLE = 12.0  # nats below the likeliest token
_LEAST_TOKENS = 200


class KnownSteps:
    """Steps that make each move once."""

    breadth = 1.0

    def __init__(self, first: Move) -> None:
        self.first = first
        self._known: dict[Move, Next] = {}

    def follow(self, moves: Sequence[Move]) -> list[Next]:
        if new := [move for move in dict.fromkeys(moves) if move not in self._known]:
            self._known.update(zip(new, self._make(new), strict=True))
        return [self._known[move] for move in moves]

    def _make(self, moves: list[Move]) -> list[Next]:
        raise NotImplementedError


def shortlist(node: int, row: np.ndarray, end: int, size: int) -> Next:
    """From a row of log-probabilities: `end`, then the plausible ones of the first `size` tokens.

    Even where the model is sure, there are enough to choose from once the rules have struck some out.
    """
    floor = row[:size].max() - _PLAUSIBLE
    while len(tokens := np.flatnonzero(row[:size] > floor)) < min(_LEAST_TOKENS, len(row), size) and floor > -100:
        floor -= 3
    tokens = np.concatenate([[end], tokens[tokens != end]])
    return Next(node, tokens.astype(np.int32), row[tokens])


def nearness(embeddings: np.ndarray, vocabulary: Tokens, words: Sequence[str]) -> np.ndarray:
    """Each token's highest cosine with the first token of any of the words."""
    firsts = [ids[0] for ids in map(vocabulary.encode, words) if ids and vocabulary.pieces[ids[0]] != " "]
    norms = np.sqrt(np.einsum("vd,vd->v", embeddings, embeddings))
    cosines = np.einsum("vd,wd->vw", embeddings, embeddings[firsts]) / norms[:, None] / norms[firsts]
    return cosines.max(axis=1, initial=0.0)
