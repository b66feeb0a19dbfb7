"""Makes an attribute's next version from lessons, which teach its labels, and comparisons, which teach a taste.

Each part has its own checks. A version is made if either passes, and the other part then stays as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled
from core.workshop import create, retrain
from core.workshop.background import Background
from core.workshop.comparisons import Comparison
from core.workshop.create import Read
from core.workshop.lessons import Lesson
from core.workshop.retrain import Change
from core.workshop.taste import LEAST_CHOICES, learn_taste

_TELLING_CHOICES = 80  # With this many, choices that nothing predicts are taken to be random.


@dataclass(frozen=True)
class Update:
    made: Discriminator | None
    """It is None if nothing was learnt."""
    reason: str
    old: Change | None = None
    new: Change | None = None
    choices: Change | None = None


def update(
    base: Discriminator,
    live: Discriminator,
    lessons: Sequence[Lesson],
    comparisons: Sequence[Comparison],
    read: Read,
    background: Background,
) -> Update:
    """`base` is the version that was made from examples, and `lessons` are those that count."""
    taste, random = _taste(base, live, comparisons, read)
    labels = _labels(base, live, lessons, random, read, background)
    made, tasteful = labels.made or taste.made, taste.made or live
    if made:
        made = replace(made, taste=tasteful.taste, choices=tasteful.choices)
    reasons = [taste.reason, labels.reason] if taste.made else [labels.reason, taste.reason]
    return Update(made, " ".join(reasons).strip(), labels.old, labels.new, taste.choices)


def _labels(
    base: Discriminator,
    live: Discriminator,
    lessons: Sequence[Lesson],
    random: bool,
    read: Read,
    background: Background,
) -> Update:
    if len(lessons) < retrain.LEAST_LESSONS:
        return Update(
            None,
            f"There are too few examples to retrain on: {len(lessons)} count, and it takes "
            f"{retrain.LEAST_LESSONS}. Accept more steered fills, or label some in the review.",
        )
    # A label from the owner is exact, but a writer who asked for `negative` may have got `very-negative`.
    allowed = [np.isin(live.labels, [str(e.label)]) if e.reviewed else live.meets(str(e.label)) for e in lessons]
    examples = Labelled([lesson.text for lesson in lessons], np.array(allowed))
    digests, known = retrain.digests(examples), set(live.lessons)
    if set(digests) == known:
        return Update(None, "The live version has already learnt all of these examples.")
    fresh = [lesson for lesson, digest in zip(lessons, digests, strict=True) if digest not in known]
    if random and known <= set(digests) and not any(lesson.vouched for lesson in fresh):
        return Update(
            None, "The choices look random, so taking a fill says nothing of its label. Label some in the review."
        )
    attempt = retrain.retrain(base, live, examples, read(examples.texts), background)
    if made := attempt.made:
        made = replace(made, confusion=create.measure_again(made, read, background))
    return Update(made, attempt.reason, attempt.old, attempt.new)


def _taste(
    base: Discriminator, live: Discriminator, comparisons: Sequence[Comparison], read: Read
) -> tuple[Update, bool]:
    """Also returns whether the choices look random."""
    digests, count = [each.digest for each in comparisons], len({each.edit for each in comparisons})
    if set(digests) == set(live.choices):
        return Update(None, "It has already learnt the taste in these choices." if digests else ""), False
    attempt = learn_taste(live, comparisons, read) if count >= LEAST_CHOICES else None
    change = attempt.change if attempt else None
    if attempt and attempt.taste:
        if change and change.after < change.before and set(live.choices) <= set(digests):
            return Update(None, "A new taste would predict the new choices worse.", choices=change), False
        made = replace(live, taste=attempt.taste, choices=digests)
        return Update(made, f"It has learnt a taste from {count:,} choices among suggestions.", choices=change), False
    if attempt:
        reason = f"The {count:,} choices among suggestions show no consistent taste."
    else:
        reason = f"Learning a taste takes {LEAST_CHOICES} choices among suggestions, and there are {count}."
    random = attempt is not None and not attempt.habitual and count >= _TELLING_CHOICES
    if live.choices:
        forgetful = replace(live, taste=base.taste, choices=[])
        return Update(forgetful, f"{reason} The taste that was learnt before is dropped.", choices=change), random
    return Update(None, reason, choices=change), random
