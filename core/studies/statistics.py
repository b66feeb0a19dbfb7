"""Intervals, tests and agreement.

Ratings are not independent: some items are easy, and some raters are kind. So standard errors are clustered by both
(Cameron, Gelbach and Miller): V = V_item + V_rater - V_both, and never less than V_item or V_rater.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
FALSE_DISCOVERY_RATE = 0.05
_NO_SPREAD = 1e-9


@dataclass(frozen=True)
class Sample:
    """Ratings, each with the number of its item and of its rater."""

    values: np.ndarray
    items: np.ndarray
    raters: np.ndarray


@dataclass(frozen=True)
class Estimate:
    """A value with its uncertainty.

    The other fields are None if the ratings are too few or too alike to give an error.
    """

    value: float
    error: float | None = None
    df: int | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def mean(sample: Sample, null: float = 0.0) -> Estimate:
    """Estimates the mean. The p-value tests the hypothesis that the mean equals `null`."""
    return _estimate([sample], [1], null)


def share(sample: Sample) -> Estimate:
    """Estimates the share of values that are 1, where the rest are 0.

    A symmetric interval fails near 0% and 100%, so this is Wilson's, with the t quantile. Its sample size is the number
    of independent answers that would give the clustered error, and at most the number of answers. Answers that give no
    error, such as ones that all agree, count as one for each item.
    """
    estimate, items = mean(sample), len(np.unique(sample.items))
    rate = estimate.value
    if estimate.error and estimate.df:
        size, df = min(rate * (1 - rate) / estimate.error**2, len(sample.values)), estimate.df
    elif items > 1:
        size, df = items, items - 1
    else:
        return estimate
    pull = float(stats.t.ppf((1 + CONFIDENCE) / 2, df)) ** 2 / size
    centre, reach = rate + pull / 2, float(np.sqrt(pull * rate * (1 - rate) + pull**2 / 4))
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return replace(estimate, low=min(low, rate), high=max(high, rate), p=None)


def difference(first: Sample, second: Sample) -> Estimate:
    """Estimates the difference of two means.

    Clustering pairs the items that both samples share, so with one rater this is the paired t-test.
    """
    return _estimate([first, second], [1, -1], 0.0)


def adjust(p_values: Sequence[float | None]) -> list[float | None]:
    """Applies the Benjamini-Hochberg correction to the p-values that are not None."""
    made = [p for p in p_values if p is not None]
    adjusted = iter(np.atleast_1d(stats.false_discovery_control(made)).tolist() if made else [])
    return [None if p is None else next(adjusted) for p in p_values]


def alpha(units: np.ndarray, values: np.ndarray, level: Literal["nominal", "ordinal"]) -> float | None:
    """Krippendorff's alpha, from each rating's unit and value. None if no unit has two ratings, or none differ."""
    rows, columns = _numbered(units), _numbered(values)
    counts = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))  # [unit, value]
    np.add.at(counts, (rows, columns), 1)
    counts = counts[counts.sum(axis=1) > 1]
    totals = counts.sum(axis=0)
    # The ordinal distance between two values is the square of the gap between their middle ranks.
    ranks = np.cumsum(totals) - totals / 2
    distance = (ranks[:, None] - ranks) ** 2 if level == "ordinal" else 1 - np.eye(len(totals))
    if not (expected := totals @ distance @ totals):
        return None
    observed = np.sum(np.sum(counts @ distance * counts, axis=1) / (counts.sum(axis=1) - 1))
    return float(1 - (totals.sum() - 1) * observed / expected)


def _estimate(samples: Sequence[Sample], signs: Sequence[int], null: float) -> Estimate:
    signed = list(zip(signs, samples, strict=True))
    value = float(sum(sign * sample.values.mean() for sign, sample in signed))
    influence = np.concatenate([sign * (s.values - s.values.mean()) / len(s.values) for sign, s in signed])
    # One cluster gives no estimate of variance. So with a single rater we cluster only by item, and the reverse.
    clusterings, sizes = [], []
    for groups in ([sample.items for sample in samples], [sample.raters for sample in samples]):
        if (size := min(len(np.unique(group)) for group in groups)) > 1:
            clusterings.append(_numbered(np.concatenate(groups)))
            sizes.append(size)
    variances = [_variance(influence, groups) for groups in clusterings]
    if len(clusterings) == 2:
        items, raters = clusterings
        variances.append(sum(variances) - _variance(influence, _numbered(items * (raters.max() + 1) + raters)))
    error = float(np.sqrt(max(variances, default=0.0)))
    if error < _NO_SPREAD:
        return Estimate(value)
    df = min(sizes) - 1
    reach = error * float(stats.t.ppf((1 + CONFIDENCE) / 2, df))
    return Estimate(
        value, error, df, value - reach, value + reach, 2 * float(stats.t.sf(abs(value - null) / error, df))
    )


def _variance(influence: np.ndarray, groups: np.ndarray) -> float:
    sums = np.bincount(groups, influence)
    return float(sums @ sums) * len(sums) / (len(sums) - 1)


def _numbered(labels: np.ndarray) -> np.ndarray:
    """Each label's rank among the distinct labels."""
    return np.unique(labels, return_inverse=True)[1]
