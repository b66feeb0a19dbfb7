"""Rewrites finished text without a language model: it finds the words that pull against a target, and refills them.

A word's pull is measured by leaving it out: how far the sentence then moves towards the target. The prior's opinion
of the word counts too, since leaving out one of two bad words changes little.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from core.attributes.discriminator import Discriminator
from core.attributes.target import Target
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import BlankOptions, Candidate, FillRequest, FillResult, Progress
from core.engine.brief import seed_for
from core.engine.rewrite_review import Review, Sentence
from core.text.draft import Blank, find_blanks, hide_markup, splice
from core.text.english import FUNCTION_WORDS, NEGATIONS, is_negated, is_number
from core.text.guard import BLANK, describes_group
from core.text.inflection import readings
from core.text.markup import HIDDEN, cover, scan
from core.text.relations import is_opinion, is_thing
from core.text.sentences import WORD, Span, sentence_spans

Read = Callable[[Sequence[str]], Iterator[np.ndarray]]
Fill = Callable[[FillRequest, list[Blank]], Iterator[Progress]]

_CAREFUL = "needs the careful model."
_GUARDED = "Sentences about a group of people, or someone named by one, were not made more negative."
_MET = 0.7
_MOST_CHANGED = 0.4  # of a sentence's words
_SUSPECTS = 8  # the words of a sentence that are tried
_PRIOR_WEIGHT = 1.5
_LEAST_PULL = 1.5
_CLEAR_PULL = 1.2  # by the prior alone: what sets a sentence that opposes the target apart from a plain one
_FAINT_PULL = 0.3  # a word that the prior minds less than this carries no tone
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


def rewrite_words(request: FillRequest, target: Target, read: Read, fill: Fill) -> Iterator[Progress]:
    """The result so far after each window. `fill` runs a request on the blanks that are given with it."""
    text, notes = request.draft, []
    if not (target or request.goal or request.instruction):
        raise InkfillError("Rewriting needs an attribute to move towards, such as sentiment:positive, or a goal.")
    if not WORD.search(text):
        raise InkfillError("There is no text to rewrite.")
    if find_blanks(text):
        raise InkfillError("Rewriting takes finished text, and this has blanks. Fill them first.")
    if request.goal or request.instruction:
        notes.append(f"This model only exchanges words. {'A goal' if request.goal else 'An instruction'} {_CAREFUL}")
    manners = [aim.discriminator.name for aim in target.aims if _is_manner(aim.discriminator)]
    if manners:
        notes.append(f"This model only exchanges words. Changing the {manners[0]} of a whole sentence {_CAREFUL}")
    keeps_meaning = len(manners) == len(target.aims)
    changes_tone = partial(_carries_tone, opinions_only=request.keep_claims and not keeps_meaning)
    sentences = _choose_spans(text, target, read, changes_tone, notes) if target else []
    spans = [span for sentence in sentences for span in sentence.spans]
    if not spans:
        yield Progress(done=0, total=0, result=untouched(request, notes))
        return
    options = {
        index: _options(text[start:end], request.options.get(index), keeps_meaning)
        for index, (start, end) in enumerate(spans)
    }
    # Left to itself, the model turns a sentence round by writing "not".
    avoid = [*request.avoid, *sorted(NEGATIONS)]
    planned = request.model_copy(update={"options": request.options | options, "avoid": avoid})
    review = Review(request, sentences, partial(_relevances, target, read), may_reverse=not keeps_meaning)
    for progress in fill(planned, [Blank(start, end, "phrase") for start, end in spans]):
        shown = review(progress)
        if shown.done == shown.total and all(candidate.text == text for candidate in shown.result.steered):
            advice = "" if any(_CAREFUL in note for note in notes) else f" Rewording the text {_CAREFUL}"
            notes.append(f"No change of words reached the attribute and kept the facts.{advice}")
            kept = {"seed", "seconds", "versions"}
            result = untouched(request, notes).model_copy(update=shown.result.model_dump(include=kept))
            yield Progress(done=0, total=0, result=result)
        else:
            shown.result.notes[:0] = notes
            yield shown


def untouched(request: FillRequest, notes: list[str]) -> FillResult:
    same = [Candidate(text=request.draft, fills=[], relevance=None, fluency=1.0)]
    return FillResult(
        draft=request.draft,
        blanks=[],
        unmodified=same,
        steered=same if request.attributes else [],
        notes=notes,
        seed=seed_for(request),
        seconds=0.0,
        settings=request.model_dump(mode="json", exclude={"draft", "seed"}),
        versions={},
    )


def _is_manner(discriminator: Discriminator) -> bool:
    """Whether the attribute lies in how a thing is said. Only then does its prior score words such as "could"."""
    return not FUNCTION_WORDS.isdisjoint(discriminator.words)


def _carries_tone(word: str, opinions_only: bool) -> bool:
    """With `opinions_only`, "awful" may go but "loss" may not. A word that WordNet lacks is probably slang."""
    return word in NEGATIONS or (is_opinion(word) if opinions_only and readings(word) else not is_thing(word))


def _relevances(target: Target, read: Read, sentences: Sequence[str]) -> list[float]:
    shown = [hide_markup(sentence).replace(HIDDEN, " ") for sentence in sentences]
    return [math.exp(target.log_probability(features[None])[0]) for features in read(shown)]


def _choose_spans(
    text: str, target: Target, read: Read, carries_tone: Callable[[str], bool], notes: list[str]
) -> list[Sentence]:
    """The sentences to change. It adds to `notes` why any other that lacks the target is left as it is.

    Where no word pulls clearly, the one that pulls most is taken, since the writer did ask for a change.
    """
    prose = cover(text, scan(text).literal)
    names = {match[0] for match in re.finditer(r"(?<=[a-z,;] )[A-Z]\w+", text)}
    scores, unkind = target.word_scores(), any(aim.unkind for aim in target.aims)
    chosen: list[Sentence] = []
    doubtful: tuple[float, list[Sentence]] = (_FAINT_PULL, [])
    count, is_met, last_two = 0, True, deque([""], maxlen=2)
    for (start, end), sentence, relevance in read_sentences(text, target, read):
        last_two.append(sentence)
        if relevance >= _MET:
            continue
        is_met = False
        words = [w for w in WORD.finditer(sentence) if HIDDEN not in prose[start + w.start() : start + w.end()]]
        priors = {place: pull for place, pull in _priors(words, names, scores).items() if pull >= _FAINT_PULL}
        priors = {place: pull for place, pull in priors.items() if carries_tone(_lower(words[place]))}
        if not priors or max(priors.values()) < (_CLEAR_PULL if chosen else min(doubtful[0], _CLEAR_PULL)):
            continue
        pull, found = _pulling(sentence, words, priors, target, read)
        placed = Sentence(start, end, tuple((start + left, start + right) for left, right in found))
        if unkind and found and describes_group(splice(sentence, found, [BLANK] * len(found)), last_two[0]):
            notes += [_GUARDED] * (_GUARDED not in notes)
        elif pull < _CLEAR_PULL:
            doubtful = max(doubtful, (pull, [placed]))
        elif count + len(found) > limits.BLANKS:
            notes.append(f"Only the first {count} spans were rewritten. Accept them, and rewrite again.")
            break
        else:
            chosen.append(placed)
            count += len(found)
    if is_met:
        notes.append("The text already has the attribute, so it is unchanged.")
    elif not (chosen or doubtful[1] or notes):
        notes.append(f"No word pulls against the attribute, so the text is unchanged. Rewording it {_CAREFUL}")
    return chosen or doubtful[1]


def _options(old: str, given: BlankOptions | None, keeps_meaning: bool) -> BlankOptions:
    given = given or BlankOptions()
    most = given.max_words or max(len(old.split()) + 2, given.min_words or 0)
    like = given.like or (old if keeps_meaning else None)
    return given.model_copy(update={"dismissed": [*given.dismissed, old], "max_words": most, "like": like})


def _priors(words: list[re.Match[str]], names: set[str], scores: dict[str, float]) -> dict[int, float]:
    """For each word that may be replaced, by its place: how much the prior objects to it."""
    priors = {}
    for place, word in enumerate(words):
        pull = _prior_pull(_lower(word), word.string[max(0, word.start() - 60) : word.start()], scores)
        if _lower(word) not in _FRAME and not _stays(word, place, names, pull):
            priors[place] = pull
        if _lower(word) in NEGATIONS and place + 1 < len(words):  # "not good" pulls as both its words do
            priors[place] = pull + max(0.0, scores.get(_lower(words[place + 1]), 0.0))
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
        wanted = chosen | _with_company(place, words, lowered)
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


def _with_company(place: int, words: list[re.Match[str]], lowered: list[str]) -> set[int]:
    """The word, and the neighbours that would tie the new one down: its article, "too", a negation and its word."""
    places = {place}
    if place > 0 and lowered[place - 1] in ("a", "an", "too", "over", "not", "never", "no"):
        places.add(place - 1)
    if lowered[place] in NEGATIONS and any(w[0].islower() and is_opinion(w[0]) for w in words[place + 1 : place + 2]):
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
