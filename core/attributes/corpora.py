"""The labelled corpora behind the shipped attributes, read the same way for fitting, scoring and judging."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from core.attributes.target import canonical
from core.attributes.words import has_tex
from core.files.texts import Row, read_rows
from core.text.sentences import sentences


@dataclass(frozen=True)
class Corpus:
    folder: str
    labels: tuple[str, ...]
    """The labels to use. Rows with any other label, such as the middle of a scale, are left out."""
    each: int
    """How many examples of each label the linear layer is fitted on."""
    by_sentence: bool = False
    """Whether its texts are much longer than the sentences that steering scores."""
    unkind: tuple[str, ...] = ()
    technical: bool = False
    """Whether everyday English should count for none of its labels."""
    pairs: tuple[str, ...] = ()
    """For an attribute of style, the labels of the two sides of assets/attributes/NAME-pairs.txt."""


CORPORA = {
    "field": Corpus(
        "arxiv", ("cond-mat", "cs", "math", "nlin", "physics", "q-bio", "quant-ph", "stat"), 450, True, technical=True
    ),
    "emotion": Corpus(
        "goemotions",
        ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"),
        700,
        unkind=("anger", "disgust", "fear"),
    ),
    "formality": Corpus("formality", ("formal", "informal"), 1200, pairs=("formal", "informal")),
    "politeness": Corpus(
        "politeness", ("impolite", "polite"), 1000, unkind=("impolite",), pairs=("polite", "impolite")
    ),
}


def read_split(data: Path, corpus: Corpus, split: str) -> list[Row]:
    rows = [Row(row.text, canonical(row.label or "")) for row in read_rows(data / corpus.folder / f"{split}.jsonl.gz")]
    return [row for row in rows if row.label in corpus.labels]


def one_sentence_each(rows: Sequence[Row]) -> list[Row]:
    """Picks one sentence without TeX from the first three of each text, since those usually state its subject."""
    random = Random(0)
    choices = [(row, [each for each in sentences(row.text)[:3] if not has_tex(each)]) for row in rows]
    return [Row(random.choice(plain), row.label) for row, plain in choices if plain]


def evenly(rows: Sequence[Row], each: int, seed: int = 0) -> list[Row]:
    """Up to `each` random rows of every label, shuffled."""
    groups: dict[str | None, list[Row]] = defaultdict(list)
    random = Random(seed)
    for row in random.sample(rows, len(rows)):
        groups[row.label].append(row)
    chosen = [row for group in groups.values() for row in group[:each]]
    return random.sample(chosen, len(chosen))
