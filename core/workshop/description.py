"""Describes an attribute for its owner: how accurate it is, and which words it relies on."""

from dataclasses import dataclass

import numpy as np

from core.attributes import fit
from core.attributes.discriminator import Discriminator, Kind

TELLING_WORDS = 12


@dataclass(frozen=True)
class Description:
    name: str
    version: int
    labels: list[str]
    shown: dict[str, str]
    """Maps each label to the name that people see."""
    kind: Kind
    shipped: bool
    accuracy: float
    """The accuracy on held-out examples."""
    guessing: float
    """The accuracy of always answering with the commonest label."""
    held_out: int
    """How many examples the accuracy was measured on."""
    confusion: list[list[int]]
    """A row for each true label, and a column for each answer, in the order of `labels`."""
    telling: dict[str, list[str]]
    notes: list[str]
    """Warnings, such as that there are too few examples."""
    lessons: int
    """How many examples it has learnt through retraining."""
    taste: bool
    """Whether it has learnt a writer's taste."""


def describe(discriminator: Discriminator, version: int, shipped: bool) -> Description:
    table = np.array(discriminator.confusion)
    if not table.any():
        logits = discriminator.logits(discriminator.held_out.astype(np.float32))
        table = fit.confusion(logits, discriminator.held_out_labels)
    return Description(
        name=discriminator.name,
        version=version,
        labels=discriminator.labels,
        shown=discriminator.shown,
        kind=discriminator.kind,
        shipped=shipped,
        accuracy=float(table.trace() / table.sum()),
        guessing=float(table.sum(axis=1).max() / table.sum()),
        held_out=int(table.sum()),
        confusion=table.tolist(),
        telling={label: _telling(discriminator, label) for label in discriminator.labels},
        notes=discriminator.notes,
        lessons=len(discriminator.lessons),
        taste=bool(discriminator.taste),
    )


def _telling(discriminator: Discriminator, label: str) -> list[str]:
    """Returns the words that best indicate the label, by score and frequency. The general-English label has none."""
    if discriminator.kind in ("voice", "keywords") and label != discriminator.labels[0]:
        return []
    seen = discriminator.counts[:, discriminator.labels.index(label)].astype(np.float64)
    weight = discriminator.word_scores(label) * np.log1p(seen)
    return [discriminator.words[index] for index in np.argsort(-weight)[:TELLING_WORDS] if weight[index] > 0]
