"""Span infilling with T5: each slot is a sentinel, and the decoder answers them in order."""

from collections.abc import Sequence

import numpy as np

from core.infillers.protocol import Move, Next
from core.lru import LRU
from core.t5.checkpoint import Checkpoint
from core.t5.network import ROOT, Decoder, Encoder, Tree
from core.t5.runtime import Runtime
from core.t5.vocabulary import START
from core.template import Example, Template

_PLAUSIBLE = 12.0  # nats below the likeliest token
_LEAST_TOKENS = 200
_CACHED_CONTEXTS = 64


class T5Infiller:
    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, runtime: Runtime) -> None:
        self.version = checkpoint.version
        self.vocabulary = checkpoint.vocabulary
        self.decoder = Decoder(checkpoint, encoder, runtime)
        self._encoder = encoder
        self._contexts: LRU[tuple[int, ...], np.ndarray] = LRU(_CACHED_CONTEXTS)

    def _tree(self, template: Template) -> tuple[Tree, int]:
        """The tree of the template's continuations, and the node of the decoder's start token."""
        (context,) = self._contexts.fetch([tuple(self.vocabulary.encode_template(template))], self._encoder)
        tree = Tree(self.decoder, context)
        return tree, tree.grow([ROOT], [START], [None])[0][0]

    def begin(self, template: Template) -> "T5Steps":
        return T5Steps(*self._tree(template), template, self.vocabulary.sentinels, len(self.vocabulary.pieces))

    def log_probabilities(self, example: Example) -> list[list[float]]:
        tree, node = self._tree(example.template)
        sentinels, slots = self.vocabulary.sentinels, []
        for slot, (fill, role) in enumerate(zip(example.fills, example.template.roles, strict=True)):
            ids = [sentinels[slot], *self.vocabulary.encode_fill(fill, role), sentinels[slot + 1]]
            slots.append([0.0] * (len(ids) - 1))
            for place, token in enumerate(ids[:-1]):
                (node,), rows = tree.grow([node], [token], [role])
                slots[-1][place] = float(rows[0, ids[place + 1]])
        return slots

    def nearness(self, words: Sequence[str]) -> np.ndarray:
        table = self._encoder.embeddings
        firsts = [ids[0] for ids in map(self.vocabulary.encode, words) if ids and self.vocabulary.pieces[ids[0]] != " "]
        norms = np.sqrt(np.einsum("vd,vd->v", table, table))
        cosines = np.einsum("vd,wd->vw", table, table[firsts]) / norms[:, None] / norms[firsts]
        return cosines.max(axis=1, initial=0.0)


class T5Steps:
    def __init__(self, tree: Tree, start: int, template: Template, sentinels: Sequence[int], size: int) -> None:
        self._tree, self._roles, self._sentinels, self._size = tree, template.roles, sentinels, size
        self._known: dict[Move, Next] = {}
        self.first = Move(start, sentinels[0], 0)

    def follow(self, moves: Sequence[Move]) -> list[Next]:
        if new := [move for move in dict.fromkeys(moves) if move not in self._known]:
            parents, tokens, slots = zip(*new, strict=True)
            nodes, rows = self._tree.grow(parents, tokens, [self._roles[slot] for slot in slots])
            for move, node, row in zip(new, nodes, rows, strict=True):
                plausible = np.concatenate([[self._sentinels[move.slot + 1]], _plausible(row[: self._size])])
                self._known[move] = Next(node, plausible.astype(np.int32), row[plausible])
        return [self._known[move] for move in moves]


def _plausible(row: np.ndarray) -> np.ndarray:
    """Even where the model is sure, there are enough to choose from once the rules have struck some out."""
    floor = row.max() - _PLAUSIBLE
    while len(tokens := np.flatnonzero(row > floor)) < min(_LEAST_TOKENS, len(row)) and floor > -100:
        floor -= 3
    return tokens
