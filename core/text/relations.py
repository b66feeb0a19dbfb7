"""Whether two words mean much the same, or the opposite. Both are in lower case, and may be inflected."""

from functools import cache, lru_cache

from core.text.dictionary import read_table
from core.text.inflection import lemmas, readings
from core.text.wordnet import Synset, senses

_USUAL = 0.1  # the share of a word's uses below which a sense is ignored
_NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "non-", "mis")
_OFTEN = 0.15
_THINGS = {5, 6, 8, 13, 20}  # WordNet's animals, artefacts, parts of the body, foods and plants
_STEM = 5  # letters


def are_opposite(first: str, second: str) -> bool:
    if not _synsets(first).isdisjoint(_synsets(second)):
        return False
    if any((scale, 1 - end) in _ends(second) for scale, end in _ends(first)):
        return True
    return not (_opposed(first).isdisjoint(_usual(second)) and _opposed(second).isdisjoint(_usual(first)))


def are_related(first: str, second: str) -> bool:
    """Whether they are forms of one word, synonyms, or one link apart in WordNet."""
    if first[:_STEM] == second[:_STEM] or lemmas(first) & lemmas(second) or _ends(first) & _ends(second):
        return True
    return not _near(first).isdisjoint(_synsets(second))


def are_synonyms(first: str, second: str) -> bool:
    """Whether they are forms of one word, or share a sense that is usual for both."""
    return bool(lemmas(first) & lemmas(second)) or not _usual(first).isdisjoint(_usual(second))


def has_negative_affix(word: str) -> bool:
    """Whether the word denies another, as "unpaid", "disliked" and "useless" do."""
    rests = [word.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if word.startswith(prefix)]
    plainly = word.startswith(("un", "dis", "non", "mis")) and not word.startswith(("under", "uni", "disc", "disp"))
    if any(len(rest) > 3 and readings(rest) and (plainly or are_opposite(word, rest)) for rest in rests):
        return True
    return word.endswith(("less", "-free")) and len(word) > 6


def is_opinion(word: str) -> bool:
    """Whether the word praises, blames or describes: an adjective, an adverb, or a word such as "love" or "mess"."""
    if any(scale < len(_table()["opinions"]) for scale, _ in _ends(word)):
        return True
    return sum(share for synset, share in _usual_senses(word).items() if synset.part in "ar") >= _OFTEN


def is_thing(word: str) -> bool:
    """Whether the word mostly names something physical."""
    return sum(share for synset, share in _usual_senses(word).items() if synset.category in _THINGS) > 0.6


def _usual_senses(word: str) -> dict[Synset, float]:
    """The senses that are not rare, with the share of the word's uses that each has."""
    uses = {synset: count for lemma, part, _ in readings(word) for synset, count in senses(lemma, part).items()}
    total = sum(uses.values())
    least = min(_USUAL * total, max(uses.values(), default=0))
    return {synset: count / total for synset, count in uses.items() if count >= least}


@lru_cache(maxsize=4096)
def _usual(word: str) -> frozenset[Synset]:
    return frozenset(_usual_senses(word))


@lru_cache(maxsize=4096)
def _synsets(word: str) -> frozenset[Synset]:
    return frozenset(synset for lemma, part, _ in readings(word) for synset in senses(lemma, part))


@lru_cache(maxsize=4096)
def _near(word: str) -> frozenset[Synset]:
    return _synsets(word).union(*(synset.linked("broader", "narrower", "similar") for synset in _synsets(word)))


@lru_cache(maxsize=4096)
def _opposed(word: str) -> frozenset[Synset]:
    """WordNet opposes only the plainest adjectives, so each stands here for those that are similar to it."""
    opposed: set[Synset] = set()
    for synset in _usual(word):
        if synset.part != "a":
            opposed.update(synset.linked("opposite"))
            continue
        for head in [synset] if synset.linked("opposite") else synset.linked("similar"):
            for opposite in head.linked("opposite"):
                opposed.update([opposite], (each for each in opposite.linked("similar") if not each.linked("opposite")))
    return frozenset(opposed)


@lru_cache(maxsize=4096)
def _ends(word: str) -> frozenset[tuple[int, int]]:
    """The scales of opposites.toml that the word is on, each with its end: 0 or 1."""
    return frozenset(end for lemma in lemmas(word) for end in _scales().get(lemma, ()))


@cache
def _table() -> dict[str, list[list[str]]]:
    return read_table("opposites")


@cache
def _scales() -> dict[str, list[tuple[int, int]]]:
    found: dict[str, list[tuple[int, int]]] = {}
    for scale, ends in enumerate(_table()["opinions"] + _table()["facts"]):
        for end, listed in enumerate(ends):
            for word in listed.split():
                found.setdefault(word, []).append((scale, end))
    return found
