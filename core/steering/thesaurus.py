"""Keep my meaning, for a word or a short phrase: a thesaurus that reads the sentence.

It pools a model's own fills with WordNet's synonyms. A logistic model, fitted to raters' judgements, then gives the
odds that a writer would use each in place of the old words.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from threading import Event
from typing import NamedTuple

import numpy as np

from core.attributes.reader import Reader
from core.decoding.proposer import Ask, Effort, Lead, Proposal, Proposer, Weigher
from core.decoding.windows import OpenBlank, Window
from core.text.dictionary import rarity
from core.text.english import content_words
from core.text.sentences import CLOSERS, sentence_around, words
from core.text.synonyms import ShapesInPlace, Synonym, repeats, shapes, synonyms

MOST_WORDS = 6
CLOSE = -0.85
"""The log-odds, about 30%, below which even the best alternative is not called close."""

_OFFERED = -1.75  # log-odds: about 15%
_LEAST_OFFERED = 3
_DRAWN = 12
_LISTED = 20
_WORST_FIT = -20.0


class Evidence(NamedTuple):
    """What is known of one alternative."""

    wordnet: float
    """The logarithm of its closeness in WordNet, in the part of speech that the sentence calls for."""
    fit: float
    """Its log-probability in the blank, less that of the likeliest alternative."""
    definition: float
    """The same, after the sentence and the words: Here "old" means."""
    likeness: float
    """The cosine between the encoder's states for it and for the old words, each read in place."""
    length: float
    """How many words longer or shorter it is."""
    empty: float
    """1 if it has only function words."""
    constant: float = 1.0


WEIGHTS = Evidence(wordnet=0.54, fit=0.04, definition=0.18, likeness=5.3, length=-0.72, empty=-1.02, constant=-1.7)
"""From `inkfill measure thesaurus --fit`."""


def is_lookup(blank: OpenBlank) -> bool:
    return blank.kind in ("word", "phrase") and not blank.keywords and 0 < len(words(blank.like)) <= MOST_WORDS


class Thesaurus:
    def __init__(self, proposer: Proposer, weigher: Weigher, reader: Reader) -> None:
        """`weigher` is the proposer itself, unless that gives only text."""
        self._proposer, self._weigher, self._reader = proposer, weigher, reader

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        """As the proposer does. For a blank that is looked up, the proposals are those close to its old words."""
        if not is_lookup(asks[0].blank):
            return self._proposer.propose(asks, stop)
        results = []
        for described in self.describe(asks, stop):
            scored = [replace(each, closeness=float(np.dot(WEIGHTS, evidence))) for each, evidence in described]
            scored.sort(key=lambda each: -(each.closeness or 0))
            best = list(dict.fromkeys(each.text for each in scored))[:_LEAST_OFFERED]
            results.append([each for each in scored if each.text in best or (each.closeness or 0) >= _OFFERED])
        return results

    def describe(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[tuple[Proposal, Evidence]]]:
        if self._proposer is self._weigher:  # the likeliest fills are wanted, not lucky ones
            asks = [replace(ask, effort=replace(ask.effort, count=_DRAWN, random=None)) for ask in asks]
        drawn = self._proposer.propose(asks, stop)
        return [self._describe(ask, own, stop) for ask, own in zip(asks, drawn, strict=True)]

    def _describe(self, ask: Ask, drawn: list[Proposal], stop: Event | None) -> list[tuple[Proposal, Evidence]]:
        old, listed = " ".join(ask.blank.like.split()), synonyms(ask.blank.like)
        proposals = self._weigh(ask, [*self._usable(ask, listed), *(each.text for each in drawn)], stop)
        fits = _below_best({each.text: each.fit.log_probability for each in reversed(proposals) if each.fit})
        shapes_here = ShapesInPlace(old, fits)
        fits = _one_form_each({text: fit for text, fit in fits.items() if shapes_here.allow(text)} or fits)
        if not fits:
            return []
        before, after = sentence_around(ask.leads[0].sides[0], old, ask.leads[0].sides[1])
        definitions = self._definitions(ask, _last(before, 20) + old + _first(after, 16), old, list(fits), stop)
        states = self._reader.fills([(_last(before, 5), text, _first(after, 4)) for text in [old, *fits]])[1]
        states = states / np.linalg.norm(states, axis=1, keepdims=True)
        evidence = {
            text: Evidence(
                wordnet=math.log(0.01 + sum(map(shapes_here.closeness, (s for s in listed if s.text == text.lower())))),
                fit=fit,
                definition=definitions.get(text.lower(), _WORST_FIT),
                likeness=float(state @ states[0]),
                length=abs(len(text.split()) - len(old.split())),
                empty=not content_words(text),
            )
            for (text, fit), state in zip(fits.items(), states[1:], strict=True)
        }
        return [(each, evidence[each.text]) for each in proposals if each.text in evidence]

    def _usable(self, ask: Ask, listed: list[Synonym]) -> list[str]:
        """The likeliest synonyms that keep the blank's rules, so that dismissing some brings up the next."""
        rules = ask.rules(ask.leads[0], self._proposer.profile)

        def promise(synonym: Synonym) -> float:
            share, new = shapes(synonym.old)[synonym.shape], synonym.new.split()
            return math.log(synonym.closeness + 1e-4) + math.log(share) / 2 - max(map(rarity, new)) / 50 - len(new)

        usable: dict[str, None] = {}
        for synonym in sorted(listed, key=promise, reverse=True):
            text = synonym.text
            if rules.capital or ask.blank.like[0].isupper():
                text = text[0].upper() + text[1:]
            if len(usable) < _LISTED and rules.accepts(text):
                usable[text] = None
        return list(usable)

    def _weigh(self, ask: Ask, texts: list[str], stop: Event | None) -> list[Proposal]:
        texts = list(dict.fromkeys(texts))
        if self._proposer is self._weigher:
            return self._weigher.weigh(ask, texts, stop)
        # Another model's windows may be too long for the weigher, and its traces would mean nothing to that model.
        leads = tuple(
            Lead(Window((_last(before, 40), _first(after, 30)), (ask.blank.unsteered,), 1))
            for before, after in (lead.sides for lead in ask.leads)
        )
        return [replace(each, trace=None) for each in self._weigher.weigh(replace(ask, leads=leads), texts, stop)]

    def _definitions(self, ask: Ask, sentence: str, old: str, texts: list[str], stop: Event | None) -> dict[str, float]:
        sentence += "" if sentence.rstrip(CLOSERS).endswith((".", "?", "!")) else "."
        blank = OpenBlank(0, "phrase", max_words=2 * MOST_WORDS)
        lead = Lead(Window((f'{sentence} Here "{old}" means "', '".'), (blank,), 1))
        weighed = self._weigher.weigh(Ask((lead,), Effort(len(texts)), (), ask.memo), list(map(str.lower, texts)), stop)
        return _below_best({each.text: each.fit.log_probability for each in weighed if each.fit})


def _below_best(fits: dict[str, float]) -> dict[str, float]:
    best = max(fits.values(), default=0.0)
    return {text: max(fit - best, _WORST_FIT) for text, fit in fits.items()}


def _one_form_each(fits: dict[str, float]) -> dict[str, float]:
    """Of "went" and "gone", or "color" and "colour", only the one that fits better stays."""
    kept: dict[str, float] = {}
    for text in sorted(fits, key=lambda text: -fits[text]):
        if not any(repeats(other, text) and repeats(text, other) for other in kept):
            kept[text] = fits[text]
    return kept


def _last(text: str, count: int) -> str:
    """The last words on one line, with the space after them if there is one."""
    return " ".join(f"{text}|".split()[-count - 1 :])[:-1]


def _first(text: str, count: int) -> str:
    return " ".join(f"|{text}".split()[: count + 1])[1:]
