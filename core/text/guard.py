"""Detects slurs, profanity, descriptions of protected groups, and text that is not English.

It uses word lists and a little grammar. docs/guard.md describes its limits.
"""

import re
import unicodedata
from functools import cache, lru_cache

from core.text.groups import BLANK, describes_group
from core.text.word_lists import listed, plural, with_plurals, word_file

__all__ = ["ABOUT_GROUP", "BLANK", "describes_group", "has_slur", "is_profane", "looks_english"]

ABOUT_GROUP = "about a group of people, or someone named by one"
"""Every note of the guard says this, and a study finds them by it among the notes that it has stored."""

_LETTERS = re.compile(r"[^\W\d_]+")
_NAME_PARTICLES = re.compile(r"\b(?i:(?:van der?|de|del|du|el|la|las|le|los) ){1,2}(?=[A-Z])")


def has_slur(text: str) -> bool:
    """Whether `text` holds a slur as a whole word, in any letter case, singular or plural."""
    blocked = word_file("blocked")
    line = f" {' '.join(_LETTERS.findall(_plain(text)))} "
    for phrase in blocked["innocent_phrases"]:
        line = line.replace(f" {phrase} ", " . ")
    return not with_plurals("blocked", "slurs").isdisjoint(line.split()) or any(
        phrase in line for phrase in _slur_phrases()
    )


@lru_cache(maxsize=4096)
def is_profane(word: str) -> bool:
    """Whether `word` is a swear word or a slur."""
    return not with_plurals("blocked", "profanity").isdisjoint(_LETTERS.findall(_plain(word))) or has_slur(word)


def looks_english(text: str) -> bool:
    """False only where the text is clearly in another language."""
    words = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", _NAME_PARTICLES.sub("", text).lower().replace("’", "'"))
    english = sum(word.partition("'")[0] in listed("languages", "english") for word in words)
    foreign = sum(word in listed("languages", "foreign") for word in words)
    if foreign:
        foreign += min(foreign, sum(word in listed("languages", "shared") for word in words))
    letters = "".join(words)
    other_script = sum(letter > "\u036f" and not "\u1e00" <= letter <= "\u1eff" for letter in letters)
    return not (2 * other_script > len(letters) or foreign >= max(2, 2 * english))


def _plain(text: str) -> str:
    """Returns the text in lower case, without accents, full-width forms or invisible characters."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))


@cache
def _slur_phrases() -> list[str]:
    return [f" {form} " for phrase in word_file("blocked")["slur_phrases"] for form in (phrase, plural(phrase))]
