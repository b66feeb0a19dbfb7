"""Finds the fill in a chat model's whole answer.

A model whose answer cannot be begun for it may give the fill alone, its sentence or the whole passage, and may put a
label or a remark first. So the answer is lined up with the text on each side of the blank, and what lies between is
the fill.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from core.decoding.prompts import GAP
from core.decoding.rules import FillRules, ends_sentence, straighten
from core.text.dictionary import is_known_name, is_word
from core.text.english import FUNCTION_WORDS
from core.text.sentences import sentence_spans, sentences

_PIECE = re.compile(r"[^\W_]+(?:'[^\W_]+)*|[^\s*]")  # a word or a mark; models add asterisks for emphasis
_PREFACE = re.compile(
    r"(?:(?:sure|certainly|of course|okay)\b[^\n]{0,3})?(?:here(?:'s| is| are)\b[^\n]{0,100}?:\s*\n)?\s*"
    r"(?:\**(?:missing|rewritten|answer)(?: \w+)?:\**\s*)?(?:<text>\s*)?",
    re.IGNORECASE,
)
_DECLINING = re.compile(
    r"\bas an AI\b|\bI(?: cannot| can't| won't|'m unable to| am unable to) (?:help|assist|comply|fulfil+) "
    r"(?:you )?(?:with )?(?:that|this|your) ?(?:request|\.|$)",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(rf"{re.escape(GAP)}|</?text>|___|<\|", re.IGNORECASE)
_SURE_PIECES = 3  # so many in a row are the draft's own, wherever in the answer they stand
_COMPARED_PIECES = 40


class Found(NamedTuple):
    fill: str
    """In the form that `FillRules.accepts` takes."""
    start: int
    end: int
    """Where it stands in the answer."""


def declines(answer: str, rules: FillRules) -> bool:
    """Whether the model speaks for itself and will not do the task. A labelled fill that declines something is not."""
    text = straighten(answer)
    return bool(_DECLINING.search(text)) and not (
        text.lower().startswith("missing") or _DECLINING.search(straighten(rules.blank.like))
    )


def find_fill(answer: str, rules: FillRules, cut: bool = False, hurry: bool = False) -> Found | None:
    """`cut` says that the answer ran out of tokens. The fill has yet to be checked against the rules.

    With `hurry`, an answer that goes on from the writer's words but never comes back to them gives its first words,
    and a sentence or paragraph that is too long is cut short.
    """
    text = straighten(answer).partition("</text>")[0].rstrip()
    preface = _PREFACE.match(text)
    start = preface.end() if preface and re.search(r"[:>]", preface[0]) else 0
    found = _rewrite(text, start, rules, cut) if rules.blank.rewrite else _fill(text, start, rules, cut, hurry)
    if not found or not found.fill or (_NOT_PROSE.search(found.fill) and not _NOT_PROSE.search(rules.blank.like)):
        return None
    return found


def _rewrite(text: str, start: int, rules: FillRules, cut: bool) -> Found | None:
    """A remark on what was changed may follow on a line of its own."""
    end = _line_end(text, start)
    if cut and end == len(text):
        return None
    if not straighten(rules.blank.like).startswith('"'):
        start, end = _unquoted(text, start, end)
    return Found(text[start:end], start, end)


def _fill(text: str, start: int, rules: FillRules, cut: bool, hurry: bool) -> Found | None:
    found = list(_PIECE.finditer(text, start))
    pieces = [each[0].lower() for each in found]
    first = _after_echo(pieces, _PIECE.findall(rules.before.lower()))
    if first == len(pieces):
        return None
    start = found[first].start()
    reach = _line_end(text, start)
    if not rules.whole and rules.after.startswith((".", "!", "?")) and (spans := sentence_spans(text[start:reach])):
        reach = start + spans[0][1]  # the blank ends its sentence, so whatever the answer goes on to say is spare
    line = sum(each.start() < reach for each in found)
    last = _before_echo(pieces[:line], first, _PIECE.findall(rules.after.lower()), first > 0 and not rules.whole)
    if last == first:
        return None  # it skipped the gap
    end, joined = found[last - 1].end(), last < line
    if hurry and first and not rules.whole and not (joined and rules.accepts(text[start:end])):
        ends = (each.end() for each in found[first:last] if rules.accepts(text[start : each.end()]))
        end, joined = next(ends, start), True
    if not first and not joined:
        start, end = _unquoted(text, start, end)
    fill = text[start:end]
    if rules.whole:
        spans = sentence_spans(fill)
        if cut and last == len(pieces) and not ends_sentence(fill):
            spans = spans[:-1]
        if not spans:
            return None
        fill = fill[: spans[0 if rules.blank.kind == "sentence" else -1][1]]
        if hurry and len(fill.split()) > rules.most_words:
            fill = _shortened(fill, rules)
        return Found(_closed(fill.replace("**", ""), rules), start, start + len(fill))
    if not joined and ((cut and last == len(pieces)) or (first and re.match(r"\s*\w", rules.after))):
        return None  # it went on in its own way, so these words do not lead into the writer's
    fill = fill.replace("**", "") if joined else fill.replace("**", "").rstrip(".!?")
    if len(sentences(fill)) != 1:
        return None
    return Found(fill if first else _in_case(fill, rules), start, end)


def _after_echo(pieces: list[str], before: list[str]) -> int:
    """How many of the answer's first pieces repeat the text before the blank."""
    before = before[::-1][:_COMPARED_PIECES]
    lengths = [_shared(pieces[max(0, place - len(before)) : place][::-1], before) for place in range(len(pieces) + 1)]
    echoes = [place for place, length in enumerate(lengths) if length == place or length >= _SURE_PIECES]
    return max(echoes, key=lengths.__getitem__)


def _before_echo(pieces: list[str], first: int, after: list[str], in_sentence: bool) -> int:
    """Where the answer begins to repeat the text after the blank, or else its end."""
    lengths = {place: _shared(pieces[place:], after[:_COMPARED_PIECES]) for place in range(first, len(pieces))}
    echoes = [
        place
        for place, length in lengths.items()
        if length >= _SURE_PIECES or (length and pieces[place + length :] in ([], ["."], [".", '"']))
    ]
    # An answer that began with the writer's words is a whole sentence, so the first of the next words ends the fill.
    joins = [place for place, length in lengths.items() if length and in_sentence]
    return max(echoes, key=lengths.__getitem__, default=min(joins, default=len(pieces)))


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _shortened(fill: str, rules: FillRules) -> str:
    """Its longest beginning that keeps the rules, and one that ends a clause if there is one."""
    ends = [each.end() for each in _PIECE.finditer(fill) if each[0][-1].isalnum() and each[0] not in FUNCTION_WORDS]
    allowed = [end for end in ends if rules.accepts(_closed(f"{fill[:end]}.", rules))]
    end = max(allowed, key=lambda end: (fill[end : end + 2] in (", ", "; ", ": ", ". "), end), default=None)
    return fill if end is None else f"{fill[:end]}."


def _closed(fill: str, rules: FillRules) -> str:
    """Where the draft has the closing mark already, the rules still want a full stop, or for a question nothing."""
    if not rules.blank.stop:
        return fill
    return fill.rstrip(".!?,;:") + ("." if rules.writes_stop else "")


def _in_case(fill: str, rules: FillRules) -> str:
    """A model begins its answer with a capital, even when the words are for the middle of a sentence."""
    if rules.capital:
        return fill[0].upper() + fill[1:]
    word = re.split(r"\W", fill)[0]
    named = is_known_name(word) or word == "I" or re.search(rf"\w,? {word}\b", f"{rules.before} {rules.after}")
    ordinary = word.istitle() and is_word(word.lower()) and not named and not fill.startswith(rules.blank.keywords)
    return fill[0].lower() + fill[1:] if ordinary else fill


def _line_end(text: str, start: int) -> int:
    return start + len(text[start:].partition("\n")[0].rstrip())


def _unquoted(text: str, start: int, end: int) -> tuple[int, int]:
    """Leaves out quotation marks that stand around the whole answer."""
    return (start + 1, end - 1) if re.fullmatch(r'"[^"]+"', text[start:end]) else (start, end)
