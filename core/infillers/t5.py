"""Span infilling with T5: each slot is a sentinel, and the decoder answers them in order."""

from collections.abc import Sequence

import numpy as np

from core.base.errors import InkfillError
from core.base.lru import LRU
from core.infillers.loader import Loader
from core.infillers.protocol import Move, Next
from core.infillers.registry import Source
from core.infillers.steps import KnownSteps, nearness, shortlist
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.networks.t5.network import ROOT, Decoder, Encoder, Tree
from core.networks.t5.runtime import Runtime
from core.networks.t5.vocabulary import START
from core.text.template import Example, Template

_CACHED_CONTEXTS = 64


def load(source: Source, loader: Loader) -> "T5Infiller":
    checkpoint = Checkpoint(source.base, source.adapter)
    try:
        encoder = loader.base_encoder if checkpoint.name == T5_BASE else Encoder(checkpoint, loader.runtime)
        return T5Infiller(checkpoint, encoder, loader.runtime)
    except KeyError as missing:
        raise InkfillError(f"{source.base} is not a whole T5 model: it has no weight {missing}.") from None


class T5Infiller:
    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, runtime: Runtime) -> None:
        self.version, self.runtime = checkpoint.version, runtime.name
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
        return nearness(self._encoder.embeddings, self.vocabulary, words)


class T5Steps(KnownSteps):
    def __init__(self, tree: Tree, start: int, template: Template, sentinels: Sequence[int], size: int) -> None:
        super().__init__(Move(start, sentinels[0], 0))
        self.tree, self.roles, self._sentinels, self._size = tree, template.roles, sentinels, size

    def _make(self, moves: list[Move]) -> list[Next]:
        parents, tokens, slots = zip(*moves, strict=True)
        nodes, rows = self.tree.grow(parents, tokens, [self.roles[slot] for slot in slots])
        return [
            shortlist(node, row, self._sentinels[slot + 1], self._size)
            for slot, node, row in zip(slots, nodes, rows, strict=True)
        ]
