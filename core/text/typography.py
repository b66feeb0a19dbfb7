"""Spells a fill as the draft does: American or British, with its quotation marks and the accents that a model loses."""

import re
from collections.abc import Callable, Sequence

from core.base.schema import Spelling
from core.text.spelling import Respelling

_LETTERS = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+")
_QUOTES = {'""': '"', "“”": "[“”]", "‘’": "‘", "«»": "[«»]"}


class Typography:
    def __init__(
        self, draft: str, normalise: Callable[[str], str], spelling: Spelling = "auto", note: str = ""
    ) -> None:
        self._respell = Respelling(draft, note, spelling)
        typed = dict.fromkeys(_LETTERS.findall(draft))
        plain = {normalise(word): word for word in typed if not word.isascii()}
        # Accents are not restored on short words, because the plain spelling is often another word ("à" and "a").
        self._spellings = {key: word for key, word in plain.items() if len(key) > 2 and key not in typed}
        self._quotes = max(_QUOTES, key=lambda pair: len(re.findall(_QUOTES[pair], draft)))
        curly, straight = draft.count("’"), draft.count("'")
        self._apostrophe = "’" if curly > straight or (curly == straight and self._quotes == "“”") else "'"

    def __call__(self, fill: str, own: Sequence[str] = (), before: str = "") -> str:
        """`own` are the writer's words, such as keywords, which are not respelt. `before` is the text before it."""
        fill = self._respell(fill, _LETTERS.findall(" ".join(own).lower()), before)
        fill = _LETTERS.sub(lambda word: self._spellings.get(word[0], word[0]), fill)
        opening, closing = self._quotes[0], self._quotes[1]
        return re.sub(r'(?<!\S)"', opening, fill).replace('"', closing).replace("'", self._apostrophe)
