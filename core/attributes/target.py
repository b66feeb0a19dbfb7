"""What a writer asks for: `NAME:LABEL[=WEIGHT]`, one or several, and how well a text meets it."""

import math
import re
from dataclasses import dataclass

import numpy as np

from core.attributes.discriminator import Discriminator
from core.base import limits
from core.base.errors import InkfillError


def canonical(name: str) -> str:
    """Normalises a name, so that letter case and the choice of spaces, underscores or hyphens do not matter."""
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


def parse(asked: str) -> tuple[str, str, float]:
    """The attribute's name, the label and the weight."""
    named, has_weight, number = asked.partition("=")
    name, _, label = named.partition(":")
    try:
        weight = float(number) if has_weight else 1.0
    except ValueError:
        weight = math.nan
    if not abs(weight) <= limits.ATTRIBUTE_WEIGHT:
        limit = f"{limits.ATTRIBUTE_WEIGHT:g}"
        raise InkfillError(f"The weight in {asked} must be a number from -{limit} to {limit}.")
    return canonical(name), canonical(label), weight


@dataclass(frozen=True)
class Aim:
    """One label to steer towards or, with a negative weight, away from."""

    discriminator: Discriminator
    version: int
    label: str
    weight: float

    @property
    def unkind(self) -> bool:
        """Whether this aim leads to an unkind label, either directly or by steering away from a kind one."""
        unkind = self.discriminator.unkind
        return bool(unkind) and (self.label in unkind) == (self.weight > 0)


@dataclass(frozen=True)
class Target:
    """A blend of aims. It is false when there is nothing to steer towards."""

    aims: tuple[Aim, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.aims)

    @property
    def strength(self) -> float:
        """The largest weight, by which the whole push is scaled."""
        return max(abs(aim.weight) for aim in self.aims)

    @property
    def cue(self) -> str:
        cues = (aim.discriminator.cues.get(aim.label) for aim in self.aims if aim.weight * 2 >= self.strength)
        return " ".join(filter(None, cues))

    def log_probability(self, features: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """[N]: log p(target | text). For a blend, the weighted mean over its aims."""
        total = np.zeros(len(features))
        for aim in self.aims:
            odds = aim.discriminator.log_odds(aim.discriminator.logits(features), aim.label)
            total -= abs(aim.weight) * np.logaddexp(0, -math.copysign(1, aim.weight) * odds / temperature)
        return total / sum(abs(aim.weight) for aim in self.aims)

    def word_scores(self) -> dict[str, float]:
        scores: dict[str, float] = {}
        for aim in self.aims:
            own = aim.discriminator.word_scores(aim.label) * aim.weight / self.strength
            for word, score in zip(aim.discriminator.words, own.tolist(), strict=True):
                scores[word] = scores.get(word, 0.0) + score
        return scores

    def word_counts(self) -> dict[str, float]:
        """How often each word occurred in the attributes' examples."""
        counts: dict[str, float] = {}
        for aim in self.aims:
            counts.update(zip(aim.discriminator.words, aim.discriminator.counts.sum(axis=1).tolist(), strict=True))
        return counts
