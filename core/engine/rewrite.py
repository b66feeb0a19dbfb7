"""Finds the spans of finished text that pull against a target, so that they can be refilled.

A word's pull is measured by leaving it out: how far the sentence then moves towards the target. The prior's opinion
of the word counts too, since leaving out one of two bad words changes little.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core.attributes.target import Target
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import BlankOptions, Candidate, FillRequest, FillResult
from core.engine.brief import seed_for
from core.text.draft import Blank, find_blanks, hide_markup, splice
from core.text.english import FUNCTION_WORDS, NEGATIONS, is_negated, is_number
from core.text.guard import BLANK, describes_group
from core.text.markup import HIDDEN, cover, scan
from core.text.sentences import WORD, Span, sentence_spans

Read = Callable[[Sequence[str]], Iterator[np.ndarray]]

_MET = 0.7
_MOST_CHANGED = 0.4  # of a sentence's words
_SUSPECTS = 8  # the words of a sentence that are tried
_PRIOR_WEIGHT = 1.5
_LEAST_PULL = 1.5
_CLEAR_PULL = 1.2  # by the prior alone: what sets a sentence that opposes the target apart from a plain one
_TELLING = 0.6  # only the strongest word of a sentence is replaced without the prior's agreement
_FRAME = FUNCTION_WORDS - NEGATIONS
_BEFORE_A_VERB = re.compile(r"['’]s\b| (?:is|was|are|were|has|had|and I)\b")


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
    spans, notes = _choose_spans(text, target, read)
    options = {index: _options(text[start:end], request.options.get(index)) for index, (start, end) in enumerate(spans)}
    if not spans and not notes:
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
        seed=seed_for(request),
        seconds=0.0,
        settings=request.model_dump(mode="json", exclude={"draft", "seed"}),
        versions={},
    )


def _choose_spans(text: str, target: Target, read: Read) -> tuple[list[Span], list[str]]:
    """Where no word pulls clearly, the one that pulls most is taken, since the writer did ask for a change."""
    prose = cover(text, scan(text).literal)
    names = {match[0] for match in re.finditer(r"(?<=[a-z,;] )[A-Z]\w+", text)}
    scores, unkind = target.word_scores(), any(aim.unkind for aim in target.aims)
    spans: list[Span] = []
    doubtful: tuple[float, list[Span]] = (-math.inf, [])
    notes, last_two = [], deque([""], maxlen=2)
    for (start, _), sentence, relevance in read_sentences(text, target, read):
        last_two.append(sentence)
        words = [w for w in WORD.finditer(sentence) if HIDDEN not in prose[start + w.start() : start + w.end()]]
        priors = _priors(words, names, scores)
        if relevance >= _MET or not priors or max(priors.values()) < (_CLEAR_PULL if spans else doubtful[0]):
            continue
        pull, found = _pulling(sentence, words, priors, target, read)
        placed = [(start + left, start + right) for left, right in found]
        if unkind and found and describes_group(splice(sentence, found, [BLANK] * len(found)), last_two[0]):
            notes = ["Sentences about a group of people, or someone named by one, were not made more negative."]
        elif pull < _CLEAR_PULL:
            doubtful = max(doubtful, (pull, placed))
        elif len(spans) + len(found) > limits.BLANKS:
            return spans, [*notes, f"Only the first {len(spans)} spans were rewritten. Accept them, and rewrite again."]
        else:
            spans += placed
    return spans or doubtful[1], notes


def _options(old: str, given: BlankOptions | None) -> BlankOptions:
    given = given or BlankOptions()
    most = given.max_words or max(len(old.split()) + 2, given.min_words or 0)
    return given.model_copy(update={"dismissed": [*given.dismissed, old], "max_words": most})


def _priors(words: list[re.Match[str]], names: set[str], scores: dict[str, float]) -> dict[int, float]:
    """For each word that may be replaced, by its place: how much the prior objects to it."""
    priors = {}
    for place, word in enumerate(words):
        pull = _prior_pull(_lower(word), word.string[max(0, word.start() - 60) : word.start()], scores)
        if _lower(word) not in _FRAME and not _stays(word, place, names, pull):
            priors[place] = pull
    return priors


def _lower(word: re.Match[str]) -> str:
    return word[0].lower().replace("’", "'")


def _pulling(
    sentence: str, words: list[re.Match[str]], priors: dict[int, float], target: Target, read: Read
) -> tuple[float, list[Span]]:
    """The spans of a sentence to replace, after the prior's strongest objection to any of their words."""
    lowered = list(map(_lower, words))
    suspects = sorted(priors, key=lambda place: -priors[place])[:_SUSPECTS]
    without = [sentence[: words[place].start()] + sentence[words[place].end() :] for place in suspects]
    whole, *moved = _log_odds(target.log_probability(np.stack(list(read([sentence, *without])))))
    pulls = {place: odds - whole + _PRIOR_WEIGHT * priors[place] for place, odds in zip(suspects, moved, strict=True)}
    chosen: set[int] = set()
    for place in sorted(pulls, key=lambda place: -pulls[place]):
        wanted = chosen | _with_company(place, lowered, set(priors))
        telling = priors[place] >= _TELLING and pulls[place] >= _LEAST_PULL
        if not chosen or (telling and len(wanted) <= _MOST_CHANGED * len(words)):
            chosen = wanted
    spans: list[Span] = []
    for place in sorted(chosen):
        start, end = words[place].span()
        if spans and sentence[spans[-1][1] : start] == " ":
            start = spans.pop()[0]
        spans.append((start, end))
    return (max(priors.get(place, 0.0) for place in chosen), spans) if len(chosen) < len(words) else (-math.inf, [])


def _prior_pull(word: str, before: str, scores: dict[str, float]) -> float:
    if word in NEGATIONS:
        return 1.0
    score = scores.get(word, 0.0)
    return score / 2 if is_negated(before) else -score


def _with_company(place: int, lowered: list[str], free: set[int]) -> set[int]:
    """The word, and the neighbours that would tie the new one down: its article, "too", a negation and its word."""
    places = {place}
    if place > 0 and lowered[place - 1] in ("a", "an", "too", "over", "not", "never", "no"):
        places.add(place - 1)
    if lowered[place] in NEGATIONS and place + 1 in free:
        places.add(place + 1)
    return places


def _stays(word: re.Match[str], place: int, names: set[str], pull: float) -> bool:
    """Names and numbers. A capital at a sentence's start or in a shout is no name where the word is a telling one."""
    typed = word[0]
    if is_number(typed):
        return True
    if typed.islower() or _lower(word) in NEGATIONS:
        return False
    opens = place == 0 and typed not in names and not _BEFORE_A_VERB.match(word.string, word.end())
    return pull < _TELLING or not (opens or (typed.isupper() and len(typed) > 3))


def _log_odds(log_probabilities: np.ndarray) -> list[float]:
    return (log_probabilities - np.log(-np.expm1(np.minimum(log_probabilities, -1e-9)))).tolist()
