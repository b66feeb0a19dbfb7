"""Compares what two texts assert: their negations, words turned into their opposites, and clauses that only one has.

It knows words and not grammar, so it misses a claim that is changed with the same words, or with unrelated ones.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from core.text.dictionary import COMMON, rarity
from core.text.english import FUNCTION_WORDS, NEGATIONS, word_set
from core.text.inflection import lemmas
from core.text.relations import are_opposite, are_related, has_negative_affix, is_thing
from core.text.sentences import WORD, Span

Difference = tuple[str, Span | None, Span | None]
"""A kind, such as "negation", "opposite", "thing" or "clause", and its place in the original and in the new text."""

_NEGATIONS = NEGATIONS | word_set("cant wont couldnt wouldnt shouldnt arent werent havent hasnt mustn't needn't unable")
_IDIOM = re.compile(
    r"""\b(?:no\ (?:worries|problem|doubt|matter|wonder|later\ than|(?:more|less|fewer)\ than)|no(?=\ ?[,.!])
      | not\ (?:only|just|to\ mention|until)|(?:or|if|why|than)\ not|why\ don'?t|without\ (?:a\ )?(?:doubt|delay|fail)
      | can(?:'?t|\ ?not)\ (?:wait|help|thank)|(?:do\ not|don'?t)\ (?:hesitate|mind|worry|forget|suppose)
      | (?:would\ not|wouldn't)\ mind|(?:it's|it\ is|it\ isn't)(?:\ not)?\ too\ much\ trouble|nothing\ (?:but|short\ of)
      | (?<=,\ )\w+n't\ (?:it|he|she|they|you|we|i|there)\ ?\?|(?<=if\ i'm\ )not|(?<=if\ i\ am\ )not)""",
    re.VERBOSE,
)
_REFUSALS = word_set("fail lack refuse deny avoid refrain abstain stop cease prevent prohibit forbid forget neglect")
"""Verbs that deny what follows them."""
_DENIALS = _REFUSALS | word_set(
    """absent absence decline reject quit ban exclude omit miss ignore overlook doubt few little rarely seldom
    scarcely unless instead rather against except free empty zero only yet too less hard difficult struggle trouble
    different differ wrong off broken"""
)
"""Words that can do the work of a negation."""
_COULD_BE = re.compile(r"\bcould (?:have been|be|use|do with)\b|\bout of\b|\bfar from\b|\broom for\b")
_MANNERS = word_set(
    """please kindly thank thanks dear hello hi hey sorry apologise apologize apology afraid regret unfortunately
    appreciate grateful mind possible possibly perhaps maybe note inform advise write know let like wish want ask hope
    think believe feel seem appear really actually basically quite somewhat bit able sure regards sincerely thing stuff
    get make go guy folk everyone convenience earliest chance moment wonder"""
)
"""Words of courtesy and filler, which a change of tone adds and drops freely."""
_CLAUSE_END = re.compile(r"[,;:!?()—–\n]|\.(?!\w)| - ")
_JOINERS = word_set("and but because although though while whereas which who so")
_LEAST_CLAUSE = 3  # content words
_NEAR = 25  # characters


@dataclass(frozen=True)
class _Word:
    text: str
    span: Span
    clause: int
    tells: bool
    """Whether it is a content word."""


class _Text:
    def __init__(self, prose: str) -> None:
        self.lowered = lowered = "".join(letter.lower()[0] for letter in prose).replace("’", "'")
        idioms = [match.span() for match in _IDIOM.finditer(lowered)]
        self.words: list[_Word] = []
        self.negations: list[_Word] = []
        self.idioms = 0
        clause = done = 0
        for match in WORD.finditer(lowered):
            text = match[0] if match[0] in FUNCTION_WORDS else re.sub(r"'(?:s|d|ll|re|ve)$", "", match[0])
            clause += bool(_CLAUSE_END.search(lowered, done, match.start() + 1)) or text in _JOINERS
            done = match.end()
            plain = text in FUNCTION_WORDS or text in _NEGATIONS or not lemmas(text).isdisjoint(_MANNERS)
            self.words.append(word := _Word(text, match.span(), clause, not plain))
            if text in _NEGATIONS and any(start <= match.start() < end for start, end in idioms):
                self.idioms += 1
            elif text in _NEGATIONS and not (text == "nor" and self.negations):
                self.negations.append(word)
        self.lemmas = {lemma for word in self.words for lemma in lemmas(word.text)}

    def has(self, word: _Word) -> bool:
        return not self.lemmas.isdisjoint(lemmas(word.text))

    def scope(self, negation: _Word) -> list[_Word]:
        """The content words that follow a negation in its clause."""
        return [w for w in self.words if w.clause == negation.clause and w.span > negation.span and w.tells]

    def is_negated(self, word: _Word) -> bool:
        return any(each.clause == word.clause and each.span < word.span for each in self.negations)

    def twins(self, word: _Word) -> list[_Word]:
        """The uses here of a word from the other text, in any form."""
        return [each for each in self.words if lemmas(each.text) & lemmas(word.text)]

    def affirms(self, word: _Word) -> bool:
        """Whether the text has the word, and never under a negation."""
        return self.has(word) and not any(map(self.is_negated, self.twins(word)))


def compare_claims(original: str, rewritten: str) -> Iterator[Difference]:
    """Both texts have their markup hidden."""
    old, new = _Text(original), _Text(rewritten)
    lost, gained = [w for w in old.words if not new.has(w)], [w for w in new.words if not old.has(w)]
    dropped, added = _unmatched_negations(old, new)
    yield from (("negation", each.span, None) for each in _unexplained(dropped, old, new, lost, gained, added))
    yield from (("negation", None, each.span) for each in _unexplained(added, new, old, gained, lost, dropped))

    lost, gained = _without_counterpart(lost, gained), _without_counterpart(gained, lost)
    yield from _opposites(old, new, lost, gained)
    lost, gained = _without_counterpart(lost, new.words), _without_counterpart(gained, old.words)
    lost, gained = [w for w in lost if w.tells], [w for w in gained if w.tells]
    yield from _exchanged_things(old, new, lost, gained)
    yield from (("clause", span, None) for span in _own_clauses(old, lost, len(gained)))
    yield from (("clause", None, span) for span in _own_clauses(new, gained, len(lost)))


def _unmatched_negations(old: _Text, new: _Text) -> tuple[list[_Word], list[_Word]]:
    """Pairs off the texts' negations, beginning with those that deny the same words. Returns the rest of each."""

    def shared(pair: tuple[_Word, _Word]) -> int:
        return sum(are_related(a.text, b.text) for a in old.scope(pair[0])[:4] for b in new.scope(pair[1])[:4])

    dropped, added = list(old.negations), list(new.negations)
    for first, second in sorted(((a, b) for a in dropped for b in added), key=shared, reverse=True):
        moved = any(map(new.affirms, old.scope(first)[:1])) and any(map(old.affirms, new.scope(second)[:1]))
        if first in dropped and second in added and not moved:
            dropped.remove(first)
            added.remove(second)
    return dropped, added


def _unexplained(
    negations: list[_Word],
    own: _Text,
    other: _Text,
    only_here: list[_Word],
    only_there: list[_Word],
    spent: list[_Word],
) -> Iterator[_Word]:
    """The negations that the other text does not express in another way. `spent` are its own unmatched negations."""
    here, there = list(filter(_denies, only_here)), list(filter(_denies, only_there))
    spare = _without_counterpart(there, here)
    phrases = len(_COULD_BE.findall(other.lowered)) - len(_COULD_BE.findall(own.lowered)) + other.idioms - own.idioms
    for negation in negations:
        scope = own.scope(negation)[:3]
        if any(are_opposite(word.text, each.text) for word in scope if not other.has(word) for each in only_there):
            continue
        # Where the other text has the denied word too, only a denial close to it can stand for the negation.
        twins = [each for word in scope[:1] for each in other.twins(word)]
        near = [each for each in spare if not twins or any(abs(each.span[0] - twin.span[0]) < _NEAR for twin in twins)]
        if near:
            spare.remove(near[0])
        elif phrases > 0:
            phrases -= 1
        else:
            yield negation
    if not there and not spent and phrases <= 0:
        for word in here:
            if (
                lemmas(word.text) & _REFUSALS
                and not own.is_negated(word)
                and any(map(other.affirms, own.scope(word)[:1]))
            ):
                yield word


def _denies(word: _Word) -> bool:
    return bool(lemmas(word.text) & _DENIALS) or (word.tells and has_negative_affix(word.text))


def _opposites(old: _Text, new: _Text, lost: list[_Word], gained: list[_Word]) -> Iterator[Difference]:
    """Each new word with the nearest one that it reverses. "Not good" for "bad" reverses nothing."""
    for word in gained:
        reversed_words = [
            earlier
            for earlier in lost
            if _NEGATIONS.isdisjoint((earlier.text, word.text))
            and are_opposite(earlier.text, word.text)
            and _is_softened(old, earlier) == _is_softened(new, word)
        ]
        if reversed_words:
            yield "opposite", min(reversed_words, key=lambda each: abs(each.span[0] - word.span[0])).span, word.span


def _without_counterpart(words: list[_Word], others: list[_Word]) -> list[_Word]:
    return [w for w in words if not any(_stands_for(w.text, each.text) for each in others if each.tells or not w.tells)]


def _stands_for(first: str, second: str) -> bool:
    if max(rarity(first), rarity(second)) > COMMON and SequenceMatcher(None, first, second).ratio() > 0.75:
        return not (has_negative_affix(first) or has_negative_affix(second))  # a corrected spelling
    return are_related(first, second) and not are_opposite(first, second)


def _is_softened(text: _Text, word: _Word) -> bool:
    """Whether the word is denied, outright or as in "less than ideal" and "could be better"."""
    before = [each for each in text.words if each.clause == word.clause and each.span < word.span][-4:]
    said = " ".join(each.text for each in before)
    return text.is_negated(word) or bool(_COULD_BE.search(said) or re.search(r"\b(?:less|lack\w*|fail\w*)\b", said))


def _exchanged_things(old: _Text, new: _Text, lost: list[_Word], gained: list[_Word]) -> Iterator[Difference]:
    """One word for a physical thing that stands just where an unrelated one did."""
    matcher = SequenceMatcher(None, [w.text for w in old.words], [w.text for w in new.words], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        if end - start == new_end - new_start == 1:
            first, second = old.words[start], new.words[new_start]
            if first in lost and second in gained and is_thing(first.text) and is_thing(second.text):
                yield "thing", first.span, second.span


def _own_clauses(text: _Text, unmatched: list[_Word], unmatched_there: int) -> Iterator[Span]:
    """Clauses made of words that the other text lacks, unless it has as many of its own, which may say the same."""
    if len(unmatched) - unmatched_there < _LEAST_CLAUSE:
        return
    for clause in dict.fromkeys(word.clause for word in unmatched):
        words = [word for word in text.words if word.clause == clause]
        own = sum(word in unmatched for word in words)
        if own >= max(_LEAST_CLAUSE - 1, 0.7 * sum(word.tells for word in words)):
            yield words[0].span[0], words[-1].span[1]
