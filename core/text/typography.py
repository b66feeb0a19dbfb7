"""Gives a fill the draft's own spelling: its quotation marks, and the accents that the model cannot write."""

import re
from collections.abc import Callable

_LETTERS = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+")
_QUOTES = {'""': '"', "“”": "[“”]", "‘’": "‘", "«»": "[«»]"}


class Typography:
    def __init__(self, draft: str, normalise: Callable[[str], str]) -> None:
        typed = dict.fromkeys(_LETTERS.findall(draft))
        plain = {normalise(word): word for word in typed if not word.isascii()}
        # Accents are not restored on short words, because the plain spelling is often another word ("à" and "a").
        self._spellings = {key: word for key, word in plain.items() if len(key) > 2 and key not in typed}
        self._quotes = max(_QUOTES, key=lambda pair: len(re.findall(_QUOTES[pair], draft)))
        curly, straight = draft.count("’"), draft.count("'")
        self._apostrophe = "’" if curly > straight or (curly == straight and self._quotes == "“”") else "'"

    def __call__(self, fill: str) -> str:
        fill = _LETTERS.sub(lambda word: self._spellings.get(word[0], word[0]), fill)
        opening, closing = self._quotes[0], self._quotes[1]
        return re.sub(r'(?<!\S)"', opening, fill).replace('"', closing).replace("'", self._apostrophe)
