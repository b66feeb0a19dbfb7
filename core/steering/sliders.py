"""What the two sliders mean to steering. docs/method.md describes their effect for users."""

from dataclasses import dataclass

_AMPLE = 0.6  # the relevance at which most fills are on target
_INSISTENT = 0.3  # the relevance from which a miss is worth a second search


@dataclass(frozen=True)
class Sliders:
    """At relevance 0, nothing pushes or ranks towards the target."""

    relevance: float = 0.0
    fluency: float = 0.0

    @property
    def push(self) -> float:
        """Nats added to a token for each unit of its prior."""
        return 5.0 * self.relevance

    @property
    def tolerance(self) -> float:
        """How many nats below the model's first choice a token may be and still be pushed."""
        return 11.0 - 7.0 * self.fluency

    @property
    def cling(self) -> float:
        """Nats added to each of the writer's own words, in a rewrite to a tone."""
        return 4.0 * self.fluency

    @property
    def gain(self) -> float:
        """The weight of the discriminator against fit, in the ranking. Near the top it climbs steeply."""
        return 17.0 * self.relevance * max(1.0, self.relevance / _AMPLE) ** 3 * 4.0 ** (1 - 2 * self.fluency)

    @property
    def demand(self) -> float:
        """The probability of the target below which a blank is searched again."""
        return 0.5 + max(0.0, self.relevance - _AMPLE) if self.relevance >= _INSISTENT else 0.0

    @property
    def freshness(self) -> float:
        """How far a fresh word is preferred to a stock one. That costs relevance, so it levels off."""
        return min(self.relevance, _AMPLE)

    @property
    def variety(self) -> float:
        """What a candidate pays for repeating a better one's fill. It keeps pace with the spread of the scores."""
        return 2.0 + 0.35 * min(self.gain, Sliders(_AMPLE, 0.5).gain)
