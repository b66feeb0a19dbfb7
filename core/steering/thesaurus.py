"""Keep my meaning, for a word or a short phrase: a thesaurus that reads the sentence.

It pools a model's own fills, or a chat model's list, with WordNet's synonyms. A logistic model, fitted to raters'
judgements, then gives the odds that a writer would use each in place of the old words.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from threading import Event
from typing import NamedTuple

import numpy as np

from core.attributes.reader import Reader
from core.decoding.chat_proposer import ChatProposer
from core.decoding.proposer import Ask, Effort, Lead, Proposal, Proposer, Weigher
from core.decoding.windows import OpenBlank, Window
from core.steering.synonym_list import list_synonyms
from core.text.dictionary import rarity
from core.text.english import content_words
from core.text.meaning import doubts
from core.text.sentences import CLOSERS, sentence_around, words
from core.text.synonyms import ShapesInPlace, Synonym, repeats, shapes, synonyms

MOST_WORDS = 6
CLOSE = -0.85
"""The log-odds, about 30%, below which even the best alternative is not called close."""

_OFFERED = -1.75  # log-odds: about 15%
_LEAST_OFFERED = 3
_DRAWN = 12
_FROM_WORDNET = 20
_WORST_FIT = -20.0
_UNLISTED = -9.0  # the log-probability given to a word that a model's list lacks
_LISTED_UNSCORED = -3.0  # and to each word of a list that comes without probabilities


class Evidence(NamedTuple):
    """What is known of one alternative."""

    wordnet: float
    """The logarithm of its closeness in WordNet, in the part of speech that the sentence calls for."""
    fit: float
    """Its log-probability in the blank, less that of the likeliest alternative."""
    definition: float
    """The same, after the sentence and the words: Here "old" means. From a model that lists, that of its list."""
    likeness: float
    """The cosine between the encoder's states for it and for the old words, each read in place."""
    length: float
    """How many words longer or shorter it is."""
    empty: float
    """1 if it has only function words."""
    constant: float = 1.0


WEIGHTS = Evidence(wordnet=0.54, fit=0.04, definition=0.18, likeness=5.3, length=-0.72, empty=-1.02, constant=-1.7)
"""For a model that weighs its own fills. `inkfill measure thesaurus --fit` fits both sets."""
LIST_WEIGHTS = Evidence(
    wordnet=0.31, fit=0.04, definition=0.24, likeness=4.36, length=-0.94, empty=-0.18, constant=-0.74
)
"""For a model that is asked for a list."""


def is_lookup(blank: OpenBlank) -> bool:
    return blank.kind in ("word", "phrase") and not blank.keywords and 0 < len(words(blank.like)) <= MOST_WORDS


class Thesaurus:
    def __init__(self, proposer: Proposer, weigher: Weigher, reader: Reader) -> None:
        """`weigher` is the proposer itself, unless that cannot weigh given fills."""
        self._proposer, self._weigher, self._reader = proposer, weigher, reader
        self._lists = proposer is not weigher

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        """As the proposer does. For a blank that is looked up, the proposals are those close to its old words."""
        if not is_lookup(asks[0].blank):
            return self._proposer.propose(asks, stop)
        results, weights = [], LIST_WEIGHTS if self._lists else WEIGHTS
        for ask, described in zip(asks, self.describe(asks, stop), strict=True):
            scored = [replace(each, closeness=float(np.dot(weights, evidence))) for each, evidence in described]
            # Another name, number or date is never close, however well it fits.
            faithful = [each for each in scored if not _changes_a_fact(ask, each.text)]
            scored = faithful or [replace(each, closeness=min(each.closeness or 0, _OFFERED)) for each in scored]
            scored.sort(key=lambda each: -(each.closeness or 0))
            best = list(dict.fromkeys(each.text for each in scored))[:_LEAST_OFFERED]
            results.append([each for each in scored if each.text in best or (each.closeness or 0) >= _OFFERED])
        return results

    def describe(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[tuple[Proposal, Evidence]]]:
        return [self._describe(ask, own, stop) for ask, own in zip(asks, self._suggest(asks, stop), strict=True)]

    def _suggest(self, asks: Sequence[Ask], stop: Event | None) -> list[dict[str, float]]:
        """The proposer's own alternatives for each ask, with the log-probability that its list begins with each."""
        if isinstance(self._proposer, ChatProposer):
            lists = []
            for ask in asks:
                sentence = " ".join(ask.blank.like.split()).join(_sentence(ask, 14, 10))
                if (key := (sentence, ask.blank.tone, ask.blank.instruction)) not in ask.memo:
                    ask.memo[key] = list_synonyms(self._proposer.model, sentence, ask.blank, stop)
                lists.append(ask.memo[key])
            return lists
        drawn = self._proposer.propose(asks if self._lists else list(map(_likeliest_short, asks)), stop)
        return [dict.fromkeys((each.text for each in own), _LISTED_UNSCORED) for own in drawn]

    def _describe(self, ask: Ask, own: dict[str, float], stop: Event | None) -> list[tuple[Proposal, Evidence]]:
        old, listed = " ".join(ask.blank.like.split()), synonyms(ask.blank.like)
        proposals = self._weigh(ask, self._pool(ask, listed, own), stop)
        fits = _below_best({each.text: each.fit.log_probability for each in reversed(proposals) if each.fit})
        shapes_here = ShapesInPlace(old, fits)
        fits = _one_form_each({text: fit for text, fit in fits.items() if shapes_here.allow(text)} or fits)
        if not fits:
            return []
        if self._lists:
            least, definitions = _UNLISTED, {text.lower(): score for text, score in own.items()}
        else:
            least, definitions = _WORST_FIT, self._definitions(ask, old, list(fits), stop)
        before, after = _sentence(ask, 5, 4)
        states = self._reader.fills([(before, text, after) for text in [old, *fits]])[1]
        states = states / np.linalg.norm(states, axis=1, keepdims=True)
        evidence = {
            text: Evidence(
                wordnet=math.log(0.01 + sum(map(shapes_here.closeness, (s for s in listed if s.text == text.lower())))),
                fit=fit,
                definition=max(definitions.get(text.lower(), least), least),
                likeness=float(state @ states[0]),
                length=abs(len(text.split()) - len(old.split())),
                empty=not content_words(text),
            )
            for (text, fit), state in zip(fits.items(), states[1:], strict=True)
        }
        return [(each, evidence[each.text]) for each in proposals if each.text in evidence]

    def _pool(self, ask: Ask, listed: list[Synonym], own: Iterable[str]) -> list[str]:
        """The model's words, and WordNet's likeliest that keep the rules. So dismissing one brings up the next."""
        rules = ask.rules(ask.leads[0], self._proposer.profile)

        def promise(synonym: Synonym) -> float:
            share, new = shapes(synonym.old)[synonym.shape], synonym.new.split()
            return math.log(synonym.closeness + 1e-4) + math.log(share) / 2 - max(map(rarity, new)) / 50 - len(new)

        def cased(text: str) -> str:
            return text[0].upper() + text[1:] if rules.capital or ask.blank.like[0].isupper() else text

        likeliest = dict.fromkeys(cased(each.text) for each in sorted(listed, key=promise, reverse=True))
        pool = dict.fromkeys([*islice(filter(rules.accepts, likeliest), _FROM_WORDNET), *map(cased, own)])
        return [text for text in pool if not repeats(text, ask.blank.like)]  # as "sort" would be for "sort out"

    def _weigh(self, ask: Ask, texts: list[str], stop: Event | None) -> list[Proposal]:
        if not self._lists:
            return self._weigher.weigh(ask, texts, stop)
        # Another model's windows may be too long for the weigher, and its traces would mean nothing to that model.
        leads = tuple(
            Lead(Window((_last(before, 40), _first(after, 30)), (ask.blank.unsteered,), 1))
            for before, after in (lead.sides for lead in ask.leads)
        )
        return [replace(each, trace=None) for each in self._weigher.weigh(replace(ask, leads=leads), texts, stop)]

    def _definitions(self, ask: Ask, old: str, texts: list[str], stop: Event | None) -> dict[str, float]:
        sentence = old.join(_sentence(ask, 20, 16))
        sentence += "" if sentence.rstrip(CLOSERS).endswith((".", "?", "!")) else "."
        blank = OpenBlank(0, "phrase", max_words=2 * MOST_WORDS)
        lead = Lead(Window((f'{sentence} Here "{old}" means "', '".'), (blank,), 1))
        weighed = self._weigher.weigh(Ask((lead,), Effort(len(texts)), (), ask.memo), list(map(str.lower, texts)), stop)
        return _below_best({each.text: each.fit.log_probability for each in weighed if each.fit})


def _likeliest_short(ask: Ask) -> Ask:
    """The ask with no chance in it, for fills about as long as the old words. Longer ones are slow, and never close."""
    if not (ask.blank.min_words or ask.blank.max_words or ask.blank.kind == "word"):
        short = replace(ask.blank, max_words=len(ask.blank.like.split()) + 1)
        blanks = tuple(short if each.index == short.index else each for each in ask.leads[0].window.blanks)
        ask = replace(ask, leads=tuple(replace(lead, window=replace(lead.window, blanks=blanks)) for lead in ask.leads))
    return replace(ask, effort=replace(ask.effort, count=_DRAWN, random=None))


def _changes_a_fact(ask: Ask, text: str) -> bool:
    before, after = _sentence(ask, 5, 4)
    changes = doubts(before + ask.blank.like + after, before + text + after)
    return any(each.kind in ("name", "number", "date") for each in changes)


def _sentence(ask: Ask, words_before: int, words_after: int) -> tuple[str, str]:
    """The nearest words of the blank's sentence on each side."""
    before, after = ask.leads[0].sides
    before, after = sentence_around(before, ask.blank.like, after)
    return _last(before, words_before), _first(after, words_after)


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
