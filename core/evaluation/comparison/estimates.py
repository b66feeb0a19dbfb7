"""Intervals and paired t-tests for any metric, by the jackknife over texts.

Perplexity and macro-F1 are not means over texts. Leaving each text out in turn gives it a pseudo-value, and those are
treated as a sample. For a metric that is a mean they are the texts' own values, so the test is the usual paired one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from core.evaluation.comparison.metrics import METRICS, Metric, Statistic
from core.evaluation.comparison.pooled import Pooled
from core.studies import statistics
from core.studies.statistics import Estimate, Sample


@dataclass(frozen=True)
class Figure:
    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class MetricComparison:
    metric: str
    system: str
    versus: str
    kind: str
    """Whether the estimate is a difference or a ratio."""
    estimate: float
    low: float | None
    high: float | None
    p: float | None
    adjusted_p: float | None
    significant: bool


def jackknife(statistic: Statistic | Pooled, count: int, metric: Metric) -> Sample:
    """The pseudo-values, moved so that their mean is the statistic over all the texts."""
    scale = math.log if metric.ratio else float
    texts = np.arange(count)
    if not isinstance(statistic, Pooled):
        statistic = Pooled(statistic(texts), [statistic(np.delete(texts, text)) for text in texts if count > 1])
    values = np.full(count, scale(statistic.value))
    if count > 1:
        without = np.array([scale(each) for each in statistic.without])
        values += (count - 1) * (without.mean() - without)
    return Sample(values, texts, np.zeros(count))


def figure(sample: Sample, metric: Metric) -> Figure:
    found = _unscaled(statistics.mean(sample), metric)
    if found.low is None or found.high is None:
        return found
    return Figure(found.value, max(found.low, 0.0), min(found.high, metric.most))


def compare(samples: Mapping[str, Mapping[str, Sample]]) -> list[MetricComparison]:
    """Each system against each earlier one, on each metric. All the tests are one family for Benjamini-Hochberg."""
    tests = [
        (name, system, versus, statistics.difference(samples[system][name], samples[versus][name]))
        for name, metric in METRICS.items()
        for versus, system in combinations(samples, 2)
        if metric.tested and name in samples[system] and name in samples[versus]
    ]
    adjusted = statistics.adjust([estimate.p for *_, estimate in tests])
    comparisons = []
    for (name, system, versus, estimate), p in zip(tests, adjusted, strict=True):
        found, kind = _unscaled(estimate, METRICS[name]), "ratio" if METRICS[name].ratio else "difference"
        significant = p is not None and p <= statistics.FALSE_DISCOVERY_RATE
        comparisons.append(
            MetricComparison(name, system, versus, kind, found.value, found.low, found.high, estimate.p, p, significant)
        )
    return comparisons


def _unscaled(estimate: Estimate, metric: Metric) -> Figure:
    def back(value: float) -> float:
        return round(math.exp(value) if metric.ratio else value, 10)

    if estimate.low is None or estimate.high is None:
        return Figure(back(estimate.value), None, None)
    return Figure(back(estimate.value), back(estimate.low), back(estimate.high))
