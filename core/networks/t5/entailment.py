"""Asks T5 whether a rewrite says what the original did, and whether it is grammatical.

T5 was pre-trained on these two tasks (MNLI and CoLA; Raffel et al., 2020, appendix D), and its infilling adapter leaves
them intact. So they need no further model: each answer is the decoder's first token.
"""

from collections.abc import Sequence

import numpy as np

from core.base.lru import LRU
from core.networks.t5.network import ROOT, Decoder, Encoder, Tree
from core.networks.t5.vocabulary import START
from core.text.meaning import Verdict

_INFERENCES = ("entailment", "neutral", "contradiction")
_GRAMMAR = ("acceptable", "unacceptable")
_CACHED = 256
_MOST_CHARACTERS = 1_000  # of each text


class T5Entailment:
    def __init__(self, encoder: Encoder, decoder: Decoder) -> None:
        self._encoder, self._decoder = encoder, decoder
        self._verdicts: LRU[tuple[str, str], Verdict] = LRU(_CACHED)

    def __call__(self, original: str, rewrites: Sequence[str]) -> list[Verdict]:
        pairs = [(original[:_MOST_CHARACTERS], each[:_MOST_CHARACTERS]) for each in rewrites]
        return self._verdicts.fetch(pairs, lambda missing: [self._judge(*pair) for pair in missing])

    def _judge(self, old: str, new: str) -> Verdict:
        follows, _, denied = self._ask(f"mnli hypothesis: {new} premise: {old}", _INFERENCES)
        covers, _, denies = self._ask(f"mnli hypothesis: {old} premise: {new}", _INFERENCES)
        return Verdict(follows, covers, min(denied, denies), self._ask(f"cola sentence: {new}", _GRAMMAR)[0])

    def _ask(self, question: str, answers: Sequence[str]) -> list[float]:
        vocabulary = self._encoder.vocabulary
        (context,) = self._encoder([[*vocabulary.encode(question), vocabulary.end]])
        (row,) = Tree(self._decoder, context).grow([ROOT], [START], [None])[1]
        scores = row[[vocabulary.encode(each)[0] for each in answers]].astype(float)
        return np.exp(scores - np.logaddexp.reduce(scores)).round(4).tolist()
