"""Fits a discriminator to labelled texts. An example may carry several labels, meaning "one of these"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from core.english import FUNCTION_WORDS, is_negated
from core.guard import is_profane
from core.sentences import WORD

_PENALTIES = (0.01, 0.03, 0.1, 0.3)
_EVENNESS = 0.25
_LEAST_SIGHTINGS = 4


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    allowed: np.ndarray  # [N, C]

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.texts + other.texts, np.concatenate([self.allowed, other.allowed]))

    def sample(self, count: int) -> "Labelled":
        chosen = np.random.default_rng(0).permutation(len(self.texts))[:count]
        return Labelled([self.texts[index] for index in chosen], self.allowed[chosen])


def fit_head(
    features: np.ndarray, allowed: np.ndarray, held_out: np.ndarray, held_out_allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weight [C, D] and bias [C], at the L2 penalty that gives the held-out examples the highest likelihood."""
    heads = [_fit(features, allowed, penalty) for penalty in _PENALTIES]
    return min(heads, key=lambda head: _loss(held_out @ head[0].T + head[1], held_out_allowed)[0])


def _loss(logits: np.ndarray, allowed: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean of -log P(one of the allowed labels), and its gradient in the logits.

    That alone would let "either of these" drift to one of them, so a little of the loss asks for each equally.
    """
    inside, even = np.where(allowed, logits, -np.inf), allowed / allowed.sum(axis=1, keepdims=True)
    met = (1 - _EVENNESS) * logsumexp(inside, axis=1) + _EVENNESS * (even * logits).sum(axis=1)
    slope = softmax(logits, axis=1) - (1 - _EVENNESS) * softmax(inside, axis=1) - _EVENNESS * even
    return float((logsumexp(logits, axis=1) - met).mean()), slope / len(logits)


def _fit(features: np.ndarray, allowed: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    standard = ((features - centre) / spread).astype(np.float32)
    shape = (allowed.shape[1], 1 + features.shape[1])

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        bias, weight = flat.reshape(shape)[:, 0], flat.reshape(shape)[:, 1:]
        loss, slope = _loss(standard @ weight.T.astype(np.float32) + bias, allowed)
        gradient = np.column_stack([slope.sum(axis=0), slope.T.astype(np.float32) @ standard + penalty * weight])
        return loss + penalty / 2 * (weight**2).sum(), gradient.ravel()

    found = minimize(objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", tol=1e-6).x.reshape(shape)
    weight = found[:, 1:] / spread
    return weight.astype(np.float32), (found[:, 0] - weight @ centre).astype(np.float32)


def count_words(examples: Labelled, lexicon: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The prior's words (the lexicon, and the texts' common words) and their counts [W, C].

    Names, profanity and function words are left out, and so is a word's use under a negation.
    """
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(examples.allowed.shape[1], np.float32))
    for text, allowed in zip(examples.texts, examples.allowed, strict=True):
        for word in set(_telling_words(text)):
            counts[word] += allowed / allowed.sum()
    common = {word for word, count in counts.items() if count.sum() >= _LEAST_SIGHTINGS}
    words = sorted(word for word in common.union(lexicon) - FUNCTION_WORDS if len(word) > 2 and not is_profane(word))
    return words, np.stack([counts[word] for word in words])


def _telling_words(text: str) -> Iterator[str]:
    for match in WORD.finditer(text):
        word = match[0]
        if word.isalpha() and (word.islower() or match.start() == 0) and not is_negated(text[: match.start()]):
            yield word.lower()
