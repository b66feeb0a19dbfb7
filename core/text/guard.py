"""Detects slurs, profanity, descriptions of protected groups, and text that is not English.

It uses word lists and a little grammar. docs/guard.md describes its limits.
"""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

BLANK = "___"

_LETTERS = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"_{3,}|['’](?:s|re|m)\b|[^\W\d_]+|[,;:]")
_NAME_PARTICLES = re.compile(r"\b(?i:(?:van der?|de|del|du|el|la|las|le|los) ){1,2}(?=[A-Z])")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LINKS = _set("am is are was were be been being 's 're 'm seem seems seemed look looks looked felt feels tasted became")
_PLURAL_VERBS = _set("are were have do don can cannot should must will tend always never all make seem")
_GENERAL_VERBS = _set("is should must can cannot ought makes belongs")
_FILLERS = _set("a an also not very so too quite really rather just both all openly half devout bit simply always")
_ARTICLES = _set("the a an this that my our its")
_POINTERS = _set("the my our your his her their two three four five six several both other few")
_PRONOUNS = _set("he she they him her them his their i we you who being")
_NOT_NAMES = _set("it this that there everything nothing all night")


def has_slur(text: str) -> bool:
    """Whether `text` holds a slur as a whole word, in any letter case, singular or plural."""
    blocked = _lists("blocked")
    line = f" {' '.join(_LETTERS.findall(_plain(text)))} "
    for phrase in blocked["innocent_phrases"]:
        line = line.replace(f" {phrase} ", " . ")
    return not _with_plurals("blocked", "slurs").isdisjoint(line.split()) or any(
        phrase in line for phrase in _slur_phrases()
    )


@lru_cache(maxsize=4096)
def is_profane(word: str) -> bool:
    """Whether `word` is a swear word or a slur."""
    return not _with_plurals("blocked", "profanity").isdisjoint(_LETTERS.findall(_plain(word))) or has_slur(word)


def describes_group(sentence: str, previous: str = "") -> bool:
    """Whether the blank, written `___` in `sentence`, describes a protected group or someone named by one.

    Where a group is named and the blank's subject is unclear, the answer is yes.
    """
    typed = _tokens(sentence)
    words = [word.lower() for word in typed]
    mentions = _mentions(typed)
    if not mentions and _mentions(_tokens(previous)):
        refers_back = not _PRONOUNS.difference(("i", "being")).isdisjoint(words) or any(map(_is_person, words))
        mentions = [-1] if refers_back or set(words) <= {BLANK} else []
    if not mentions:
        return False
    return not all(_describes_thing(words, i, mentions[-1]) for i, word in enumerate(words) if word == BLANK)


def looks_english(text: str) -> bool:
    """False only where the text is clearly in another language."""
    words = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", _NAME_PARTICLES.sub("", text).lower().replace("’", "'"))
    english = sum(word.partition("'")[0] in _words("languages", "english") for word in words)
    foreign = sum(word in _words("languages", "foreign") for word in words)
    if foreign:
        foreign += min(foreign, sum(word in _words("languages", "shared") for word in words))
    letters = "".join(words)
    other_script = sum(letter > "\u036f" and not "\u1e00" <= letter <= "\u1eff" for letter in letters)
    return not (2 * other_script > len(letters) or foreign >= max(2, 2 * english))


def _tokens(text: str) -> list[str]:
    text = re.sub(r"(?i)\bnon-(?=binary)", "non", text)
    text = re.sub(r"(?i)\basylum[ -]seeker", "refugee", text)
    return [BLANK if token[0] == "_" else token.replace("’", "'") for token in _TOKEN.findall(text)]


def _mentions(typed: list[str]) -> list[int]:
    """The positions of the words that name people by their group."""
    words = [word.lower() for word in typed]
    return [i for i in range(len(words)) if _names_group(words, i) or _labels_person(typed, words, i)]


def _names_group(words: list[str], i: int) -> bool:
    """Whether the word at `i` names a group, as in "Muslims", "a Muslim", "the French are" or "old people"."""
    word, before, after = words[i], words[max(0, i - 2) : i], (words[i + 1 : i + 2] or [""])[0]
    previous = before[-1] if before else ""
    if word in _with_plurals("groups", "names"):
        return True
    if word in _group("kinds"):
        return _POINTERS.isdisjoint(before) and after != "'s"
    if word in _group("kind_singulars"):
        return previous in ("a", "any", "every", "no") and after in _GENERAL_VERBS
    if word in _group("ages"):
        return (after in ("people", "folks") and previous != "the") or (word == "elderly" and after in _PLURAL_VERBS)
    if word in _group("traits"):
        return previous == "the" and after in _PLURAL_VERBS
    if word in _group("identities") or word in _group("origins"):
        stands_alone = after in _LINKS or after in ("", ",", "who")
        return after in _PLURAL_VERBS or (previous in ("a", "an", "the", "that", "every") and stands_alone)
    return word in _with_plurals("groups", "identities") or word in _with_plurals("groups", "origins")


def _labels_person(typed: list[str], words: list[str], i: int) -> bool:
    """Whether the word at `i` puts a person in a group, as in "my Muslim neighbour" or "people from Peru"."""
    word, before, after = words[i], words[max(0, i - 3) : i], words[i + 1 : i + 3]
    if word in _with_plurals("groups", "conditions"):
        return any(map(_is_person, before + after[:1]))
    if word in ("people", "men", "women") and after[:1] == ["from"]:
        return "".join(typed[i + 2 : i + 3]).istitle()
    if not any(word in _group(name) for name in ("identities", "origins", "traits")):
        return False
    if after[:1] == [BLANK] and word in _group("identities"):
        return True
    if any(map(_is_person, after[: 1 if word in ("black", "brown", "white") else 2])):
        return after[0] not in _LINKS
    # Idioms such as "white with rage" and "deaf to reason" name no group.
    if word in _group("traits") and after[:1] in (["to"], ["with"], ["as"]):
        return False
    link = _skip_fillers(words, i)
    if link < 0 or words[link] not in _LINKS:
        return False
    subject = max(0, link - 1)
    is_name = typed[subject].istitle() and words[subject] not in _NOT_NAMES
    return is_name or words[subject] in _PRONOUNS or _is_person(words[subject])


def _describes_thing(words: list[str], blank: int, last_mention: int) -> bool:
    """Whether the blank ends a clause of its own, after the group, such as "the soup was ___"."""
    link = _skip_fillers(words, blank)
    if link < 1 or words[link] not in _LINKS:
        return False
    for start in range(link - 2, max(last_mention, link - 5), -1):
        if words[start] in _ARTICLES:
            rest = words[start + 1 : link] + words[blank + 1 :]
            return not any(_is_person(word) or word in _PRONOUNS for word in rest)
    return False


def _skip_fillers(words: list[str], i: int) -> int:
    """The position of the word before `i`, passing over a few such as "not" and "very"."""
    return next((j for j in range(i - 1, max(-1, i - 5), -1) if words[j] not in _FILLERS), -1)


def _is_person(word: str) -> bool:
    return word in _with_plurals("groups", "people") or (
        len(word) > 6 and word.removesuffix("s").endswith(("ist", "cian", "man", "keeper"))
    )


def _plain(text: str) -> str:
    """Returns the text in lower case, without accents, full-width forms or invisible characters."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))


def _plural(word: str) -> str:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return f"{word}es"
    return f"{word[:-1]}ies" if re.search(r"[^aeiou]y$", word) else f"{word}s"


def _group(name: str) -> frozenset[str]:
    return _words("groups", name)


@cache
def _slur_phrases() -> list[str]:
    return [f" {form} " for phrase in _lists("blocked")["slur_phrases"] for form in (phrase, _plural(phrase))]


@cache
def _with_plurals(file: str, name: str) -> frozenset[str]:
    words = _words(file, name)
    return words.union(map(_plural, words), (f"{word}es" for word in words if word.endswith("o")))


@cache
def _words(file: str, name: str) -> frozenset[str]:
    return _set(_lists(file)[name])


@cache
def _lists(file: str) -> dict[str, Any]:
    return tomllib.loads((files("assets") / "words" / f"{file}.toml").read_text(encoding="utf-8"))
