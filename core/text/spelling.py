"""Tells American spelling from British, and respells words from one to the other."""

import re
from collections.abc import Container
from functools import cache
from typing import Literal

from core.base.schema import Spelling
from core.text.dictionary import is_known_name, read_lines
from core.text.english import word_set
from core.text.sentences import CLOSERS, OPENERS

Country = Literal["us", "uk"]

_WORD = re.compile(r"[^\W\d_]+")
_UNSPOKEN = re.compile(r"`[^`\n]{1,200}`|(?<!\S)\S{0,200}?(?:[@\\]|\w[_.]\w)\S*")
"""Code, addresses and file names, whose spelling is not the writer's choice."""
_SENTENCE_START = re.compile(rf"(?:^|[.!?\n][{re.escape(CLOSERS)}]*\s+|[\"“‘])[{re.escape(OPENERS)}\s]*$")
_NAMED = re.compile(r"\b(?:(?P<uk>(?i:british|u\.?k\.?))|(?i:american)|U\.?S\.?) (?i:spelling|english)\b")
_HINTS: dict[Country, frozenset[str]] = {
    "uk": word_set("£ fortnight lorry lorries petrol motorway postcode nappy nappies rubbish"),
    "us": word_set("sidewalk gasoline diaper diapers faucet freeway downtown"),
}
_HINT_WEIGHT = 0.3
_IZE_WEIGHT = 0.4  # Some British publishers write "realize", so it says little.


class Respelling:
    def __init__(self, draft: str, note: str = "", choice: Spelling = "auto") -> None:
        """With "auto", a draft that shows no country's spelling leaves every word as it is."""
        self.country = spelling_of(draft, note) if choice == "auto" else choice
        self._changes = dict(_respellings()[self.country]) if self.country else {}
        if choice == "auto" and self.country:
            # What the writer typed is right for this draft, and "realize" among British words means "organize" too.
            typed = set(_plain_words(draft)) & self._changes.keys()
            with_ize = any(_is_ize(word, self._changes[word]) for word in typed)
            self._changes = {
                old: new
                for old, new in self._changes.items()
                if old not in typed and not (with_ize and _is_ize(old, new))
            }

    def __call__(self, text: str, kept: Container[str] = (), before: str = "") -> str:
        """`kept` are words, in lower case, to leave alone. The text `before` shows whether a capital marks a name."""
        whole = before[-40:] + text
        start, unspoken = len(whole) - len(text), [match.span() for match in _UNSPOKEN.finditer(text)]

        def respell(match: re.Match[str]) -> str:
            word, lower = match[0], match[0].lower()
            if lower not in self._changes or lower in kept or any(a <= match.start() < b for a, b in unspoken):
                return word
            if word.islower():
                return self._changes[lower]
            return word if _may_be_name(whole, start + match.start(), word) else self._changes[lower].capitalize()

        return _WORD.sub(respell, text)


def spelling_of(draft: str, note: str = "") -> Country | None:
    """The country that the notebook names ("British spelling"), or whose words the draft or else the notebook has."""
    if named := _NAMED.search(note):
        return "uk" if named["uk"] else "us"
    for text in (draft, note):
        lean = 0.0
        for word in {*_plain_words(text), *re.findall("£", text)}:
            if british := _respellings()["uk"].get(word):
                lean -= _IZE_WEIGHT if _is_ize(word, british) else 1
            lean += (word in _respellings()["us"]) + _HINT_WEIGHT * ((word in _HINTS["uk"]) - (word in _HINTS["us"]))
        if round(lean, 6):
            return "uk" if lean > 0 else "us"
    return None


def both_spellings(text: str) -> set[str]:
    """The text in lower case, as it is and as each country spells it."""
    return {text.lower(), *(_respelt(text.lower(), changes) for changes in _respellings().values())}


def _respelt(text: str, changes: dict[str, str]) -> str:
    return _WORD.sub(lambda word: changes.get(word[0], word[0]), text)


def _plain_words(text: str) -> list[str]:
    """The words that are spelt differently somewhere, or hint at a country, and are not part of a name."""
    text = _UNSPOKEN.sub(" ", text)
    return [
        match[0].lower()
        for match in _WORD.finditer(text)
        if match[0].lower() in _telling() and (match[0].islower() or not _may_be_name(text, match.start(), match[0]))
    ]


def _may_be_name(text: str, start: int, word: str) -> bool:
    """Whether a word with a capital has it for any other reason than that it begins a sentence."""
    begins = _SENTENCE_START.search(text, max(0, start - 12), start)
    leads_name = re.match(r" [A-Z][a-z]", text[start + len(word) :][:3])
    return not begins or bool(leads_name) or is_known_name(word) or not word.istitle()


def _is_ize(old: str, new: str) -> bool:
    return "iz" in old and old.replace("iz", "is") == new


@cache
def _telling() -> frozenset[str]:
    return frozenset().union(*_respellings().values(), *_HINTS.values())


@cache
def _respellings() -> dict[Country, dict[str, str]]:
    """For each country, the words that it does not use, with its own spelling of each."""
    rows = [line.split("\t") for line in read_lines("spellings")]
    countries: tuple[Country, ...] = ("us", "uk")
    return {country: {old: new for to, old, new in rows if to == country} for country in countries}
