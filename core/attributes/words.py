"""Decides which words may be in an attribute's prior, and counts how often each label's examples use them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from core.attributes.fit import Labelled
from core.text.english import FUNCTION_WORDS, NEGATIONS, is_negated
from core.text.guard import is_profane
from core.text.sentences import WORD

_TEX = re.compile(r"\$[^$\d][^$]{0,200}\$|\w{0,20}\{?\\(?:[A-Za-z]+(?:\{[^{}]{0,80}\})*|\S*)|[{}]")
_ADDRESS = re.compile(r"(?:https?://|www\.|(?<!\w)@)\S+")
_LONGEST = 30


def has_tex(text: str) -> bool:
    return "$" in text or _TEX.search(text) is not None


def count_words(
    examples: Labelled, lexicon: Sequence[str], least: int = 4, names: Container[str] = (), manner: bool = False
) -> tuple[list[str], np.ndarray]:
    """The prior's words (the lexicon, and those in at least `least` texts) and their counts [W, C].

    Names, profanity and TeX are left out, and so is a word's use under a negation. Function words count only for a
    `manner` of speaking, where "could" and "why" tell the most.
    """
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(examples.allowed.shape[1], np.float32))
    for text, allowed in zip(examples.texts, examples.allowed, strict=True):
        share = allowed / allowed.sum()
        for word in set(_telling_words(text)):
            counts[word] += share
    common = {word for word, count in counts.items() if count.sum() >= least and not is_profane(word)}
    grammar = FUNCTION_WORDS - NEGATIONS if manner else ()
    words = sorted(word for word in common.union(lexicon) if word not in names and may_tell(word) or word in grammar)
    return words, np.array([counts[word] for word in words], np.float32).reshape(-1, examples.allowed.shape[1])


def may_tell(word: str) -> bool:
    return 2 < len(word) <= _LONGEST and word.isalpha() and word not in FUNCTION_WORDS


def cases(texts: Iterable[str]) -> tuple[Counter[str], Counter[str]]:
    """How often each word stands in lower case, and how often it has a capital in mid-sentence, as a name does."""
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    for text in map(_prose, texts):
        for match in WORD.finditer(text):
            word, start = match[0].lower().removesuffix("'s").removesuffix("’s"), match.start()
            if match[0].islower():
                lower[word] += 1
            elif match[0][1:].islower() and start > 1 and text[start - 1] == " " and text[start - 2].islower():
                capital[word] += 1
    return lower, capital


def names_in(texts: Iterable[str]) -> set[str]:
    lower, capital = cases(texts)
    return {word for word, count in capital.items() if count > lower[word]}


def _prose(text: str) -> str:
    return _TEX.sub(" ", _ADDRESS.sub(" ", text))


def _telling_words(text: str) -> Iterator[str]:
    text = _prose(text)
    for match in WORD.finditer(text):
        word, start = match[0], match.start()
        if word.isalpha() and (word.islower() or start == 0) and not is_negated(text[max(0, start - 60) : start]):
            yield word.lower()
