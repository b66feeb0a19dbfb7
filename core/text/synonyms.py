"""WordNet's alternatives to a word or short phrase, in the same inflection, before any context is read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from core.text.english import FUNCTION_WORDS, NEGATIONS
from core.text.inflection import Form, Reading, inflect, lemmas, readings
from core.text.relations import are_opposite
from core.text.sentences import words
from core.text.spelling import both_spellings
from core.text.wordnet import Link, Part, Synset, senses, shares

Shape = tuple[Part, Form]
"""A part of speech and an inflection."""

_LINKS: dict[Link, float] = {"similar": 0.4, "broader": 0.3, "narrower": 0.1}
"""What a linked sense is worth, where the same sense is worth 1."""
_LIKELY_SHAPE = 0.05


@dataclass(frozen=True)
class Synonym:
    text: str
    shape: Shape
    closeness: float
    """From 0 to about 1: how usual the senses are in which the two words meet, and how closely they meet there."""
    old: str
    new: str
    """The words that differ. In a phrase that WordNet lacks, one word is exchanged and the rest stay."""


def synonyms(phrase: str) -> list[Synonym]:
    """The closest first. A text comes once for each shape that it has in common with the phrase."""
    said = phrase.split()
    if readings(whole := " ".join(words(phrase))):
        found = list(_of_term(whole, "", ""))
    else:
        found = [
            synonym
            for place, word in enumerate(said)
            if word.isalpha() and word.lower() not in FUNCTION_WORDS and (word.islower() or place == 0)
            for synonym in _of_term(word.lower(), " ".join(said[:place]), " ".join(said[place + 1 :]))
        ]
    return sorted(found, key=lambda synonym: -synonym.closeness)


def shapes(term: str) -> dict[Shape, float]:
    """The share of a term's uses that have each shape. It is empty for a term that WordNet lacks."""
    uses: dict[Shape, float] = defaultdict(float)
    for lemma, part, form in readings(term):
        uses[part, form] += sum(senses(lemma, part).values())
    return {shape: count / sum(uses.values()) for shape, count in uses.items()}


class ShapesInPlace:
    """Which shapes the words of a phrase have in their sentence, going by the fills that a model finds likely there."""

    def __init__(self, phrase: str, fits: Mapping[str, float]) -> None:
        """`fits` has a log-probability for each fill."""
        self._phrase, self._fits = phrase, fits
        self._known: dict[str, dict[Shape, float]] = {}

    def allow(self, fill: str) -> bool:
        """Whether the fill can have the shape of the words that it changes. Words that WordNet lacks can have any."""
        old, new = _difference(self._phrase, fill)
        needed, own = self._of(old), _phrase_shapes(new)
        return not needed or not own or any(needed.get(shape, 0) >= _LIKELY_SHAPE for shape in own)

    def closeness(self, synonym: Synonym) -> float:
        return synonym.closeness * self._of(synonym.old).get(synonym.shape, 1)

    def _of(self, old: str) -> dict[Shape, float]:
        """How likely each shape of these words is, over the likeliest."""
        if old not in self._known:
            changes = [(_difference(self._phrase, fill), math.exp(fit / 2)) for fill, fit in self._fits.items()]
            rivals = [(_phrase_shapes(new), chance) for (was, new), chance in changes if was == old]
            weights = {
                shape: share**0.5 * (1e-4 + sum(chance * own.get(shape, 0) for own, chance in rivals))
                for shape, share in shapes(old).items()
            }
            self._known[old] = {shape: weight / max(weights.values()) for shape, weight in weights.items()}
        return self._known[old]


def repeats(original: str, fill: str) -> bool:
    """Whether the fill is the original again: in any form or spelling, or with words added to it."""
    said = {form for spelt in both_spellings(fill) for word in words(spelt) for form in _forms(word)}
    return bool(words(original)) and all(_forms(word) & said for word in words(original))


def _forms(word: str) -> set[str]:
    """Its base forms, and for an adverb such as "quietly" its adjective."""
    plain = word.removesuffix("ly")
    return lemmas(word) | ({plain} if senses(word, "r") and senses(plain, "a") else set())


def reverses(original: str, fill: str) -> bool:
    """Whether the fill has an opposite of a word of the original, or a negation more or less, but not both."""
    old, new = words(original), words(fill)
    pairs = [(a, b) for a in old if a not in new for b in new if b not in old]
    opposite = any(are_opposite(*pair) for pair in [(" ".join(old), " ".join(new)), *pairs])
    return opposite != (NEGATIONS.isdisjoint(old) != NEGATIONS.isdisjoint(new))


def _difference(phrase: str, fill: str) -> tuple[str, str]:
    """Both in lower case, without the words that they begin or end with alike."""
    old, new = words(phrase), words(fill)
    for end in (0, -1):
        while len(old) > 1 and len(new) > 1 and old[end] == new[end]:
            del old[end], new[end]
    return " ".join(old), " ".join(new)


def _phrase_shapes(text: str) -> dict[Shape, float]:
    """A phrase that WordNet lacks has the shapes of its verb if it begins with one, and those of its last word."""
    first, last = text.partition(" ")[0], text.rpartition(" ")[2]
    if own := shapes(text):
        return own
    if first in ("more", "most"):
        form: Form = "er" if first == "more" else "est"
        return {(part, form): share for (part, plain), share in shapes(last).items() if plain == "base"}
    return shapes(last) | {shape: share for shape, share in shapes(first).items() if shape[0] == "v"}


def _of_term(term: str, before: str, after: str) -> Iterator[Synonym]:
    for reading in readings(term):
        for lemma, closeness in _neighbours(reading).items():
            if new := inflect(lemma, reading.part, reading.form):
                yield Synonym(f"{before} {new} {after}".strip(), (reading.part, reading.form), closeness, term, new)


def _neighbours(reading: Reading) -> dict[str, float]:
    """Square roots flatten the shares, since the sentence may well use a rarer sense."""
    closeness: dict[str, float] = defaultdict(float)
    for synset, share in shares(reading.lemma, reading.part).items():
        linked: list[tuple[Synset, float]] = [(synset, 1.0)]
        linked += [(other, worth) for link, worth in _LINKS.items() for other in synset.linked(link)]
        for other, worth in linked:
            for lemma in other.lemmas:
                if lemma != reading.lemma:
                    closeness[lemma] += worth * (share * shares(lemma, reading.part).get(other, 0.0)) ** 0.5
    return closeness
