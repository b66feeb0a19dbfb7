"""Fits a linear layer to labelled texts. An example may carry several labels, meaning "one of these"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from core.files.texts import Row

FOLDS = 5
_PENALTIES = (0.01, 0.03, 0.1, 0.3)
_EVENNESS = 0.25


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    allowed: np.ndarray  # [N, C]

    @classmethod
    def of(cls, rows: Sequence[Row], labels: Sequence[str]) -> "Labelled":
        return cls([row.text for row in rows], np.array([[row.label == each for each in labels] for row in rows]))

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.texts + other.texts, np.concatenate([self.allowed, other.allowed]))

    def sample(self, count: int) -> "Labelled":
        chosen = np.random.default_rng(0).permutation(len(self.texts))[:count]
        return Labelled([self.texts[index] for index in chosen], self.allowed[chosen])


def fit_head(
    features: np.ndarray, allowed: np.ndarray, held_out: np.ndarray, held_out_allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weight [C, D] and bias [C], at the L2 penalty that gives the held-out examples the highest likelihood."""
    heads = [fit_at(features, allowed, penalty) for penalty in _PENALTIES]
    return min(heads, key=lambda head: losses(held_out @ head[0].T + head[1], held_out_allowed)[0].mean())


def fit_at(
    features: np.ndarray, allowed: np.ndarray, penalty: float, shares: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fits a weight and a bias. The L2 penalty applies to the weights of standardised features, and not to the bias."""
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    standard = np.column_stack([np.ones(len(features)), (features - centre) / spread])
    found = descend(standard, allowed, np.append(0, np.full(features.shape[1], penalty)), shares=shares)
    weight = found[:, 1:] / spread
    return weight.astype(np.float32), (found[:, 0] - weight @ centre).astype(np.float32)


def cross_validate(
    features: np.ndarray, allowed: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns each example's logits from a fit that did not see it, then the weight and bias without the first fold."""
    fold, shares = folds(allowed), allowed @ (1 / allowed.sum(axis=0))  # each label weighs the same
    logits, heads = np.zeros(allowed.shape), []
    for out in (fold == number for number in range(FOLDS)):
        heads.append(fit_at(features[~out], allowed[~out], penalty, shares[~out]))
        logits[out] = features[out] @ heads[-1][0].T + heads[-1][1]
    return logits, *heads[0]


def descend(
    features: np.ndarray,
    allowed: np.ndarray,
    penalty: np.ndarray | float,
    offset: np.ndarray | float = 0.0,
    shares: np.ndarray | None = None,
    start: np.ndarray | None = None,
    tolerance: float = 1e-6,
    evenness: float = _EVENNESS,
) -> np.ndarray:
    """The weight [C, D] that minimises the mean loss of `offset + features @ weight.T`, plus the L2 penalty."""
    features, shape = features.astype(np.float32), (allowed.shape[1], features.shape[1])
    weighing = np.full(len(features), 1 / len(features)) if shares is None else shares / shares.sum()

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weight = flat.reshape(shape)
        loss, slope = losses(features @ weight.T.astype(np.float32) + offset, allowed, evenness)
        gradient = (slope.T * weighing).astype(np.float32) @ features + penalty * weight
        return loss @ weighing + (penalty * weight**2).sum() / 2, gradient.ravel()

    first = np.zeros(shape) if start is None else start
    return minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", tol=tolerance).x.reshape(shape)


def losses(logits: np.ndarray, allowed: np.ndarray, evenness: float = _EVENNESS) -> tuple[np.ndarray, np.ndarray]:
    """Returns each example's loss [N] and the loss's gradient with respect to the logits [N, C].

    The main term is -log P(one of the allowed labels). On its own, that would let one allowed label take all the
    probability, so a share `evenness` of the loss asks for each of them equally.
    """
    logits = logits - logits.max(axis=1, keepdims=True).astype(np.float64)
    odds = np.exp(np.maximum(logits, -600))
    total, inside = odds.sum(axis=1, keepdims=True), (odds * allowed).sum(axis=1, keepdims=True)
    even = allowed / allowed.sum(axis=1, keepdims=True)
    met = (1 - evenness) * np.log(inside[:, 0]) + evenness * (even * logits).sum(axis=1)
    return np.log(total[:, 0]) - met, odds / total - (1 - evenness) * odds * allowed / inside - evenness * even


def right(logits: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """[N]: whether the likeliest label is an allowed one."""
    return allowed[np.arange(len(logits)), logits.argmax(axis=1)]


def confusion(logits: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """[true, predicted]. Of several allowed labels, the likeliest counts as the true one."""
    table = np.zeros((allowed.shape[1],) * 2, int)
    np.add.at(table, (np.where(allowed, logits, -np.inf).argmax(axis=1), logits.argmax(axis=1)), 1)
    return table


def folds(allowed: np.ndarray) -> np.ndarray:
    """Returns each example's fold [N]. Neighbouring examples of a label tend to be alike, so they share a fold."""
    fold, labels = np.zeros(len(allowed), int), allowed.argmax(axis=1)
    for label in np.unique(labels):
        count = (labels == label).sum()
        fold[labels == label] = (np.arange(count) * FOLDS // max(count, FOLDS) + label) % FOLDS
    return fold
