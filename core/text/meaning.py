"""Finds the places where a rewritten text may not say what the original did. It reads text alone.

A model's verdict on the pair, where there is one, corrects what the words alone suggest.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from core.text.claims import Difference, compare_claims
from core.text.dictionary import is_known_name, is_word
from core.text.markup import cover
from core.text.mentions import NAME_PART, find_mentions
from core.text.quantities import Mention
from core.text.roles import compare_roles, overlap
from core.text.sentences import WORD, Span

_KINDS = {"unit": "number", "time of day": "date"} | dict.fromkeys(
    ("opposite", "thing", "clause", "contradiction"), "claim"
)
_SURE = 0.8
_NOUNS = {"name": "The name ", "markup": "The markup ", "negation": "The negation "}
_QUOTED_CHARACTERS = 60
_NATIONALITY = re.compile(r"(?:s|es|n|an|ian|ese|ish|ic|i|ans|ians|a|e|y|o|ia)$")


@dataclass(frozen=True)
class Change:
    start: int
    end: int
    """Offsets into the rewritten text. They are equal where something was dropped."""
    kind: str
    """One of "name", "number", "date", "negation", "claim" and "markup"."""
    message: str
    reversal: bool = False
    """Whether it turns a statement round, as a negation or an opposite does. A writer may have asked for that."""


@dataclass(frozen=True)
class Verdict:
    """A model's probabilities for a rewrite. The defaults are those of a model with no opinion."""

    follows: float = 0.5
    """That it follows from the original, and so adds nothing."""
    covers: float = 0.5
    """That the original follows from it, so that it drops nothing."""
    contradicts: float = 0.0
    grammatical: float = 0.5


Entailment = Callable[[str, Sequence[str]], list[Verdict]]
"""Gives a model's verdict on each rewrite of an original."""


def doubts(original: str, rewritten: str, context: str = "", verdict: Verdict | None = None) -> list[Change]:
    """The changes in the order of the rewritten text. `context` is the rest of the draft, whose names are not new.

    It is meant for a sentence or a paragraph: the work grows with the square of the length.
    """
    if original == rewritten:
        return []
    (old, old_prose), (new, new_prose) = find_mentions(original), find_mentions(rewritten)
    facts = list(_compare_mentions(old, new, old_prose, new_prose, context))
    # Claims are compared without the names and numbers, or each change to one would be reported twice.
    claims = list(compare_claims(_without(old, old_prose), _without(new, new_prose)))
    roles = compare_roles(old, new, old_prose, new_prose)
    claims = [each for each in claims if each[0] != "opposite" or not any(overlap(each[2], role[2]) for role in roles)]
    differences = _heeding(verdict or Verdict(), facts + roles + claims, original, rewritten)
    changes = [_describe(found, original, rewritten) for found in differences]
    # Both ends of a dropped pair of marks have one message.
    distinct = {(change.message, change.start < change.end and change.start): change for change in changes}
    return sorted(distinct.values(), key=lambda change: (change.start, change.end))


def _heeding(verdict: Verdict, found: Sequence[Difference], original: str, rewritten: str) -> list[Difference]:
    """A clause in unrelated words may still say the same, and unrelated words may say the opposite."""
    kept = [each for each in found if each[0] != "clause" or (verdict.follows if each[2] else verdict.covers) < _SURE]
    if verdict.contradicts >= _SURE and all(each[0] == "clause" for each in kept):
        kept += [("contradiction", None, span) for span in _new_runs(original, rewritten)]
    return kept


def _new_runs(original: str, rewritten: str) -> list[Span]:
    """The runs of words that the original does not have in that place."""
    old, new = (list(WORD.finditer(text)) for text in (original, rewritten))
    matcher = SequenceMatcher(None, [w[0].lower() for w in old], [w[0].lower() for w in new], autojunk=False)
    runs = [new[start:end] for kind, _, _, start, end in matcher.get_opcodes() if kind != "equal"]
    return [(run[0].start(), run[-1].end()) for run in runs if run]


def _compare_mentions(
    old: list[Mention], new: list[Mention], old_prose: str, new_prose: str, context: str
) -> Iterator[Difference]:
    lost, gained = _missing(old, new, old_prose, new_prose), _missing(new, old, new_prose, old_prose)
    for mention in sorted(lost, key=lambda each: not each.firm):
        rivals = [each for each in gained if each.kind == mention.kind]
        if rival := min(rivals, key=lambda each: not each.firm, default=None):
            gained.remove(rival)
            yield mention.kind, mention[:2], rival[:2]
        elif mention.firm:
            yield mention.kind, mention[:2], None
    for mention in gained:
        if mention.firm and not (mention.kind == "name" and mention.key in _words_of(context)):
            yield mention.kind, None, mention[:2]


def _missing(mentions: list[Mention], others: list[Mention], prose: str, other_prose: str) -> list[Mention]:
    """The mentions that the other text lacks, each once. Neighbouring names or pieces of markup are joined."""
    keys = {each.key for each in others if each.kind != "name"}
    missing: list[Mention] = []
    seen = set()
    for mention in mentions:
        kept = _has_name(other_prose, mention, prose) if mention.kind == "name" else mention.key in keys
        if kept or mention.key in seen:
            continue
        seen.add(mention.key)
        last = missing[-1] if missing else None
        if last and last.kind == mention.kind == "name" and prose[last.end : mention.start] in (" ", "-"):
            missing[-1] = last._replace(end=mention.end, firm=last.firm or mention.firm)
        else:
            missing.append(mention)
    return missing


def _has_name(text: str, name: Mention, source: str) -> bool:
    """Whether the text has the name from `source`: in any letter case, as a nationality, misspelt or as initials."""
    typed, words = source[name.start : name.end], _words_of(text)
    if name.key in words or any(_same_name(name.key, word) for word in words if word[0] == name.key[0]):
        return True
    if typed.isupper() and len(typed) > 1 and typed in _initials(text):
        return True
    around = source[max(0, name.start - 40) : name.end + 40]
    shortened = re.findall(r"\b[A-Z]{2,6}\b", text.replace(".", ""))
    return any(typed[0] in short and short in _initials(around) for short in shortened)


def _same_name(first: str, second: str) -> bool:
    stem = _NATIONALITY.sub("", first)
    if len(stem) > 4 and stem == _NATIONALITY.sub("", second) or second in (f"{first}s", first.removesuffix("s")):
        return True
    known = [is_word(word) or is_known_name(word.capitalize()) for word in (first, second)]
    return known[0] != known[1] and len(first) > 4 and SequenceMatcher(None, first, second).ratio() >= 0.8


def _initials(text: str) -> str:
    return "".join(re.findall(r"\b[A-Z]", text))


@lru_cache(maxsize=8)
def _words_of(text: str) -> frozenset[str]:
    return frozenset(map(str.lower, NAME_PART.findall(text)))


def _without(mentions: list[Mention], prose: str) -> str:
    return cover(prose, [(each.start, each.end) for each in mentions if each.firm or each.kind == "unit"])


def _describe(found: Difference, original: str, rewritten: str) -> Change:
    kind, old, new = found
    noun = _NOUNS.get(kind, "")
    if old and new:
        verb = "is the opposite of" if kind == "opposite" else "replaces"
        message = f"{_quote(rewritten, new)} {verb} your {_quote(original, old)}."
    elif new:
        verb = "may contradict" if kind == "contradiction" else "is not in"
        message = f"{noun}{_quote(rewritten, new)} {verb} your text."
    else:
        assert old
        message, new = f"{noun}{_quote(original, old)} was left out.", (_place(old[0], original, rewritten),) * 2
    return Change(*new, _KINDS.get(kind, kind), message, kind in ("negation", "opposite", "contradiction"))


def _quote(text: str, span: Span) -> str:
    words = " ".join(text[span[0] : span[1]].split())
    return f"“{words if len(words) <= _QUOTED_CHARACTERS else words[:_QUOTED_CHARACTERS] + '…'}”"


def _place(offset: int, original: str, rewritten: str) -> int:
    """Where something that was dropped would stand: after the last word before it that the rewritten text kept."""
    old, new = list(WORD.finditer(original, 0, offset)), list(WORD.finditer(rewritten))
    matcher = SequenceMatcher(None, [w[0].lower() for w in old], [w[0].lower() for w in new], autojunk=False)
    blocks = matcher.get_matching_blocks()[:-1]
    return new[blocks[-1].b + blocks[-1].size - 1].end() if blocks else 0
