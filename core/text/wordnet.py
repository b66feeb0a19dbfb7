"""Looks up a word's senses in WordNet, and the senses that they are linked to. Lines are parsed only when needed."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, cast

from core.text.dictionary import read_lines

Part = Literal["n", "v", "a", "r"]
"""A part of speech: noun, verb, adjective or adverb."""
Link = Literal["broader", "narrower", "similar", "opposite"]

_LINKS: tuple[Link, ...] = ("broader", "narrower", "similar", "opposite")


@dataclass(frozen=True)
class Synset:
    """A set of words that share a sense."""

    number: int
    part: Part
    category: int
    """The number of WordNet's lexicographer file, such as 13 for foods."""
    lemmas: tuple[str, ...]
    links: tuple[tuple[int, ...], ...]

    def linked(self, *kinds: Link) -> list["Synset"]:
        return [_synset(number) for kind in kinds for number in self.links[_LINKS.index(kind)]]


@lru_cache(maxsize=8192)
def senses(lemma: str, part: Part | None = None) -> dict[Synset, float]:
    """The lemma's senses, each with an estimate of how often it is used. Within a part, the commonest is first."""
    found: dict[Synset, float] = {}
    for entry in _index().get(lemma, "").split():
        number, _, count = entry.partition(":")
        if (synset := _synset(int(number))).part == (part or synset.part):
            rank = 1 + sum(earlier.part == synset.part for earlier in found)
            found[synset] = int(count or 0) + 1 / rank
    return found


def shares(lemma: str, part: Part | None = None) -> dict[Synset, float]:
    """The share of the lemma's uses that have each sense."""
    uses = senses(lemma, part)
    total = sum(uses.values())
    return {synset: count / total for synset, count in uses.items()}


@lru_cache(maxsize=16384)
def _synset(number: int) -> Synset:
    part, category, lemmas, *links = _synset_lines()[number].split("\t")
    linked = tuple(tuple(number + int(step) for step in steps.split()) for steps in links)
    return Synset(number, cast(Part, part), int(category), tuple(lemmas.split(",")), linked)


@cache
def _synset_lines() -> list[str]:
    return read_lines("synsets")


@cache
def _index() -> dict[str, str]:
    return dict(line.split("\t") for line in read_lines("senses"))
