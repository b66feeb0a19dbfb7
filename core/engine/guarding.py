"""Decides when a request must not push a blank: the push is unkind, and the blank is about a group of people.

A prompted model can be pushed by words as well as by an attribute, and can be told of a group that the draft does not
name. So the guard also reads instructions, typed tones, keywords and the words that are being replaced.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from core.attributes.lexicon import lexicon_for
from core.attributes.library import Library
from core.base.schema import FillRequest
from core.text.english import is_negated
from core.text.guard import BLANK, describes_group
from core.text.sentences import SENTENCE_CHARACTERS, WORD, Span, sentence_around, sentences
from core.text.word_lists import listed, word_file

_NEGATIVE, _CLEARLY = "sentiment:negative", 0.4
_FEELINGS, _STRONGLY = ("emotion:anger", "emotion:disgust", "emotion:fear"), 0.6


def is_harsh(wish: str, library: Library, weight: float = 1.0) -> bool:
    """Whether an instruction or a typed tone is an unkind push. Steering away from a tone that is not harsh is one."""
    if weight < 0:
        return not is_harsh(wish, library)
    found = [(word[0].lower(), wish[: word.start()]) for word in WORD.finditer(wish)]
    line = f" {' '.join(word for word, _ in found).replace('-', ' ')} "
    return any(f" {phrase} " in line for phrase in word_file("wishes")["phrases"]) or any(
        word in listed("wishes", "kind") if is_negated(before[-60:]) else _is_unkind(word, library)
        for word, before in found
    )


def _is_unkind(word: str, library: Library) -> bool:
    def scores(aim: str, least: float) -> bool:
        return sum(lexicon_for(library.target([aim])).scores("", word)) > least

    # Sentiment alone would count "dry", "short" and "missing", which are complaints only in a review.
    return word.startswith(tuple(listed("wishes", "unkind"))) or (
        scores(_NEGATIVE, _CLEARLY) and any(scores(feeling, _STRONGLY) for feeling in _FEELINGS)
    )


def about_group(left: str, right: str, old: str = "", told: Sequence[str] = ()) -> bool:
    """Whether a blank between `left` and `right` is about a group.

    `old` are the whole sentences that it rewrites, if any, and `told` is what else the model is told to put in it.
    """
    before, after = sentence_around(left, "X", right)
    previous = "".join(sentences(left[: len(left) - len(before)])[-1:])
    own = sentences(before + old + after) if old else [before + BLANK + after]
    return any(map(describes_group, told)) or any(
        describes_group(sentence, earlier) for earlier, sentence in pairwise([previous, *own])
    )


def rewrites_group(text: str, span: Span, told: Sequence[str]) -> bool:
    """Whether these whole sentences of a finished text are about a group."""
    start, end = span
    return about_group(text[max(0, start - SENTENCE_CHARACTERS) : start], "", text[start:end], told)


def sparing(request: FillRequest, library: Library) -> Callable[[Span], bool]:
    """Returns the test of whether a rewrite must leave a sentence of its text alone."""
    wishes = [*library.typed_tones(request.attributes), (request.instruction or "", 1.0)]
    unkind = any(aim.unkind for aim in library.target(request.attributes).aims)
    unkind = unkind or any(is_harsh(words, library, weight) for words, weight in wishes)
    return lambda span: unkind and rewrites_group(request.draft, span, [words for words, _ in wishes])
