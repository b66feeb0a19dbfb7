"""How each task turns a text into a draft. An InkfillError here completes the sentence "each text ..."."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from random import Random

from core.base import limits
from core.base.errors import InkfillError
from core.evaluation.comparison.tasks import KEPT_WORDS
from core.text.draft import check_blanks, find_blanks, splice
from core.text.english import content_words
from core.text.guard import has_slur
from core.text.markup import HIDDEN, cover, scan
from core.text.sentences import WORD, Span, sentence_spans, sentences, words

BLANK = "<mask>"  # underscores could be read as emphasis, and brackets as a link
CLAUSE_WORDS = (8, 15)  # two anchors then leave about the 81% masked that Zhu et al. report

_PHRASE = "[phrase]"  # a long blank with no kind is often taken for a sentence
_WORD = re.compile(r"[^\W_](?:\S*[^\W_])?[\u0300-\u036f]*")
_BREAK = re.compile(r'[;:](?=\s)|["“”—]')
_PAUSE = re.compile(r",(?= (?:and|but|so|for|yet) )|$")  # other commas too often leave a clause unfinished


@dataclass(frozen=True)
class Mask:
    draft: str
    answers: list[str]
    """What each blank stands in place of."""
    masked: int
    words: int
    position: int | None = None
    """The position of a missing sentence in its text, counted from 1."""


def mask(text: str, rate: float, seed: int) -> Mask:
    """Masks a random share `rate` of the words, joining neighbours into one blank.

    A higher rate masks the same words and more. Training's masking is not used, because it overshoots a low rate on a
    short text and cannot reach a high one.
    """
    found = _maskable(text)
    count = min(max(round(rate * len(found)), 1), len(found) - 1)
    spans: list[Span] = []
    for start, end in sorted(Random(f"{seed} {text}").sample(found, len(found))[:count]):
        joined = bool(spans) and text[spans[-1][1] : start] == " "
        spans.append((spans.pop()[0] if joined else start, end))
    return _blanked(text, spans, BLANK, count, len(found))


def mask_runs(text: str, rate: float, blanks: int, seed: int) -> Mask:
    """Masks a share `rate` of the words in exactly `blanks` separate runs. All such layouts are equally likely."""
    found, random = _maskable(text), Random(f"{seed} {text}")
    if len(found) < 2 * blanks - 1:
        raise InkfillError(f"has too few words for {blanks} blanks")
    count = min(max(round(rate * len(found)), blanks), len(found) - max(blanks - 1, 1))
    cuts = [0, *sorted(random.sample(range(1, count), blanks - 1)), count]
    kept_before = sorted(random.sample(range(len(found) - count + 1), blanks))
    masked = {kept + index for kept, run in zip(kept_before, pairwise(cuts), strict=True) for index in range(*run)}
    return _in_runs(text, found, masked)


def mask_around_anchors(text: str, seed: int) -> Mask:
    """Everything but a couple of content words."""
    found = _maskable(text)
    anchors = _telling(text, found, Random(f"{seed} {text}"))
    if len(anchors) < KEPT_WORDS:
        raise InkfillError(f"has no {KEPT_WORDS} content words to keep")
    return _in_runs(text, found, {index for index, span in enumerate(found) if span not in anchors})


def mask_sentence(text: str, keywords: bool, seed: int) -> Mask:
    """Masks one random sentence. The same one is chosen with keywords and without, even if it has too few keywords."""
    found, random = _maskable(text), Random(f"{seed} {text}")
    spans = [(start, end) for start, end in sentence_spans(text) if WORD.search(text, start, end)]
    if len(spans) < 2:
        raise InkfillError("has fewer than two sentences")
    index = random.randrange(len(spans))
    inside = [span for span in found if spans[index][0] <= span[0] < spans[index][1]]
    given = ", ".join(text[start:end] for start, end in _telling(text, inside, random)) if keywords else ""
    blank = f"[sentence: {given}]" if given else "[sentence]"
    return replace(_blanked(text, [spans[index]], blank, len(inside), len(found)), position=index + 1)


def clause(text: str, seed: int) -> str:
    """A random short sentence, or the opening clauses of a long one or of a speech in it, set as a sentence."""
    least, most = CLAUSE_WORDS
    fitting = []
    for sentence in sentences(text):
        for piece in _BREAK.split(sentence):
            piece = piece.strip().lstrip(", ")
            for pause in _PAUSE.finditer(piece):
                if (count := len(_WORD.findall(opening := piece[: pause.start()]))) > most:
                    break
                if count >= least:
                    fitting.append(opening.rstrip(",;: "))
    if not fitting:
        raise InkfillError(f"has no sentence or clause of {least} to {most} words")
    chosen = Random(f"{seed} {' '.join(words(text))}").choice(fitting)
    return chosen[0].upper() + chosen[1:] + "." * (chosen[-1] not in ".!?…")


def _maskable(text: str) -> list[Span]:
    shown = cover(text, scan(text).literal)  # code and addresses can hold no blank, and a backslash would escape one
    found = [
        (start, end)
        for start, end in (match.span() for match in _WORD.finditer(text))
        if HIDDEN not in shown[start:end] and text[start - 1 : start] != "\\"
    ]
    if len(found) < 2:
        raise InkfillError("has fewer than two words")
    return found


def _telling(text: str, found: Sequence[Span], random: Random) -> list[Span]:
    """Up to KEPT_WORDS different content words, at random, in the text's order. Each would do as a keyword."""
    fit = {
        word.lower(): (start, end)
        for start, end in found
        if WORD.fullmatch(word := text[start:end])
        and len(word) <= limits.TERM_CHARACTERS
        and content_words(word)
        and not has_slur(word)
    }
    return sorted(random.sample(list(fit.values()), min(len(fit), KEPT_WORDS)))


def _in_runs(text: str, found: Sequence[Span], masked: Collection[int]) -> Mask:
    """Each run of masked words is one blank, with whatever stands between them."""
    runs = [list(run) for gone, run in groupby(range(len(found)), lambda index: index in masked) if gone]
    return _blanked(text, [(found[run[0]][0], found[run[-1]][1]) for run in runs], _PHRASE, len(masked), len(found))


def _blanked(text: str, spans: Sequence[Span], blank: str, masked: int, count: int) -> Mask:
    draft = splice(text, spans, [blank] * len(spans))
    blanks, answers = find_blanks(draft), [text[start:end] for start, end in spans]
    if find_blanks(text) or len(blanks) != len(spans):
        raise InkfillError("holds a blank of its own, or markup that hides one")
    try:
        check_blanks(draft, blanks)
    except InkfillError:
        raise InkfillError("gives blanks that cannot be filled, such as too many") from None
    return Mask(draft, answers, masked, count)
