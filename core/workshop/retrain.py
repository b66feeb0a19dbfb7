"""Teaches a discriminator new sentences without its corpus, and decides whether the result may go live.

Every retraining starts again from the base, the version made from examples, and learns all the lessons that count
now. So a lesson that is relabelled, excluded or deleted is unlearnt by the next one.
"""

import hashlib
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr, softmax

from core.attributes import fit
from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled
from core.attributes.words import count_words, names_in
from core.workshop.background import Background

LEAST_LESSONS = 10
NOISE = 0.01
"""A smaller fall in accuracy on the old examples is ignored, since any update flips a few borderline cases."""
_DRIFT = 0.005  # nats
_OWN_DRIFT = 0.3
_CAUTIONS = np.geomspace(10_000, 2, 18)
"""The penalties to try. Each sets the cost of changing the replay examples' logits, relative to the lessons' loss."""
_RIDGE = 0.7  # This penalises change in directions where the few replay examples happen not to vary.
_SIGHTINGS = 3.0  # In a prior built from a corpus, a word in a lesson counts as this many occurrences.
_CONTRADICTED = 0.25  # A label is contradicted if its probability is below this fraction of an even share.


@dataclass(frozen=True)
class Change:
    """The accuracy on held-out examples before and after retraining."""

    examples: int
    before: float
    after: float


@dataclass(frozen=True)
class Attempt:
    made: Discriminator | None
    """The retrained discriminator, or None if the update was refused."""
    reason: str
    old: Change
    new: Change | None
    """The accuracy on lessons that the live version has not learnt. Each is scored by a fit that did not see it."""


def digests(lessons: Labelled) -> list[str]:
    pairs = zip(lessons.texts, lessons.allowed, strict=True)
    return [hashlib.sha256(allowed.tobytes() + text.encode()).hexdigest()[:16] for text, allowed in pairs]


def retrain(
    base: Discriminator, live: Discriminator, lessons: Labelled, features: np.ndarray, background: Background
) -> Attempt:
    """The update that best predicts held-out lessons, among those that are no worse on old and new examples."""
    allowed, held_out, known = lessons.allowed, base.held_out.astype(np.float32), set(live.lessons)
    fresh = np.array([digest not in known for digest in digests(lessons)])

    def on_old(discriminator: Discriminator) -> float:
        return float(fit.right(discriminator.logits(held_out), base.held_out_labels).mean())

    # If lessons were only removed, the live version has learnt unwanted ones, so compare with the base alone.
    yardstick = max(on_old(live), on_old(base)) if fresh.any() else on_old(base)
    before = fit.right(live.logits(features), allowed)

    def judge(logits: np.ndarray, made: Discriminator) -> Attempt:
        after, old, new = fit.right(logits, allowed), Change(len(held_out), on_old(live), on_old(made)), None
        if fresh.any():
            new = Change(int(fresh.sum()), float(before[fresh].mean()), float(after[fresh].mean()))
        if _contradict(base.logits(features[fresh]), allowed[fresh]):
            reason = "Most of the new examples flatly contradict the attribute, so they look wrongly labelled."
        elif round(yardstick - old.after, 6) >= NOISE:
            reason = "It would be worse on the attribute's original examples."
        elif new and new.after < new.before:
            reason = "It would be worse on the new examples."
        elif not _beats_guessing(after, allowed):
            reason = "It would label the new examples no better than guessing. Check their labels, or gather more."
        else:
            return Attempt(made, "It is no worse on held-out examples, old and new.", old, new)
        return Attempt(None, reason, old, new)

    # An attribute made from a user's few examples may drift further, the more the lessons outnumber them.
    budget = _DRIFT + (_OWN_DRIFT * len(allowed) / (len(allowed) + len(base.examples)) if base.examples else 0)
    updates = [(logits, replace(base, weight=w, bias=b)) for logits, w, b in _updates(base, features, allowed)]
    updates = [update for update in updates if _drift(base, update[1], held_out) <= budget] or updates[:1]
    attempts = [judge(*update) for update in sorted(updates, key=lambda u: fit.losses(u[0], allowed, 0)[0].sum())]
    best = next((attempt for attempt in attempts if attempt.made), attempts[0])
    if not best.made:
        return best
    made = replace(best.made, lessons=digests(lessons))
    return replace(best, made=_with_words(made, lessons, background))


def _drift(base: Discriminator, made: Discriminator, features: np.ndarray) -> float:
    """The mean KL divergence between their answers. It shows forgetting with far less noise than accuracy does."""
    return float(rel_entr(base.probabilities(features), made.probabilities(features) + 1e-12).sum(axis=1).mean())


def _updates(
    base: Discriminator, features: np.ndarray, allowed: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each caution: the lessons' cross-validated logits, and the weight and bias from a fit on all of them.

    The cost of a change is quadratic, so in whitened coordinates it is an L2 penalty. The best change lies in the span
    of the lessons, which keeps the fits small.
    """
    replay = base.replay.astype(np.float64)
    centre, spread = replay.mean(axis=0), np.concatenate([replay, features]).std(axis=0) + 1e-6
    old, new = (np.column_stack([np.ones(len(x)), (x - centre) / spread]) for x in (replay, features))
    cost = old.T @ old / len(old) + _RIDGE * np.eye(old.shape[1])
    span = np.linalg.qr(np.linalg.solve(cost, new.T))[0] if len(new) < len(cost) else np.eye(len(cost))
    basis = np.linalg.solve(np.linalg.cholesky(span.T @ cost @ span), span.T)  # [K, 1 + D]
    inputs, offset, fold = new @ basis.T, base.logits(features), fit.folds(allowed)
    splits = [fold != number for number in np.unique(fold)] + [np.full(len(fold), True)]
    found: list[np.ndarray | None] = [None] * len(splits)
    updates = []
    for caution in _CAUTIONS:
        logits = offset.copy()
        for place, kept in enumerate(splits):
            penalty = caution / kept.sum()
            found[place] = change = fit.descend(
                inputs[kept], allowed[kept], penalty, offset[kept], start=found[place], tolerance=1e-4, evenness=0
            )
            logits[~kept] += inputs[~kept] @ change.T
        step = change @ basis
        weight = step[:, 1:] / spread
        bias = base.bias + step[:, 0] - weight @ centre
        updates.append((logits, (base.weight + weight).astype(np.float32), bias.astype(np.float32)))
    return updates


def _beats_guessing(right: np.ndarray, allowed: np.ndarray) -> bool:
    """Whether the accuracy is above chance by two and a half standard errors."""
    chance = allowed.mean()
    return bool(right.mean() > chance + 2.5 * math.sqrt(chance * (1 - chance) / len(right)))


def _contradict(logits: np.ndarray, allowed: np.ndarray) -> bool:
    """Whether the base discriminator finds most of these labels very unlikely, which suggests that they are wrong.

    Accuracy cannot show this: a linear layer can learn reversed labels in one domain without getting worse in others.
    """
    unlikely = (softmax(logits, axis=1) * allowed).sum(axis=1) < _CONTRADICTED * allowed.mean(axis=1)
    return len(unlikely) >= LEAST_LESSONS and unlikely.mean() > 0.5


def _with_words(made: Discriminator, lessons: Labelled, background: Background) -> Discriminator:
    """Returns the discriminator with the lessons' words added to the counts of its prior."""
    said, sightings = count_words(lessons, [], 1, names_in(lessons.texts) | background.names)
    places = {word: place for place, word in enumerate(dict.fromkeys([*made.words, *said]))}
    added = len(places) - len(made.words)
    counts = np.pad(made.counts.astype(np.float32), ((0, added), (0, 0)))
    counts[[places[word] for word in said]] += sightings * (_SIGHTINGS if made.kind == "corpus" else 1.0)
    plain = np.tile(np.median(made.readings.astype(np.float32), axis=0), (added, 1))
    readings = np.concatenate([made.readings, plain]).astype(np.float16)
    return replace(made, words=list(places), counts=counts, readings=readings)
