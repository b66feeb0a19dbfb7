"""Computes the features that discriminators classify: the mean of the frozen encoder's hidden states."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from core.base.lru import LRU

MAX_TOKENS = 128
_CACHED = 4096
_AT_ONCE = 256

Marked = tuple[str, str, str]
"""The text before a fill, the fill, and the text after it."""
_Key = tuple[tuple[int, ...], int, int]


class EncoderTokens(Protocol):
    end: int
    """The token that closes a text."""

    def encode(self, text: str) -> list[int]: ...

    def encode_joined(self, text: str) -> list[int]: ...


class TextEncoder(Protocol):
    @property
    def vocabulary(self) -> EncoderTokens: ...

    def __call__(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """The hidden states [tokens, D] of each text."""


class Reader:
    def __init__(self, encoder: TextEncoder, cached: int = _CACHED) -> None:
        self._encoder = encoder
        self._means: LRU[_Key, np.ndarray] = LRU(cached)

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        """Returns the features [texts, D]. Only the first MAX_TOKENS tokens of each text are read."""
        encode, end = self._encoder.vocabulary.encode, self._encoder.vocabulary.end
        keys = [_whole((*encode(text[: 16 * MAX_TOKENS])[: MAX_TOKENS - 1], end)) for text in texts]
        return np.stack(self._means.fetch(keys, self._compute))

    def fills(self, marked: Sequence[Marked]) -> tuple[np.ndarray, np.ndarray]:
        """The mean over each whole text, and the mean over its fill alone. Both are [texts, D], from one pass."""
        vocabulary = self._encoder.vocabulary
        keys = []
        for before, fill, after in marked:
            first, own = vocabulary.encode(before), vocabulary.encode(fill)
            ids = (*first, *own, *vocabulary.encode_joined(after), vocabulary.end)
            keys += [_whole(ids), (ids, len(first), len(first) + max(len(own), 1))]
        means = np.stack(self._means.fetch(keys, self._compute))
        return means[0::2], means[1::2]

    def _compute(self, keys: list[_Key]) -> list[np.ndarray]:
        means = []
        for first in range(0, len(keys), _AT_ONCE):
            some = keys[first : first + _AT_ONCE]
            texts = list(dict.fromkeys(ids for ids, _, _ in some))
            states = dict(zip(texts, self._encoder(texts), strict=True))
            means += [states[ids][start:stop].mean(axis=0) for ids, start, stop in some]
        return means


def _whole(ids: tuple[int, ...]) -> _Key:
    return ids, 0, len(ids)
