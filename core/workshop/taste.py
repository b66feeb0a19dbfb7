"""Learns a writer's taste from comparisons, and decides whether it is real.

The model is a conditional logit: P(fill i is chosen) = softmax_i(taste · features_i + habit · place_i). The habit
absorbs a liking for the top of a list or for one column, which would otherwise be mistaken for taste. It is not kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from core.attributes.discriminator import Discriminator
from core.attributes.fit import FOLDS
from core.attributes.taste import taste_features
from core.workshop.comparisons import Comparison, Place
from core.workshop.create import Read
from core.workshop.retrain import Change

LEAST_CHOICES = 20
_PENALTIES = (1_000.0, 300.0, 100.0, 30.0)
_HABIT_PENALTY = 0.5
_LENGTH_SCALE = 10.0  # Each length is one feature beside the encoder's hundreds, so it is penalised less.
_CONVINCING = 2.5  # standard errors


@dataclass(frozen=True)
class TasteAttempt:
    taste: list[float]
    """It is empty if the choices show no taste."""
    habitual: bool
    """Whether a suggestion's column or rank predicts the choices better than chance does."""
    change: Change | None
    """How often the chosen fill is predicted, among the choices that the live version has not learnt."""


def learn_taste(live: Discriminator, comparisons: Sequence[Comparison], read: Read) -> TasteAttempt:
    """Fits a taste. Every figure comes from cross-validation, with each edit's comparisons in one fold."""
    fills = [fill for each in comparisons for fill in each.fills]
    distinct = {fill: place for place, fill in enumerate(dict.fromkeys(fills))}
    features = taste_features(fills, read(list(distinct))[[distinct[fill] for fill in fills]])
    choices = _Choices(comparisons)
    scale = _scaling(choices.centred(features), live)
    inputs = np.column_stack([choices.habits, choices.centred(features) @ scale])
    habits = choices.habits.shape[1]

    def penalties(penalty: float) -> np.ndarray:
        return np.append(np.full(habits, _HABIT_PENALTY), np.full(scale.shape[1], penalty))

    by_habit = choices.cross_validate(choices.habits, _HABIT_PENALTY)
    trials = {penalty: choices.cross_validate(inputs, penalties(penalty)) for penalty in _PENALTIES}
    best = max(trials, key=lambda penalty: choices.log_chances(trials[penalty]) @ choices.weights)
    habitual = choices.is_better(by_habit, np.zeros(len(fills)))

    known, change = set(live.choices), None
    if (fresh := np.array([each.digest not in known for each in comparisons])).any():
        before = by_habit
        if live.taste:
            before = choices.cross_validate(
                np.column_stack([choices.habits, features @ live.taste[:-1]]), _HABIT_PENALTY
            )
        change = Change(int(fresh.sum()), *(float(choices.hits(s)[fresh].mean()) for s in (before, trials[best])))
    if not choices.is_better(trials[best], by_habit):
        return TasteAttempt([], habitual, change)
    taste = scale @ choices.fit(inputs, penalties(best), choices.weights)[habits:]
    scores = features @ taste
    standard = np.append(taste, -scores.mean()) / scores.std()  # The ranking then weighs every taste alike.
    return TasteAttempt([float(f"{value:.5g}") for value in standard], habitual, change)


def _scaling(centred: np.ndarray, live: Discriminator) -> np.ndarray:
    """Returns the matrix that standardises the features and removes the directions that tell the labels apart.

    Without that, a writer who only ever asked for `negative` would seem to like negative words under every label.
    """
    spread = centred.std(axis=0) + 1e-3 * centred.std() + 1e-9
    labelling = np.pad(live.weight - live.weight.mean(axis=0), ((0, 0), (0, 2))) * spread
    scale = (np.eye(len(spread)) - np.linalg.pinv(labelling, 1e-4) @ labelling) / spread[:, None]
    scale[:, -2:] *= _LENGTH_SCALE
    return scale


class _Choices:
    """Comparisons laid end to end. In the shapes, N counts their fills and K the comparisons."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._sizes = np.array([len(each.fills) for each in comparisons])
        self._chosen = np.cumsum(self._sizes) - self._sizes  # [K]
        _, self._edits, blanks = np.unique([each.edit for each in comparisons], return_inverse=True, return_counts=True)
        self.weights = 1 / blanks[self._edits]  # An edit is one decision, however many blanks it fills.
        self.habits = np.concatenate([_habits(each.places) for each in comparisons])

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - np.repeat(np.add.reduceat(values, self._chosen) / self._sizes[:, None], self._sizes, axis=0)

    def log_chances(self, scores: np.ndarray) -> np.ndarray:
        """Returns [K]: the log-probability of each chosen fill."""
        return scores[self._chosen] - np.logaddexp.reduceat(scores, self._chosen)

    def hits(self, scores: np.ndarray) -> np.ndarray:
        """Returns [K]: 1 where the chosen fill scores highest, shared out among those that tie with it."""
        top = scores >= np.repeat(np.maximum.reduceat(scores, self._chosen), self._sizes)
        return top[self._chosen] / np.add.reduceat(top.astype(int), self._chosen)

    def is_better(self, scores: np.ndarray, than: np.ndarray) -> bool:
        gains = np.bincount(self._edits, self.weights * (self.log_chances(scores) - self.log_chances(than)))
        return bool(gains.mean() > 1e-3 + _CONVINCING * gains.std(ddof=1) / np.sqrt(len(gains)))

    def cross_validate(self, inputs: np.ndarray, penalty: np.ndarray | float) -> np.ndarray:
        """Returns [N]: each fill's score, from a fit that did not see its edit."""
        scores = np.zeros(len(inputs))
        for out in (self._edits % FOLDS == fold for fold in range(FOLDS)):
            rows = np.repeat(out, self._sizes)
            scores[rows] = inputs[rows] @ self.fit(inputs, penalty, self.weights * ~out)
        return scores

    def fit(self, inputs: np.ndarray, penalty: np.ndarray | float, weights: np.ndarray) -> np.ndarray:
        scaled = (inputs / np.sqrt(penalty)).astype(np.float32)  # With equal penalties the search needs few steps.

        def objective(found: np.ndarray) -> tuple[float, np.ndarray]:
            scores = (scaled @ found.astype(np.float32)).astype(np.float64)
            slope = np.exp(scores - np.repeat(np.logaddexp.reduceat(scores, self._chosen), self._sizes))
            slope[self._chosen] -= 1
            gradient = (slope * np.repeat(weights, self._sizes)).astype(np.float32) @ scaled + found
            return found @ found / 2 - self.log_chances(scores) @ weights, gradient

        return minimize(objective, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B", tol=1e-5).x / np.sqrt(
            penalty
        )


def _habits(places: Sequence[Sequence[Place]]) -> np.ndarray:
    """Returns, for each fill and column, whether the fill is in it and how near its top. No place counts as average."""
    rows = np.zeros((len(places), 2, 3))
    for row, own in zip(rows, places, strict=True):
        for column, rank in own:
            row[int(column == "steered")] = 1, rank == 0, 1 / (1 + rank)
    placed = np.array([bool(own) for own in places])
    rows[~placed] = rows[placed].mean(axis=0) if placed.any() else 0
    return rows.reshape(len(places), -1)
