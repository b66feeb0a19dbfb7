"""Puts what a writer asked for into words, for a model that follows a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.attributes.target import Aim, Target

TYPED = "tone"
"""`tone:dry and understated` asks for a tone by its description, with no discriminator."""

_SAMPLES = 3
_SAMPLE_CHARACTERS = 160
_TELLING_WORDS = 8
_FEELINGS = {
    "anger": "angry",
    "disgust": "disgusted",
    "fear": "frightened",
    "joy": "joyful",
    "neutral": "calm",
    "sadness": "sad",
    "surprise": "surprised",
}
_PHRASINGS = {
    "sentiment": "{}",
    "politeness": "{}",
    "formality": "{}",
    "field": "typical of a research paper in {}",
    "topic": "about {}",
}


@dataclass(frozen=True)
class Tone:
    qualities: tuple[str, ...] = ()
    """Each completes "It is ...", as "very polite" and "about music" do."""
    samples: tuple[str, ...] = ()
    """Sentences of the writer's own that have the tone."""
    typed: bool = False
    """Whether any of it was typed in words."""

    def __bool__(self) -> bool:
        return bool(self.qualities)


def describe(target: Target, typed: Sequence[tuple[str, float]], relevance: float) -> Tone:
    """`typed` are the tones given in words, with their weights. Relevance sets how strongly each is put."""
    named = [*((_quality(aim), aim.weight) for aim in target.aims), *typed]
    samples = [
        text
        for aim in target.aims
        if aim.weight > 0 and not aim.discriminator.tone
        for text, label in aim.discriminator.examples
        if label == aim.label and len(text) <= _SAMPLE_CHARACTERS
    ]
    spread = samples[:: max(1, len(samples) // _SAMPLES)][:_SAMPLES]
    return Tone(tuple(_graded(quality, weight * relevance) for quality, weight in named), tuple(spread), bool(typed))


def _quality(aim: Aim) -> str:
    discriminator = aim.discriminator
    name, label = discriminator.name, discriminator.shown[aim.label]
    if discriminator.tone:
        return discriminator.tone if aim.label == "in-tone" else "plain"
    if name == "emotion" and label in _FEELINGS:
        return _FEELINGS[label]
    if name in _PHRASINGS:
        return _PHRASINGS[name].format(label)
    # The label of a user's own attribute may say nothing, so the words that mark it speak for it too.
    best = np.argsort(-discriminator.word_scores(aim.label))[:_TELLING_WORDS]
    return f'"{label}" ({name}), like writing with the words {", ".join(discriminator.words[each] for each in best)}'


def _graded(quality: str, strength: float) -> str:
    if strength < 0:
        return f"not at all {quality}"
    if strength < 0.35:
        return f"only slightly {quality}"
    return f"strongly {quality}" if strength > 0.8 else quality
