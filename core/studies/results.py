"""Computes each system's score, the tests between systems, and the raters' agreement."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from core.studies import statistics
from core.studies.records import KEPT, LOSS, REASONS, SCALE, TIE, WIN, Rating
from core.studies.statistics import Estimate, Sample

EVEN = 0.5


@dataclass(frozen=True)
class Score:
    """A mean rating, a keep rate, or a win rate over all of the system's pairs, in which a tie is half a win."""

    criterion: str
    system: str
    mean: float
    low: float | None
    high: float | None
    ratings: int
    items: int
    raters: int
    counts: list[int]
    """How many ratings were 1 to 5; or the wins, ties and losses; or the keeps, and then each reason not to keep."""


@dataclass
class Comparison:
    criterion: str
    system: str
    versus: str
    estimate: float
    """The difference of the two means or keep rates; or the system's win rate against versus."""
    low: float | None
    high: float | None
    error: float | None
    df: int | None
    p: float | None
    counts: list[int] | None
    """In the preference design: the system's wins, ties and losses."""
    adjusted_p: float | None = None
    significant: bool = False


@dataclass
class Results:
    scores: list[Score] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    alpha: dict[str, float | None] = field(default_factory=dict)


def analyse(ratings: Sequence[Rating], criteria: Sequence[str], systems: Sequence[str], keep: bool = False) -> Results:
    """Returns results in the order of `criteria` and `systems`, leaving out any that have no rating.

    With `keep`, the ratings are answers of the keep design.
    """
    results = Results()
    for criterion in criteria:
        if own := [rating for rating in ratings if rating.criterion == criterion]:
            columns = _Columns(criterion, own, systems)
            add = columns.add_preferences if own[0].unit.versus else columns.add_keeps if keep else columns.add_ratings
            add(results)
    for comparison, p in zip(results.comparisons, statistics.adjust([c.p for c in results.comparisons]), strict=True):
        comparison.adjusted_p, comparison.significant = p, p is not None and p <= statistics.FALSE_DISCOVERY_RATE
    return results


class _Columns:
    """One criterion's ratings, held as parallel arrays."""

    def __init__(self, criterion: str, ratings: list[Rating], systems: Sequence[str]) -> None:
        self._criterion, self._systems = criterion, systems
        numbers = {system: number for number, system in enumerate(systems)}
        self._values = np.array([rating.value for rating in ratings])
        self._first = np.array([numbers[rating.unit.system] for rating in ratings])
        self._second = np.array([numbers.get(rating.unit.versus, -1) for rating in ratings])
        self._units = _numbers(rating.unit for rating in ratings)
        self._items = _numbers(rating.unit.item for rating in ratings)
        self._raters = _numbers(rating.rater for rating in ratings)

    def add_ratings(self, results: Results) -> None:
        results.alpha[self._criterion] = statistics.alpha(self._units, self._values, "ordinal")
        samples = self._by_system(self._values)
        for system, sample in samples.items():
            results.scores.append(self._score(system, sample, statistics.mean(sample), SCALE, _counts(sample, SCALE)))
        self._add_differences(results, samples, SCALE[-1] - SCALE[0])

    def add_keeps(self, results: Results) -> None:
        kept = (self._values == KEPT).astype(float)
        results.alpha[self._criterion] = statistics.alpha(self._units, kept, "nominal")
        samples, answers = self._by_system(kept), self._by_system(self._values)
        for system, sample in samples.items():
            counts = _counts(answers[system], (KEPT, *REASONS))
            results.scores.append(self._score(system, sample, statistics.share(sample), (0, 1), counts))
        self._add_differences(results, samples, 1)

    def _add_differences(self, results: Results, samples: dict[str, Sample], span: float) -> None:
        for system, versus in combinations(samples, 2):
            estimate = statistics.difference(samples[system], samples[versus])
            results.comparisons.append(self._comparison(system, versus, estimate, (-span, span), None))

    def add_preferences(self, results: Results) -> None:
        results.alpha[self._criterion] = statistics.alpha(self._units, self._values, "nominal")
        first, second, points = self._first, self._second, (1.0, EVEN, 0.0)
        won = np.select([self._values == outcome for outcome in (WIN, TIE, LOSS)], points)
        for number in np.union1d(first, second):
            sample = self._sample(np.where(first == number, won, 1 - won), (first == number) | (second == number))
            counts = _counts(sample, points)
            results.scores.append(self._score(self._systems[number], sample, statistics.mean(sample), points, counts))
        for one, other in np.unique(np.stack([first, second], axis=1), axis=0):
            sample = self._sample(won, (first == one) & (second == other))
            estimate, names = statistics.mean(sample, EVEN), (self._systems[one], self._systems[other])
            results.comparisons.append(self._comparison(*names, estimate, points, _counts(sample, points)))

    def _sample(self, values: np.ndarray, chosen: np.ndarray) -> Sample:
        return Sample(values[chosen], self._items[chosen], self._raters[chosen])

    def _by_system(self, values: np.ndarray) -> dict[str, Sample]:
        return {self._systems[n]: self._sample(values, self._first == n) for n in np.unique(self._first)}

    def _score(
        self, system: str, sample: Sample, estimate: Estimate, scale: Sequence[float], counts: list[int]
    ) -> Score:
        sizes = len(sample.values), len(np.unique(sample.items)), len(np.unique(sample.raters))
        return Score(self._criterion, system, estimate.value, *_within(estimate, scale), *sizes, counts)

    def _comparison(
        self, system: str, versus: str, estimate: Estimate, scale: Sequence[float], counts: list[int] | None
    ) -> Comparison:
        low, high = _within(estimate, scale)
        test = estimate.error, estimate.df, estimate.p
        return Comparison(self._criterion, system, versus, estimate.value, low, high, *test, counts)


def _within(estimate: Estimate, scale: Sequence[float]) -> tuple[float | None, float | None]:
    if estimate.low is None or estimate.high is None:
        return None, None
    return max(estimate.low, float(min(scale))), min(estimate.high, float(max(scale)))


def _counts(sample: Sample, scale: Sequence[float]) -> list[int]:
    return [int(np.count_nonzero(sample.values == point)) for point in scale]


def _numbers(labels: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])
