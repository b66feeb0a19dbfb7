"""Chooses the notebook entries and the distant passages that bear on a blank, by the rare words that they share."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from core.text.english import content_words
from core.text.sentences import sentences

_PASSAGE_CHARACTERS = 300
_STEM = 5  # letters
_USUAL_STEMS = 20
_RIVAL = 0.55  # a passage must score this share of the best one's score


def split_passages(text: str) -> list[str]:
    """Each line of the text, with a long one cut into runs of whole sentences."""
    return [passage for line in text.splitlines() if line.strip() for passage in _cut(line)]


def cues(*weighted: tuple[str, float]) -> dict[str, float]:
    """What to look for: each word of the texts, with the highest weight of those that hold it."""
    return {stem: weight for text, weight in sorted(weighted, key=lambda pair: pair[1]) for stem in _stems(text)}


def bearing(passages: Sequence[str], wanted: Mapping[str, float], characters: int, rival: float = _RIVAL) -> list[str]:
    """The passages that match best and fit in so many characters, in their own order. The score is like BM25's."""
    found = [stems & wanted.keys() for stems in map(_stems, passages)]
    holders = Counter(stem for stems in found for stem in stems)
    rarity = {stem: wanted[stem] * math.log((len(passages) + 1) / (count + 0.5)) for stem, count in holders.items()}
    scores = [
        math.fsum(rarity[stem] for stem in stems) / (0.7 + 0.3 * len(_stems(passage)) / _USUAL_STEMS)
        for passage, stems in zip(passages, found, strict=True)
    ]
    least, chosen = rival * max(scores, default=0.0), []
    for place in sorted(range(len(passages)), key=lambda place: -scores[place]):
        if scores[place] <= least:
            break
        if len(passages[place]) <= characters:
            characters -= len(passages[place])
            chosen.append(place)
    return list(dict.fromkeys(passages[place] for place in sorted(chosen)))


@lru_cache(maxsize=8_192)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("'s").removesuffix("s")[:_STEM] for word in content_words(text))


def _cut(line: str) -> Iterator[str]:
    passage = ""
    for sentence in sentences(line) if len(line) > _PASSAGE_CHARACTERS else [line.strip()]:
        if passage and len(passage) + len(sentence) > _PASSAGE_CHARACTERS:
            yield passage
            passage = ""
        passage = f"{passage} {sentence[:_PASSAGE_CHARACTERS]}".lstrip()
    yield passage
