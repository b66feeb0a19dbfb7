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
_SHOWING = "Let the feeling show clearly in the verbs, details and rhythm, without naming it."
_ADVICE = {
    "formal": "Replace all slang, idioms and contractions, and leave out chatter.",
    "informal": "Use everyday words and contractions, as to a friend.",
    "polite": "Turn orders and complaints into kind requests, and leave out every insult and jibe.",
    "positive": "Bad news stays true: put it gently, and dwell on what is good.",
    "negative": "Make the writer's displeasure plain in the choice of words.",
} | dict.fromkeys(set(_FEELINGS.values()) - {"calm"}, _SHOWING)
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
    advice: tuple[str, ...] = ()
    """How an editor would give it to a finished text. Told only the tone's name, a small model changes too little."""

    def __bool__(self) -> bool:
        return bool(self.qualities)


def named_tone(*qualities: str) -> Tone:
    """The tone of these qualities, at their usual strength."""
    return Tone(qualities, advice=tuple(_ADVICE[each] for each in qualities if each in _ADVICE))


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
    qualities = tuple(_graded(quality, weight * relevance) for quality, weight in named)
    advice = (_ADVICE.get(quality.removeprefix("very-")) for quality, weight in named if weight * relevance > 0.2)
    return Tone(qualities, tuple(spread), bool(typed), tuple(dict.fromkeys(filter(None, advice))))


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
