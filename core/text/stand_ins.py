"""Puts short tags in place of what a rewrite must give back exactly, such as a link, a citation or an equation."""

import re
from itertools import count

from core.text.draft import splice
from core.text.markup import HIDDEN, PLACEHOLDER, cover, scan
from core.text.mentions import VERBATIM

StandIns = tuple[tuple[str, str], ...]
"""Each tag, with the text that it stands for."""

_SYMBOLS = re.compile("[\u2190-\u2bff\ufe0f\u200d\U00010000-\U0010ffff]+")


def with_stand_ins(text: str, symbols: bool) -> tuple[str, StandIns]:
    """With `symbols`, emoji and the like are replaced too. A model cannot write most of them, and would drop them."""
    found = [*scan(text).literal]
    for pattern in (PLACEHOLDER, VERBATIM, _SYMBOLS) if symbols else (PLACEHOLDER, VERBATIM):
        found += [match.span() for match in pattern.finditer(text)]
    spans = [match.span() for match in re.finditer(f"{HIDDEN}+", cover(text, found))]  # those that touch become one
    free = (tag for number in count(1) if (tag := f"[{number}]") not in text)
    stand_ins = tuple((tag, text[start:end]) for (start, end), tag in zip(spans, free, strict=False))
    return splice(text, spans, [tag for tag, _ in stand_ins]), stand_ins


def restored(text: str, stand_ins: StandIns) -> str:
    meant = dict(stand_ins)
    return re.sub(r"\[\d+\]", lambda tag: meant.get(tag[0], tag[0]), text)
