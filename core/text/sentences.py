"""Where sentences and words begin and end, as offsets into the untouched text. Linear in the text's length."""

import re
from collections.abc import Sequence

Span = tuple[int, int]

WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
SENTENCE_CHARACTERS = 200
"""The most characters on each side of a fill that are searched for the ends of its sentence."""
CLOSERS = "\"'”’)]*_"
OPENERS = "\"'“‘([*_"

_BOUNDARY = re.compile(rf"(?<![.!?…])(?P<stop>[.!?…]+)[{re.escape(CLOSERS)}]{{0,4}}(?=\s)|[\n\r\u2028\u2029]")
_NEXT_LETTER = re.compile(rf"\s{{1,40}}[{re.escape(OPENERS)}]{{0,4}}([^\W_])")
_BLANK_AHEAD = re.compile(r"\s{1,40}(?:__|\[)")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Mx|Dr|Prof|St|Mt|Sr|Jr|Capt|Col|Gen|Lt|Sgt|Rev|Hon|Gov|Sen|Figs?|Eqs?|Ch|Sec|Ref|vs|cf|al|ca|pp"
    r"|(?i:approx|e\.g|i\.e|viz|incl|excl|esp|vol|a\.k\.a|w\.r\.t))|(?<![\w'’])[A-HJ-Z]|(?<=[\s(])p)$"
)
_ABBREVIATION_OR_END = re.compile(
    r"\b(?:(?i:etc|[ap]\.m|dept|govt|misc|resp|avg|est|tbsp|tsp|hrs?|lbs?|oz|ft)|min|max|Ph\.D|Inc|Ltd|Co|Corp|Ave|Rd"
    r"|Feb|Apr|Aug|Sept?|Oct|Nov|Dec)$"
)
_LONGEST_ABBREVIATION = 6


def ends_in_abbreviation(text: str, stop: int) -> bool:
    """Whether the full stop at offset `stop` belongs to a title, an initial or a word such as "approx"."""
    return _ABBREVIATION.search(text, max(0, stop - _LONGEST_ABBREVIATION), stop) is not None


def may_end_in_abbreviation(text: str, stop: int) -> bool:
    """Whether the full stop belongs to an abbreviation such as "etc", which may end a sentence as well."""
    return _ABBREVIATION_OR_END.search(text, max(0, stop - _LONGEST_ABBREVIATION), stop) is not None


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without the space around it. A line end always ends a sentence."""
    cuts = [0]
    for match in _BOUNDARY.finditer(text):
        if match["stop"]:
            following = _NEXT_LETTER.match(text, match.end())
            if following and following[1].islower() and not _BLANK_AHEAD.match(text, match.end()):
                continue
            if match["stop"] == "." and ends_in_abbreviation(text, match.start()):
                continue
        cuts.append(match.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def words(text: str) -> list[str]:
    """The words in lower case, with straight apostrophes."""
    return WORD.findall(text.lower().replace("’", "'"))


def word_runs(said: Sequence[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(said[start : start + length]) for start in range(len(said) - length + 1)}


def sentence_around(before: str, fill: str, after: str) -> tuple[str, str]:
    """Trims `before` and `after` to the parts that belong to the same sentences as the fill."""
    before, after = before[-SENTENCE_CHARACTERS:], after[:SENTENCE_CHARACTERS]
    text = before + fill + re.sub(r"(?<=\s)\.\.\.", "___", after)
    start, end = len(before), len(before) + len(fill)
    touched = [span for span in sentence_spans(text) if span[0] < end and span[1] > start] or [(start, end)]
    return before[touched[0][0] :], after[: max(0, touched[-1][1] - end)]


def holds_term(text: str, term: str) -> bool:
    """Whether the text has the term's words in a row, in any letter case."""
    return bool(words(term)) and f" {' '.join(words(term))} " in f" {' '.join(words(text))} "
