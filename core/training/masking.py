"""Turns finished text into examples, by taking words, n-grams, sentences or paragraphs out of it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import Literal

from core.text.english import FUNCTION_WORDS
from core.text.sentences import WORD, Span, sentence_spans
from core.text.template import MAX_SLOTS, Example, Role, Template, roles_around_keywords

Masking = Literal["word", "ngram", "sentence", "paragraph", "anchors"]
Hole = tuple[int, int, Role]

SHARES: dict[Masking, float] = {"word": 0.06, "ngram": 0.24, "sentence": 0.6, "paragraph": 0.1, "anchors": 0.12}
USUAL: list[Masking] = ["word", "ngram", "sentence", "paragraph"]
PASSAGE_WORDS = 80
MAX_HOLES = MAX_SLOTS - 3  # Three slots are kept free, since the last hole may be split around three keywords.
KEYWORD_SHARE = 0.25
_NGRAM_LENGTHS = {1: 26, 2: 24, 3: 19, 4: 13, 5: 9, 6: 4, 7: 3, 8: 2}
_CLAUSE_WORDS = range(6, 17)
_ANCHORS = 2


def mask(text: str, maskings: Sequence[Masking], rate: float, random: Random, most: int = MAX_HOLES) -> Example | None:
    """An example from a passage of `text`, or None where the passage is too short for any of the maskings."""
    passage = pick_passage(text, random)
    spans = sentence_spans(passage)
    needs = {"word": 1, "ngram": 1, "sentence": 2, "paragraph": 3, "anchors": 1}
    possible = [masking for masking in maskings if len(spans) >= needs[masking]]
    if not possible:
        return None
    match random.choices(possible, [SHARES[masking] for masking in possible])[0]:
        case "word":
            holes = word_holes(passage, rate, {1: 1}, "word", random, most)
        case "ngram":
            holes = word_holes(passage, rate, _NGRAM_LENGTHS, "phrase", random, most)
            if holes and random.random() < KEYWORD_SHARE / 2:
                holes[-1:] = _around_keywords(passage, holes[-1], random)
        case "sentence":
            holes = _sentence_holes(passage, spans, rate, random, most)
        case "paragraph":
            count = random.randint(2, min(4, len(spans) - 1))
            first = random.randrange(len(spans) - count + 1)
            holes = [(spans[first][0], spans[first + count - 1][1], "paragraph")]
            if random.random() < KEYWORD_SHARE:
                holes = _around_keywords(passage, holes[0], random, before=spans[first][1])
        case "anchors":
            passage, holes = _around_anchors(passage, spans, random)
    return cut(passage, holes) if holes else None


def pick_passage(text: str, random: Random) -> str:
    """Returns a short text whole, or a random run of whole sentences from a longer one."""
    if len(text.split()) <= PASSAGE_WORDS:
        return text
    spans = sentence_spans(text)
    first = random.randrange(len(spans))
    budget = random.randint(PASSAGE_WORDS // 3, PASSAGE_WORDS)
    start, end = spans[first]
    for _, later in spans[first + 1 :]:
        if len(text[start:later].split()) > budget:
            break
        end = later
    return " ".join(text[start:end].split()[:PASSAGE_WORDS])


def cut(text: str, holes: Sequence[Hole]) -> Example:
    edges = [0, *(edge for start, end, _ in holes for edge in (start, end)), len(text)]
    kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # Always put a space before a keyword. Otherwise its absence would reveal that the slot before it is empty.
    texts = (kept[0], *(f" {piece}" if piece[:1].isalnum() else piece for piece in kept[1:]))
    fills = tuple(text[start:end] for start, end, _ in holes)
    return Example(Template(texts, tuple(role for *_, role in holes)), fills)


def word_holes(text: str, rate: float, lengths: dict[int, int], role: Role, random: Random, most: int) -> list[Hole]:
    """Picks runs of words to mask, until `rate` of the text is covered or there are `most` runs.

    Each run lies inside one sentence, and runs are at least a word apart.
    """
    found = [
        (match.span(), sentence)
        for sentence, span in enumerate(sentence_spans(text))
        for match in WORD.finditer(text, *span)
    ]
    if len(found) < 3:
        return []
    holes: list[Hole] = []
    taken: set[int] = set()
    for _ in range(4 * most):
        length = min(random.choices(list(lengths), list(lengths.values()))[0], len(found) - 2)
        first = random.randrange(len(found) - length + 1)
        last = first + length - 1
        if found[first][1] == found[last][1] and taken.isdisjoint(range(first - 1, last + 2)):
            taken.update(range(first, last + 1))
            holes.append((found[first][0][0], found[last][0][1], role))
        if len(holes) == most or len(taken) >= rate * len(found):
            break
    return sorted(holes)


def _sentence_holes(text: str, spans: list[Span], rate: float, random: Random, most: int) -> list[Hole]:
    wanted = max(1, min(round(rate * len(spans)), most // 2, MAX_SLOTS // 4))
    chosen: list[int] = []
    for index in random.sample(range(len(spans)), len(spans)):
        if len(chosen) < wanted and all(abs(index - other) > 1 for other in chosen):
            chosen.append(index)
    holes: list[Hole] = []
    for index in sorted(chosen):
        hole: Hole = (*spans[index], "sentence")
        holes += _around_keywords(text, hole, random) if random.random() < KEYWORD_SHARE else [hole]
    return holes


def _around_anchors(text: str, spans: list[Span], random: Random) -> tuple[str, list[Hole]]:
    """A short sentence or a long one's opening clauses, alone, with all but two content words masked as phrases."""
    pieces = [piece.strip(", ") for start, end in spans for piece in re.split('[;:"“”()—]', text[start:end])]
    openings = [piece[: pause.start()] for piece in pieces for pause in re.finditer(", |$", piece)]
    if not (fitting := [opening for opening in openings if len(WORD.findall(opening)) in _CLAUSE_WORDS]):
        return text, []
    clause = random.choice(fitting)
    clause = clause[0].upper() + clause[1:] + "." * (clause[-1] not in ".!?…")
    found = list(WORD.finditer(clause))
    content = [index for index, word in enumerate(found) if word[0].lower() not in FUNCTION_WORDS]
    edges = [-1, *sorted(random.sample(content, min(len(content), _ANCHORS))), len(found)]
    runs = [found[left + 1 : right] for left, right in pairwise(edges)]
    return clause, [(run[0].start(), run[-1].end(), "phrase") for run in runs if run]


def _around_keywords(text: str, hole: Hole, random: Random, before: int | None = None) -> list[Hole]:
    """The hole with one to three of its content words left in the text, as a writer's keywords would be."""
    start, end, role = hole
    content = [m.span() for m in WORD.finditer(text, start, before or end) if m[0].lower() not in FUNCTION_WORDS]
    if not content:
        return [hole]
    kept = sorted(random.sample(content, min(len(content), random.choice([1, 1, 2, 2, 3]))))
    edges = [start, *(edge for span in kept for edge in span), end]
    roles = roles_around_keywords(role, len(kept))
    holes = []
    for left, right, part in zip(edges[::2], edges[1::2], roles, strict=True):
        holes.append((left, left + len(text[left:right].rstrip()), part))
    return holes
