"""The blanks in a draft: finding, checking and replacing them. Pure text, and linear in the draft's length.

Offsets count code points. docs/reference.md gives the syntax.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import Kind
from core.text.markup import HEADING_MARKER, HIDDEN, LINE, LIST_MARKER, Markup, cover, emphasis_marks, scan
from core.text.sentences import CLOSERS, OPENERS, WORD, Span, ends_in_abbreviation, may_end_in_abbreviation

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
BLANK = re.compile(
    r"""
      (?P<underscores>(?<!_)(?:_{3,}+|__m__(?!_)))
    | <mask>
    | \[[ \t]*+
        (?: (?P<name>mask|blank|word|phrase|sentence|paragraph)[ \t]*+(?::(?P<keywords>[^\[\]|\r\n]*+))?
          | write[ \t]*+:(?P<instruction>[^\[\]|\r\n]*+)
        )
        (?:\|(?P<attributes>[^\[\]\r\n]*+))?\]
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_STOPS = ".!?…。！？"
_LINE_ENDS = "\r\n\u2028\u2029"
_PADDING = f" \t\u00a0\u202f\u3000{HIDDEN}{OPENERS}{CLOSERS}«»"
_WORDS_IN_A_LONG_ITEM = 8


@dataclass(frozen=True)
class Blank:
    start: int
    end: int
    kind: Kind
    keywords: tuple[str, ...] = ()
    attributes: tuple[str, ...] | None = None
    """As typed, such as "sentiment:negative". None leaves the choice to the request."""
    instruction: str = ""
    """What the fill should do, as typed in `[write: ...]`."""


def find_blanks(draft: str) -> list[Blank]:
    """The blanks in order. Any text is accepted, since the editor calls this on half-typed drafts."""
    markup = scan(draft)
    tokens = _tokens(draft, markup)
    kinds = _kinds(draft, _hide(draft, markup, tokens), tokens)
    return [
        Blank(
            *token.span(),
            kind,
            _terms(draft, token.span("keywords")),
            None if token["attributes"] is None else _terms(draft, token.span("attributes")),
            draft[slice(*token.span("instruction"))].strip(),
        )
        for token, kind in zip(tokens, kinds, strict=True)
    ]


def hide_markup(draft: str) -> str:
    """The draft at the same length, with "\\0" for each character that the model should not see."""
    markup = scan(draft)
    return _hide(draft, markup, _tokens(draft, markup))


def check_blanks(draft: str, blanks: Sequence[Blank]) -> None:
    """Raise an InkfillError that says what to change, unless these blanks can be filled."""
    if not draft.strip():
        raise InkfillError("The draft is empty. Write some text, with ___ where you want a suggestion.", "no-blank")
    if not blanks:
        raise InkfillError(
            "The draft has no blank. Type ___ (three underscores) in place of a word, outside code and links.",
            "no-blank",
        )
    if len(blanks) > limits.BLANKS:
        raise InkfillError(
            f"The draft has {len(blanks):,} blanks, and the limit is {limits.BLANKS}. Fill it a part at a time.",
            "too-many-blanks",
        )
    for index, blank in enumerate(blanks):
        _check_blank(draft, blank, index)
    for index, (first, second) in enumerate(pairwise(blanks)):
        if first.end == second.start:
            raise InkfillError(
                f"Blanks {index + 1} and {index + 2} touch. Put a space between them, or keep one.",
                "blanks-touch",
                [index, index + 1],
            )
    prose = cover(hide_markup(draft), [(blank.start, blank.end) for blank in blanks])
    if not WORD.search(prose) and not any(blank.instruction for blank in blanks):
        raise InkfillError(
            "The draft has nothing but blanks. Add a few words around them, as in: The room was ___.", "only-blanks"
        )


def splice(draft: str, spans: Sequence[tuple[int, int]], fills: Sequence[str]) -> str:
    """The draft with each span replaced by its fill. The spans are in order and do not overlap."""
    pieces, done = [], 0
    for (start, end), fill in zip(spans, fills, strict=True):
        pieces += [draft[done:start], fill]
        done = end
    return "".join([*pieces, draft[done:]])


def _check_blank(draft: str, blank: Blank, index: int) -> None:
    number = index + 1
    for name, terms, limit in (
        ("keywords", blank.keywords, limits.KEYWORDS),
        ("attributes", blank.attributes or (), limits.ATTRIBUTES),
    ):
        if len(terms) > limit:
            raise InkfillError(
                f"Blank {number} has {len(terms):,} {name}, and the limit is {limit}. Remove some.", "invalid", [index]
            )
        if any(len(term) > limits.TERM_CHARACTERS for term in terms):
            raise InkfillError(
                f"One of the {name} of blank {number} is over {limits.TERM_CHARACTERS} characters long. "
                "Shorten it, or separate several with commas.",
                "invalid",
                [index],
            )
    if len(blank.instruction) > limits.INSTRUCTION_CHARACTERS:
        raise InkfillError(
            f"The instruction of blank {number} has {len(blank.instruction):,} characters, and the limit is "
            f"{limits.INSTRUCTION_CHARACTERS}. Shorten it, and keep the background in the notebook.",
            "invalid",
            [index],
        )
    if not blank.instruction and (token := BLANK.match(draft, blank.start)) and token["instruction"] is not None:
        raise InkfillError(
            f"Blank {number} has no instruction. Say what to write, as in: [write: decline politely]",
            "invalid",
            [index],
        )
    if _in_word(draft, blank.start - 1) or _in_word(draft, blank.end):
        before = re.split(r"\W", draft[max(0, blank.start - 20) : blank.start])[-1]
        after = re.split(r"\W", draft[blank.end : blank.end + 20])[0]
        raise InkfillError(
            f"Blank {number} is inside a word ({before}{draft[blank.start : blank.end][:20]}{after}). "
            "Blank the whole word, or put a backslash before the blank to keep it as text.",
            "blank-in-word",
            [index],
        )


def _in_word(text: str, index: int) -> bool:
    """Whether the character belongs to a word of a script that puts spaces between words, so not CJK or emoji."""
    if not 0 <= index < len(text):
        return False
    character = text[index]
    accent = "\u0300" <= character <= "\u036f"
    return accent or (character.isalnum() and unicodedata.east_asian_width(character) not in ("W", "F", "H"))


def _terms(draft: str, span: Span) -> tuple[str, ...]:
    terms = (term.strip() for term in re.split(r"[,|]", draft[span[0] : span[1]]))
    return tuple(dict.fromkeys(term for term in terms if term))


def _tokens(draft: str, markup: Markup) -> list[re.Match[str]]:
    """The typed blanks, less the underscores of `a___b` and of `___bold italics___`."""
    tokens: list[re.Match[str]] = []
    opener: re.Match[str] | None = None
    for token in BLANK.finditer(cover(draft, markup.literal)):
        start, end = token.span()
        if not token["underscores"]:
            tokens.append(token)
            opener = None
            continue
        word_before, word_after = _in_word(draft, start - 1), _in_word(draft, end)
        if word_before and word_after:
            continue
        if (
            opener
            and opener[0] == token[0]
            and not word_after
            and (word_before or draft[start - 1] in f"{_STOPS},;:)”’")
            and LINE.fullmatch(draft, opener.end(), start)
        ):
            tokens.pop()
            opener = None
        else:
            tokens.append(token)
            opener = token if word_after else None
    return tokens


def _hide(draft: str, markup: Markup, tokens: list[re.Match[str]]) -> str:
    spans = [token.span() for token in tokens]
    marks = emphasis_marks(cover(draft, markup.literal + spans))
    return splice(cover(draft, markup.hidden + marks), spans, [draft[start:end] for start, end in spans])


def _kinds(draft: str, shown: str, tokens: list[re.Match[str]]) -> list[Kind]:
    """A blank with no kind is a sentence where one could both start and end. Blanks in a row share their ends."""
    named = [_KINDS.get((token["name"] or "").lower()) for token in tokens]
    edges = [0, *(offset for token in tokens for offset in token.span()), len(draft)]
    gaps = [shown[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    starts = [kind in ("sentence", "paragraph") for kind in named]
    ends = starts.copy()
    for i, token in enumerate(tokens):
        if not named[i]:
            before = gaps[i].rstrip(_PADDING)
            starts[i] = _starts_sentence(draft, token, before, gaps[i + 1]) if before else i == 0 or starts[i - 1]
    for i in reversed(range(len(tokens))):
        if not named[i]:
            after = gaps[i + 1].lstrip(_PADDING)
            ends[i] = _ends_sentence(after) if after else i == len(tokens) - 1 or ends[i + 1]
    short = _short_lines(draft, tokens)
    return [
        named[i] or ("sentence" if starts[i] and ends[i] and i not in short else "phrase") for i in range(len(tokens))
    ]


def _starts_sentence(draft: str, token: re.Match[str], before: str, after: str) -> bool:
    stop_follows = after.lstrip(_PADDING)[:1] in tuple(_STOPS)
    if before[-1] == "." and may_end_in_abbreviation(before, len(before) - 1):
        return not stop_follows
    if before[-1] not in _LINE_ENDS:
        return before[-1] in _STOPS and not (before[-1] == "." and ends_in_abbreviation(before, len(before) - 1))
    # In hard-wrapped text a sentence runs on from the line above.
    above = before.removesuffix("\n").removesuffix("\r").rstrip(" ")
    line = above.rpartition("\n")[2]
    unmarked = draft[token.start() - 1] in _LINE_ENDS and not line.startswith(HIDDEN)
    runs_on = stop_follows or after.lstrip()[:1].islower()
    return not (unmarked and line[-1:].islower() and runs_on)


def _ends_sentence(after: str) -> bool:
    return after[0] in _STOPS + _LINE_ENDS or after[0].isupper()


def _short_lines(draft: str, tokens: list[re.Match[str]]) -> set[int]:
    """The blanks that are a whole heading, or a whole item in a list whose other items are not sentences."""
    by_span = {token.span(): index for index, token in enumerate(tokens)}
    short: set[int] = set()
    lists: list[list[Span]] = [[]]
    for line in LINE.finditer(draft):
        item = LIST_MARKER.match(draft, *line.span())
        marker = item or HEADING_MARKER.match(draft, *line.span())
        if not item and lists[-1] and line[0].strip():
            lists.append([])
        if marker:
            body = draft[marker.end() : line.end()]
            start = line.end() - len(body.lstrip(" \t*"))
            span = (start, start + len(body.strip(" \t*")))
            if item:
                lists[-1].append(span)
            elif span in by_span:
                short.add(by_span[span])
    for items in lists:
        others = [draft[start:end] for start, end in items if (start, end) not in by_span]
        if 2 * sum(map(_is_long_item, others)) <= len(others):
            short.update(by_span[span] for span in items if span in by_span)
    return short


def _is_long_item(item: str) -> bool:
    return item.rstrip(_PADDING).endswith(tuple(_STOPS)) or len(item.split()) >= _WORDS_IN_A_LONG_ITEM
