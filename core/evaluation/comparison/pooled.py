"""Metrics of a whole corpus, each with its value when each text is left out, in time linear in the corpus."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Run = tuple[str, ...]


@dataclass(frozen=True)
class Pooled:
    value: float
    without: list[float]
    """The value without each text in turn. It means nothing where there is one text."""


def pool(rows: Sequence[Sequence[float]], formula: Callable[[list[float]], float]) -> Pooled:
    """Applies `formula` to the column totals of `rows`, one row for each text. It must accept totals of zero."""
    table = np.array(rows, float)
    totals = table.sum(axis=0)
    return Pooled(formula(totals.tolist()), [formula(rest) for rest in (totals - table).tolist()])


def mean(values: Sequence[float]) -> Pooled:
    return pool([(value, 1) for value in values], lambda totals: totals[0] / max(totals[1], 1))


def distinct(texts: Sequence[Counter[Run]]) -> Pooled | None:
    """Returns the number of distinct n-grams divided by the number of all n-grams."""
    return _of_counts(texts, lambda count: 1, lambda kinds, size: kinds / size)


def entropy(texts: Sequence[Counter[Run]]) -> Pooled | None:
    """Returns the entropy of the n-grams' frequencies, in nats: log N - sum(c log c) / N."""
    return _of_counts(texts, lambda c: c * math.log(c), lambda total, size: max(math.log(size) - total / size, 0.0))


def _of_counts(
    texts: Sequence[Counter[Run]], term: Callable[[int], float], formula: Callable[[float, int], float]
) -> Pooled | None:
    """`formula` takes the sum of `term` over the n-grams' counts, and how many n-grams there are in all."""
    counts: Counter[Run] = Counter()
    for own in texts:
        counts.update(own)
    if not (size := counts.total()):
        return None
    total, without = math.fsum(map(term, counts.values())), []
    for own in texts:
        lost = sum(term(counts[run]) - (term(counts[run] - n) if counts[run] > n else 0) for run, n in own.items())
        without.append(formula(total - lost, rest) if (rest := size - own.total()) else 0.0)
    return Pooled(formula(total, size), without)
