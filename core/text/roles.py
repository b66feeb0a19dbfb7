"""Compares the parts that two texts give to the same people, dates and numbers: who does what, and until or from when.

There is no parser here. A word's part is read from its nearest neighbours, and only a plain conflict is reported.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.text.claims import Difference
from core.text.english import FUNCTION_WORDS, NEGATIONS, word_set
from core.text.inflection import lemmas, readings
from core.text.mentions import NAME_PART
from core.text.quantities import Mention
from core.text.relations import are_synonyms
from core.text.sentences import WORD, Span

_LIMIT = re.compile(
    r"""\b(?:(?P<until>until|till|til|before|prior\ to|ahead\ of|no\ later\ than|earlier\ than)
      | (?P<since>since|after|starting|beginning|as\ of|no\ earlier\ than|later\ than)
      | (?P<least>at\ least|(?:no|not)\ (?:less|fewer)\ than|(?:more|older|longer)\ than|over|above
          | minimum\ of|upwards\ of)
      | (?P<most>at\ most|(?:no|not)\ more\ than|(?:less|fewer|younger|shorter)\ than|under|below|maximum\ of|up\ to)
      | (?P<from>from)|(?P<to>to)|(?P<by>by)
    )\ (?:(?:the|about|around|next|this|on)\ )?[$£€]?\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_CONFLICTS = {
    "date": ["until since", "until from", "by since", "by from", "to from", "to since"],
    "number": ["until since", "until from", "by since", "least most", "to from", "to by", "by from"],
    "name": ["until since", "to from"],
}
_CLAUSE_BREAK = re.compile(r"[,;:!?()—–\n\"“”]|\.(?!\w)")

_PERSONS = {
    word: group.split()[0]
    for group in ("i me we us", "you u", "he him", "she her", "they them")
    for word in group.split()
}
_BE = word_set("am is are was were be been being get gets got")
_HELPERS = (
    _BE
    | NEGATIONS
    | word_set(
        """do does did have has had will would shall should can could may might must don didn doesn won please just also
        now then still already even again often always"""
    )
)
_BEFORE_A_NOUN = word_set("a an the this that these those my your our their its his some")
_BEFORE_AN_OBJECT = word_set("to than for at on")
_MUTUAL = word_set("meet marry resemble join match border equal play date speak talk agree face include like")
"""Verbs whose two sides can change places, and say the same."""


class _Token(NamedTuple):
    text: str
    span: Span
    is_name: bool


class _Party(NamedTuple):
    """The words for one side of an action."""

    keys: frozenset[str] = frozenset()
    kind: str = ""
    """One of "pronoun", "name" and "noun", or empty where the text has no such side."""
    span: Span | None = None

    def is_same(self, other: "_Party") -> bool:
        return not self.keys.isdisjoint(other.keys)


class _Action(NamedTuple):
    verb: str
    doer: _Party
    object: _Party
    span: Span


def compare_roles(old: Sequence[Mention], new: Sequence[Mention], old_prose: str, new_prose: str) -> list[Difference]:
    """The texts have their markup hidden. Of differences at the same words, only the first is given."""
    found: list[Difference] = []
    for compare in (_exchanged, _other_limits, _other_doers):
        for kind, before, after in compare(old, new, old_prose, new_prose):
            if not any(overlap(after, earlier) for _, _, earlier in found):
                found.append((kind, before, after))
    return found


def overlap(first: Span | None, second: Span | None) -> bool:
    return bool(first and second and first[0] < second[1] and second[0] < first[1])


def _exchanged(old: Sequence[Mention], new: Sequence[Mention], old_prose: str, new_prose: str) -> Iterator[Difference]:
    """Two names or numbers that changed places around the same words, as in "from 5 to 10" and "from 10 to 5"."""

    def neighbours(mentions: Sequence[Mention], prose: str) -> dict[tuple[str, str, str], tuple[Mention, Mention]]:
        firm = [each for each in mentions if each.firm and each.kind != "markup"]
        pairs = [(a, " ".join(WORD.findall(prose[a.end : b.start])), b) for a, b in zip(firm, firm[1:], strict=False)]
        return {
            (a.key, gap, b.key): (a, b)
            for a, gap, b in pairs
            if a.kind == b.kind and gap not in ("", "and", "or") and _MUTUAL.isdisjoint(lemmas(gap))
        }

    before, after = neighbours(old, old_prose), neighbours(new, new_prose)
    for (first, gap, second), (a, b) in before.items():
        if (first, gap, second) not in after and (swapped := after.get((second, gap, first))):
            yield a.kind, (a.start, b.end), (swapped[0].start, swapped[1].end)


def _other_limits(
    old: Sequence[Mention], new: Sequence[Mention], old_prose: str, new_prose: str
) -> Iterator[Difference]:
    """A date, number or place after a word of another sense, as in "till Monday" and "from Monday"."""
    before, after = _limits(old, old_prose), _limits(new, new_prose)
    for (kind, key, negated), earlier in before.items():  # "not until Monday" may well be "from Monday"
        later = after.get((kind, key, negated), {})
        for first in earlier.keys() - later.keys():
            for second in sorted(later.keys() - earlier.keys()):
                if {f"{first} {second}", f"{second} {first}"}.intersection(_CONFLICTS[kind]):
                    yield kind, earlier[first], later[second]


def _limits(mentions: Sequence[Mention], prose: str) -> dict[tuple[str, str, bool], dict[str, Span]]:
    """For each mention and whether its clause is negated, the senses of the words that lead up to it."""
    limits: dict[tuple[str, str, bool], dict[str, Span]] = defaultdict(dict)
    for each in mentions:
        if each.kind in _CONFLICTS and (limit := _LIMIT.search(prose, max(0, each.start - 30), each.start)):
            clause = _CLAUSE_BREAK.split(prose[max(0, limit.start() - 80) : limit.start()])[-1]
            negated = not NEGATIONS.isdisjoint(WORD.findall(clause.lower().replace("’", "'")))
            limits[each.kind, each.key, negated][limit.lastgroup or ""] = limit.start(), each.end
    return limits


def _other_doers(
    old: Sequence[Mention], new: Sequence[Mention], old_prose: str, new_prose: str
) -> Iterator[Difference]:
    """An action whose two sides changed places, or that another of the same people now does."""
    before, after = list(_actions(old, old_prose)), list(_actions(new, new_prose))
    names = {each.key for each in old if each.kind == "name"} & {each.key for each in new if each.kind == "name"}
    lost = [each for each in before if not any(_agree(each, other) for other in after)]
    for second in (each for each in after if not any(_agree(each, other) for other in before)):
        for first in lost:
            if not are_synonyms(first.verb, second.verb):
                continue
            doers = first.doer, second.doer
            swapped = first.doer.is_same(second.object) and first.object.is_same(second.doer)
            named = all(each.kind == "name" and each.keys <= names for each in doers)
            # "They" can be anyone, and "you" in general is often put as "we".
            pronouns = first.doer.keys | second.doer.keys in ({"i", "you"}, {"he", "she"})
            replaced = (named or pronouns) and all(each.kind for each in doers)
            if swapped or (replaced and lemmas(first.verb) & lemmas(second.verb)):
                yield "name" if named else "claim", first.span, second.span


def _agree(first: _Action, second: _Action) -> bool:
    return first.doer.is_same(second.doer) and are_synonyms(first.verb, second.verb)


def _actions(mentions: Sequence[Mention], prose: str) -> Iterator[_Action]:
    """Each word that can be a verb or a comparative, with what stands on each side. A passive is turned round."""
    for clause in _clauses(mentions, prose):
        for place, verb in enumerate(clause):
            forms = {form for _, part, form in readings(verb.text) if part == "v" or form == "er"}
            if not forms or verb.is_name or verb.text in FUNCTION_WORDS or lemmas(verb.text) & _MUTUAL:
                continue
            start, rest = place, clause[place + 1 :]
            while start and not (word := clause[start - 1]).is_name and _helps(word.text):
                start -= 1
            signs = [each.text in _BE for each in clause[start:place]] + [each.text == "by" for each in rest[:1]]
            passive = "participle" in forms and any(signs)
            if rest and rest[0].text in ({"by"} if passive else _BEFORE_AN_OBJECT):
                rest = rest[1:]
            elif passive:
                rest = []
            rest = rest[1:] if rest and rest[0].text in _BEFORE_A_NOUN else rest
            left, right = _party(clause[:start][::-1]), _party(rest)
            span = (left.span or verb.span)[0], (right.span or verb.span)[1]
            yield _Action(verb.text, right, left, span) if passive else _Action(verb.text, left, right, span)


def _helps(word: str) -> bool:
    """Whether the word can stand between a doer and its verb."""
    return word in _HELPERS or (word.endswith("ly") and any(part == "r" for _, part, _ in readings(word)))


def _clauses(mentions: Sequence[Mention], prose: str) -> list[list[_Token]]:
    names = {each.start for each in mentions if each.kind == "name"}
    clauses: list[list[_Token]] = [[]]
    done = 0
    for match in NAME_PART.finditer(prose):
        if match.start() and prose[match.start() - 1] in "'’" and match.start() - 1 == done:
            continue  # the end of "I'll" or "Tom's"
        if _CLAUSE_BREAK.search(prose, done, match.start() + 1):
            clauses.append([])
        clauses[-1].append(_Token(match[0].lower(), match.span(), match.start() in names))
        done = match.end()
    return clauses


def _party(tokens: Sequence[_Token]) -> _Party:
    """The pronoun, names or content words that the tokens begin with. They are in order of distance from the verb."""
    if not tokens:
        return _Party()
    if not (first := tokens[0]).is_name and first.text in _PERSONS:
        return _Party(frozenset([_PERSONS[first.text]]), "pronoun", first.span)
    run: list[_Token] = []
    for token in tokens:
        if first.is_name and token.text == "and":
            continue
        if token.is_name != first.is_name or (not token.is_name and (token.text in FUNCTION_WORDS or len(run) == 2)):
            break
        run.append(token)
    if not run:
        return _Party()
    span = min(each.span[0] for each in run), max(each.span[1] for each in run)
    return _Party(frozenset(each.text for each in run), "name" if first.is_name else "noun", span)
