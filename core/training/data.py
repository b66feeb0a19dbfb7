"""Draws batches of masked examples. A step's batches depend only on the seed and the step, so a run can resume."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from core.base.errors import InkfillError
from core.text.template import Example
from core.training.masking import mask
from core.training.plan import TrainingPlan

BATCH = 8
BATCHES_A_STEP = 2
_POOL_STEPS = 24
_BAND = 8  # How many batches of similar text length are pooled and then sorted by the length of their fills.


@dataclass(frozen=True)
class TextSource:
    name: str
    texts: Sequence[str]
    share: float


class Examples:
    def __init__(
        self,
        sources: Sequence[TextSource],
        plan: TrainingPlan,
        seed: str,
        batch: int = BATCH,
        batches: int = BATCHES_A_STEP,
    ) -> None:
        """A step has `batches` batches of `batch` examples."""
        self._sources, self._plan, self._seed = sources, plan, seed
        self._batch, self._batches = batch, batches
        self._pool: tuple[int, list[list[Example]]] = (-1, [])

    def draw(self, count: int, salt: int = 0) -> list[list[Example]]:
        """`count` examples, in batches of like length so that little of the work is padding."""
        plan, random = self._plan, Random(f"{self._seed}/{salt}")
        shares = [source.share for source in self._sources]
        examples: list[Example] = []
        for _ in range(100 * count):
            text = random.choice(random.choices(self._sources, shares)[0].texts)
            rate = random.uniform(plan.mask_rate, plan.max_mask_rate) if plan.max_mask_rate else plan.mask_rate
            if example := mask(text, plan.masking, rate, random, plan.max_spans):
                examples.append(example)
            if len(examples) == count:
                break
        else:
            raise InkfillError(f"The texts are too short for {' or '.join(dict.fromkeys(plan.masking))} masking.")
        examples.sort(key=lambda example: _size(example.template.texts))
        batches, size = [], self._batch
        for start in range(0, count, _BAND * size):
            band = sorted(examples[start : start + _BAND * size], key=lambda example: _size(example.fills))
            batches += [band[i : i + size] for i in range(0, len(band), size)]
        random.shuffle(batches)
        return batches

    def step(self, step: int) -> list[list[Example]]:
        pool, index = divmod(step, _POOL_STEPS)
        if self._pool[0] != pool:
            self._pool = (pool, self.draw(_POOL_STEPS * self._batches * self._batch, pool))
        return self._pool[1][index * self._batches : (index + 1) * self._batches]


def _size(texts: Sequence[str]) -> int:
    """Estimates the texts' length, in quarters of a token."""
    return sum(len(text) + 4 for text in texts)
