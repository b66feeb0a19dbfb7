"""Takes a word back to its base form, and gives another word the same form. Spellings are checked in the dictionary."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from core.text.dictionary import is_word, rarity, read_table
from core.text.wordnet import Part, senses

Form = Literal["base", "s", "past", "participle", "ing", "er", "est"]

_FORMS: dict[Part, tuple[Form, ...]] = {
    "n": ("base", "s"),
    "v": ("base", "s", "past", "participle", "ing"),
    "a": ("base", "er", "est"),
    "r": ("base", "er", "est"),
}
_ENDINGS = {"s": "s", "past": "ed", "participle": "ed", "ing": "ing", "er": "er", "est": "est"}
_ENDING = re.compile(r"(?:e?s|ed|ing|er|est|en)$")
_PERIPHRASES = {"er": "more", "est": "most"}


class Reading(NamedTuple):
    """One way to understand a word: "saw" is a noun, a verb in its base form, or the past tense of "see"."""

    lemma: str
    part: Part
    form: Form


@lru_cache(maxsize=8192)
def readings(term: str) -> tuple[Reading, ...]:
    """Every reading of a lower-case word, or of a phrase that WordNet lists, such as "gave up"."""
    first, space, rest = term.partition(" ")
    front, _, last = term.rpartition(" ")
    guesses = [stem + space + rest for stem in _stems(first)] + [front + space + stem for stem in _stems(last)]
    return tuple(
        Reading(lemma, part, form)
        for lemma in dict.fromkeys(guesses)
        for part, forms in _FORMS.items()
        if senses(lemma, part)
        for form in forms
        if term in _spellings(lemma, part, form)
    )


def lemmas(term: str) -> set[str]:
    """The term and all its base forms."""
    return {term, *(reading.lemma for reading in readings(term))}


def inflect(lemma: str, part: Part, form: Form) -> str | None:
    """None where the dictionary has no such form, as for the plural of "information"."""
    if spellings := _spellings(lemma, part, form):
        return min(spellings, key=rarity)
    return f"{_PERIPHRASES[form]} {lemma}" if form in _PERIPHRASES else None


def _spellings(lemma: str, part: Part, form: Form) -> list[str]:
    if form == "base":
        return [lemma]
    if " " in lemma:
        first, _, rest = lemma.partition(" ")
        front, _, last = lemma.rpartition(" ")
        if part == "v" or " of " in lemma:
            return [f"{word} {rest}" for word in _spellings(first, part, form)]
        return [f"{front} {word}" for word in _spellings(last, part, form)] if part == "n" else []
    if irregular := _irregular().get(Reading(lemma, part, form)):
        return [irregular]
    return [word for word in _regular(lemma, _ENDINGS[form], part) if is_word(word)]


def _regular(lemma: str, ending: str, part: Part) -> list[str]:
    if re.search("[^aeiou]y$", lemma) and ending != "ing":
        return [f"{lemma[:-1]}i{'es' if ending == 's' else ending}"]
    if ending == "s":
        if part == "n" and lemma.endswith(("man", "sis")):
            return [f"{lemma[:-2]}e{lemma[-1]}", f"{lemma}s"]
        if lemma.endswith(("ch", "o")):
            return [f"{lemma}es", f"{lemma}s"]
        return [f"{lemma}es" if lemma.endswith(("s", "x", "z", "sh")) else f"{lemma}s"]
    if lemma.endswith("e"):
        if ending == "ing" and lemma.endswith(("ie", "ee", "oe", "ye")) or lemma == "be":
            return [re.sub("ie$", "y", lemma) + ending]
        return [lemma[:-1] + ending]
    if re.search("(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$", lemma):
        doubled = lemma + lemma[-1].replace("c", "k") + ending
        # In a word of one syllable, the undoubled spelling belongs to another word, as "hoped" does.
        return [doubled] if len(re.findall("[aeiou]+", lemma)) == 1 else [lemma + ending, doubled]
    return [lemma + ending]


def _stems(word: str) -> list[str]:
    """Guesses at the word's base form. Most are not words."""
    guesses = [word, *_irregular_lemmas().get(word, [])]
    if stem := _ENDING.search(word) and _ENDING.sub("", word):
        guesses += [stem, f"{stem}e", stem[:-1], f"{stem[:-1]}y", f"{stem[:-1]}ie", f"{stem}an", f"{stem}is"]
    return guesses


@cache
def _irregular() -> dict[Reading, str]:
    table = read_table("irregular")
    forms = {Reading("be", "v", "s"): "is", Reading("have", "v", "s"): "has"}
    for verb, past, *participle in map(str.split, table["verbs"].split(",")):
        for prefix in ["", *table["prefixes"].split()]:
            if is_word(prefix + past):
                forms.setdefault(Reading(prefix + verb, "v", "past"), prefix + past)
                forms.setdefault(Reading(prefix + verb, "v", "participle"), prefix + [*participle, past][0])
    for noun, plural in map(str.split, table["nouns"].split(",")):
        forms[Reading(noun, "n", "s")] = plural
    for word, comparative, superlative in map(str.split, table["adjectives"].split(",")):
        part: Part = "r" if word == "well" else "a"
        forms |= {Reading(word, part, "er"): comparative, Reading(word, part, "est"): superlative}
    return forms


@cache
def _irregular_lemmas() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for reading, word in _irregular().items():
        found.setdefault(word, []).append(reading.lemma)
    return found
