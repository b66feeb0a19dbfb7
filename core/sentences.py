"""Where sentences and words begin and end, as offsets into the untouched text. Linear in the text's length."""

import re
from collections.abc import Sequence

Span = tuple[int, int]

WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
CLOSERS = "\"'”’)]*_"
OPENERS = "\"'“‘([*_"

_BOUNDARY = re.compile(rf"(?<![.!?…])(?P<stop>[.!?…]+)[{re.escape(CLOSERS)}]{{0,4}}(?=\s)|[\n\r\u2028\u2029]")
_NEXT_LETTER = re.compile(rf"\s{{1,40}}[{re.escape(OPENERS)}]{{0,4}}([^\W_])")
_BLANK_AHEAD = re.compile(r"\s{1,40}(?:__|\[)")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Sr|Jr|Capt|Col|Gen|Lt|Sgt|Rev|Fig|Eq|vs|cf|al|e\.g|i\.e)|(?<![\w'’])[A-HJ-Z])$"
)


def ends_in_abbreviation(text: str, stop: int) -> bool:
    """Whether the full stop at offset `stop` belongs to a title or an initial."""
    return _ABBREVIATION.search(text, max(0, stop - 5), stop) is not None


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
