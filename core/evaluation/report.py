"""What a measure returns, and how it picks its texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import fmean
from typing import TypeVar

from core.base.errors import InkfillError

Item = TypeVar("Item")


@dataclass
class EvaluationReport:
    figures: dict[str, float | str]
    outputs: list[str] = field(default_factory=list)
    """What the model wrote. Read it, since a good figure can hide text that no writer would keep."""


def pick(items: Sequence[Item], count: int) -> list[Item]:
    """The same random items on every run; a smaller count gives the first of them."""
    if not items:
        raise InkfillError("The file has no text of the kind that this measure needs.")
    return Random(0).sample(items, len(items))[:count]


def share(truths: Iterable[bool]) -> float:
    return fmean(map(float, truths))
