"""What each word says about a target. The push on tokens and the ranking of finished fills both use it."""

from functools import lru_cache

import numpy as np

from core.attributes.target import Target
from core.text.english import FUNCTION_WORDS, is_negated
from core.text.sentences import WORD

CAP = 1.3
"""Every clearly telling word scores the same, which leaves the choice among them to the model."""
_QUIET = 0.2  # scores below this are noise
_STOCK_WORD = 0.16  # how much less a word scores for each factor of e by which it is a common one
_COMMON = 150.0


class Lexicon:
    def __init__(self, target: Target) -> None:
        raw, counts = target.word_scores(), target.word_counts()
        self.words = words = (*raw, *sorted(FUNCTION_WORDS.difference(raw)))
        self.counts = np.array([counts[word] + 1 if word in raw else 1e5 for word in words])
        scores = np.array([raw.get(word, 0.0) for word in words])
        scores = np.sign(scores) * np.clip(np.abs(scores) - _QUIET, 0, CAP)
        staleness = np.log1p(self.counts / _COMMON) * (scores > 0)
        self.values = scores * np.maximum(0.3, 1 - _STOCK_WORD * staleness)
        self._staleness = dict(zip(words, staleness.tolist(), strict=True))
        self._scores = dict(zip(words, self.values.tolist(), strict=True))

    def scores(self, before: str, text: str) -> list[float]:
        """The score of each word of `text`, turned round where a negation governs it."""
        return [
            -score / 2 if is_negated(before[-60:] + text[: word.start()]) else score
            for word in WORD.finditer(text)
            if (score := self._scores.get(word[0].lower(), 0.0))
        ]

    def staleness(self, text: str) -> float:
        """How far the text leans on one of the target's stock words, such as "great": 0 for a rare word."""
        return max((self._staleness.get(word.lower(), 0.0) for word in WORD.findall(text)), default=0.0)


lexicon_for = lru_cache(maxsize=8)(Lexicon)
