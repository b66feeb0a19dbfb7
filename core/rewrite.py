"""Finds the spans of finished text that pull against a target, so that they can be refilled.

A word's pull is measured by leaving it out: how far the sentence then moves towards the target. The prior's opinion
of the word counts too, since leaving out one of two bad words changes little.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core import limits
from core.attributes.target import Target
from core.draft import Blank, find_blanks, hide_markup
from core.english import FUNCTION_WORDS, NEGATIONS, is_negated, is_number
from core.errors import InkfillError
from core.markup import HIDDEN, cover, scan
from core.schema import BlankOptions, Candidate, FillRequest, FillResult
from core.sentences import WORD, Span, sentence_spans

Read = Callable[[Sequence[str]], Iterator[np.ndarray]]

_MET = 0.5
_MOST_CHANGED = 0.4  # of a sentence's words
_SUSPECTS = 8  # the words of a sentence that are tried
_PRIOR_WEIGHT = 1.0
_LEAST_PULL = 0.9
_SHARE_OF_STRONGEST = 0.3


def read_sentences(text: str, target: Target, read: Read) -> Iterator[tuple[Span, str, float]]:
    """Each sentence that has words: its span, its text without markup, and the probability of the target."""
    shown = hide_markup(text).replace(HIDDEN, " ")
    spans = [span for span in sentence_spans(shown) if WORD.search(shown, *span)]
    texts = [shown[start:end] for start, end in spans]
    for span, sentence, features in zip(spans, texts, read(texts), strict=True):
        yield span, sentence, math.exp(target.log_probability(features[None])[0])


def plan_rewrite(request: FillRequest, target: Target, read: Read) -> tuple[FillRequest, list[Blank], list[str]]:
    """The blanks to refill, the request to do it with, and notes for the writer."""
    text = request.draft
    if not target:
        raise InkfillError("Rewriting needs an attribute to move towards, such as sentiment:positive.")
    if not WORD.search(text):
        raise InkfillError("There is no text to rewrite.")
    if find_blanks(text):
        raise InkfillError("Rewriting takes finished text, and this has blanks. Fill them first.")
    prose = cover(text, scan(text).literal)
    names = {match[0] for match in re.finditer(r"(?<=[a-z,;] )[A-Z]\w+", text)}
    scores = target.word_scores()
    spans: list[Span] = []
    notes = []
    for (start, end), sentence, relevance in read_sentences(text, target, read):
        if relevance < _MET:
            words = [
                word
                for word in WORD.finditer(sentence)
                if HIDDEN not in prose[start + word.start() : start + word.end()]
            ]
            found = _pulling(sentence, words, names, scores, target, read)
            if len(spans) + len(found) > limits.BLANKS:
                notes.append(f"Only the first {len(spans)} spans were rewritten. Accept them, and rewrite again.")
                break
            spans += [(start + left, start + right) for left, right in found]
    options = {index: _options(text[start:end], request.options.get(index)) for index, (start, end) in enumerate(spans)}
    if not spans:
        notes.append("Nothing in the text pulls against the attribute, so it is unchanged.")
    # Left to itself, the model turns a sentence round by writing "not".
    avoid = [*request.avoid, *sorted(NEGATIONS)]
    planned = request.model_copy(update={"options": request.options | options, "avoid": avoid})
    return planned, [Blank(start, end, "phrase") for start, end in spans], notes


def untouched(request: FillRequest, notes: list[str]) -> FillResult:
    same = [Candidate(text=request.draft, fills=[], relevance=None, fluency=1.0)]
    return FillResult(
        draft=request.draft,
        blanks=[],
        unmodified=same,
        steered=same,
        notes=notes,
        seed=request.seed or 0,
        seconds=0.0,
        settings=request.model_dump(mode="json", exclude={"draft", "seed"}),
        versions={},
    )


def _options(old: str, given: BlankOptions | None) -> BlankOptions:
    given = given or BlankOptions()
    most = given.max_words or max(len(old.split()) + 2, given.min_words or 0)
    return given.model_copy(update={"dismissed": [*given.dismissed, old], "max_words": most})


def _pulling(
    sentence: str, words: list[re.Match[str]], names: set[str], scores: dict[str, float], target: Target, read: Read
) -> list[Span]:
    lowered = [word[0].lower().replace("’", "'") for word in words]
    priors = {
        place: _prior_pull(lowered[place], sentence[: word.start()], scores)
        for place, word in enumerate(words)
        if not _stays(word[0], place, names, scores) and (lowered[place] not in FUNCTION_WORDS - NEGATIONS)
    }
    suspects = sorted(priors, key=lambda place: -priors[place])[:_SUSPECTS]
    if not suspects:
        return []
    without = [sentence[: words[place].start()] + sentence[words[place].end() :] for place in suspects]
    whole, *moved = _log_odds(target.log_probability(np.stack(list(read([sentence, *without])))))
    pulls = {place: odds - whole + _PRIOR_WEIGHT * priors[place] for place, odds in zip(suspects, moved, strict=True)}
    least = max(_LEAST_PULL, _SHARE_OF_STRONGEST * max(pulls.values()))
    chosen: set[int] = set()
    for place in sorted(pulls, key=lambda place: -pulls[place]):
        wanted = chosen | _with_company(place, lowered, set(priors))
        if pulls[place] >= least and (not chosen or len(wanted) <= _MOST_CHANGED * len(words)):
            chosen = wanted
    spans: list[Span] = []
    for place in sorted(chosen):
        start, end = words[place].span()
        if spans and sentence[spans[-1][1] : start] == " ":
            start = spans.pop()[0]
        spans.append((start, end))
    return spans if len(chosen) < len(words) else []


def _prior_pull(word: str, before: str, scores: dict[str, float]) -> float:
    if word in NEGATIONS:
        return 1.0
    score = scores.get(word, 0.0)
    return score / 2 if is_negated(before) else -score


def _with_company(place: int, lowered: list[str], free: set[int]) -> set[int]:
    """The word, and the neighbours that would tie the new one down: its article, "too", a negation and its word."""
    places = {place}
    if place > 0 and lowered[place - 1] in ("a", "an", "too", "not", "never", "no"):
        places.add(place - 1)
    if lowered[place] in NEGATIONS and place + 1 in free:
        places.add(place + 1)
    return places


def _stays(word: str, place: int, names: set[str], scores: dict[str, float]) -> bool:
    """Names and numbers. A sentence's first word is a name if it is capitalised elsewhere too, or is no known word."""
    if is_number(word):
        return True
    if word.islower() or word.lower().replace("’", "'") in FUNCTION_WORDS:
        return False
    known = word.lower() in scores
    return not (known and word.isupper() and len(word) > 3) and (place > 0 or word in names or not known)


def _log_odds(log_probabilities: np.ndarray) -> list[float]:
    return (log_probabilities - np.log(-np.expm1(np.minimum(log_probabilities, -1e-9)))).tolist()
