"""Scores each word for a target. The scores are used both to bias tokens and to rank finished fills."""

from functools import lru_cache

import numpy as np

from core.attributes.target import Target
from core.text.english import FUNCTION_WORDS, is_negated
from core.text.sentences import WORD

CAP = 1.3
"""The cap on a word's score. All strong words then score alike, which leaves the choice among them to the model."""
_QUIET = 0.2  # scores below this are noise
_STOCK_WORD = 0.16  # The share of its score that a word loses each time that its frequency grows by a factor of e.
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
        """Returns the scores of the words of `text` that have one. A negated word's score is reversed and halved."""
        return [
            -score / 2 if is_negated(before[-60:] + text[: word.start()]) else score
            for word in WORD.finditer(text)
            if (score := self._scores.get(word[0].lower(), 0.0))
        ]

    def lean(self, before: str, text: str) -> float:
        """The sum of the words' scores, in which piling up words for the target gains nothing."""
        scores = self.scores(before, text)
        return min(sum(each for each in scores if each > 0), CAP) + sum(each for each in scores if each < 0)

    def staleness(self, text: str) -> float:
        """Measures how overused the text's commonest on-target word is.

        It is high for "great" and near 0 for a rare word.
        """
        return max((self._staleness.get(word.lower(), 0.0) for word in WORD.findall(text)), default=0.0)


lexicon_for = lru_cache(maxsize=8)(Lexicon)
