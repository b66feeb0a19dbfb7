"""An attribute's discriminator: a linear layer on the encoder's mean hidden state, and a prior over words.

Stored or exported, it is one safetensors file: the arrays below by name, and the other fields as JSON in the metadata
entry `inkfill`, with a `format` number. Earlier formats lack some of the fields that have defaults.
"""

import json
import re
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from safetensors import SafetensorError
from safetensors.numpy import load, save

from core.base import limits
from core.base.errors import InkfillError

FORMAT = 3
MOST_LABELS = 50
NAME_CHARACTERS = 30
LABEL_CHARACTERS = 40
SHOWN_CHARACTERS = 100
LABEL = re.compile(rf"[^\s:=|,\[\]_\x00-\x1f\x7f-\x9f]{{1,{LABEL_CHARACTERS}}}")
"""A label cannot contain the characters that separate the parts of `[phrase | name:label=weight, ...]`."""
_CORPUS_SHRINKAGE = 8.0
_READING_WEIGHT = 0.25

Kind = Literal["corpus", "examples", "voice", "keywords", "topics", "tone"]

_SHIPPED_SPELLINGS = {
    "sentiment": {"very-negative": "very negative", "very-positive": "very positive"},
    "field": {
        "cond-mat": "condensed matter",
        "cs": "computer science",
        "math": "mathematics",
        "nlin": "nonlinear science",
        "q-bio": "quantitative biology",
        "quant-ph": "quantum physics",
        "stat": "statistics",
    },
}


@dataclass(frozen=True, eq=False)
class Discriminator:
    """A classifier for one attribute.

    In the shapes, C counts labels, W words and N examples; D is the encoder's width.
    """

    name: str
    labels: list[str]
    encoder: str
    met_by: dict[str, list[str]]
    """Maps a label to the labels that satisfy a request for it.

    A label that is not listed is satisfied only by itself.
    """
    unkind: list[str]
    """Labels that are never pushed where a blank describes a protected group."""
    weight: np.ndarray  # [C, D]
    bias: np.ndarray  # [C]
    words: list[str]
    counts: np.ndarray  # [W, C]: how many examples of each label contain the word
    readings: np.ndarray  # [W, C]: the logits of the word read on its own, which also cover words found in no example
    replay: np.ndarray  # [N, D]: features that stand in for the corpus in retraining
    replay_labels: np.ndarray  # [N, C]: true for each label that the example may have
    held_out: np.ndarray  # [N, D]
    held_out_labels: np.ndarray  # [N, C]
    kind: Kind = "corpus"
    """What it was made from."""
    shrinkage: float = _CORPUS_SHRINKAGE
    """A pseudo-count added to each word at the base rate, so that rare words get scores near zero."""
    cues: dict[str, str] = field(default_factory=dict)
    """Maps a label to a sentence that is put before the model's input when steering towards that label."""
    confusion: list[list[int]] = field(default_factory=list)
    """A confusion matrix from cross-validation, for when `held_out` alone is too small. Rows are true labels."""
    notes: list[str] = field(default_factory=list)
    examples: list[tuple[str, str]] = field(default_factory=list)
    """A user's own texts and labels, kept so that the attribute can be fitted for another encoder."""
    base: str = ""
    """After retraining: the SHA-256 of the version that was made from examples."""
    lessons: list[str] = field(default_factory=list)
    """After retraining: a digest of each sentence and label learnt."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Maps a label to the way its maker typed it."""
    tone: str = ""
    """For the kind `tone`: the words that describe it."""
    taste: list[float] = field(default_factory=list)
    """After retraining: the writer's taste, as a weight for each of `taste_features` and then a bias."""
    choices: list[str] = field(default_factory=list)
    """After retraining: a digest of each comparison that the taste was learnt from."""

    @property
    def shown(self) -> dict[str, str]:
        """Maps every label to the name that people see."""
        known = _SHIPPED_SPELLINGS.get(self.name, {}) | self.spellings
        return {label: known.get(label, label) for label in self.labels}

    def logits(self, features: np.ndarray) -> np.ndarray:
        # Use einsum, because a BLAS product rounds differently for different numbers of rows.
        return np.einsum("nd,cd->nc", features, self.weight) + self.bias

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        logits = self.logits(features)
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))

    def meets(self, label: str) -> np.ndarray:
        return np.isin(self.labels, self.met_by.get(label, [label]))

    def log_odds(self, logits: np.ndarray, label: str) -> np.ndarray:
        meets = self.meets(label)
        return np.logaddexp.reduce(logits[:, meets], axis=1) - np.logaddexp.reduce(logits[:, ~meets], axis=1)

    def counted_scores(self, label: str) -> np.ndarray:
        """[W]: the naive-Bayes log-odds of the label, given each word."""
        meets, counts = self.meets(label), self.counts.astype(np.float64)
        inside, outside = counts[:, meets].sum(axis=1), counts[:, ~meets].sum(axis=1)
        share = (inside.sum() + 1) / (counts.sum() + 2)
        return np.log((inside / share + self.shrinkage) / (outside / (1 - share) + self.shrinkage))

    def word_scores(self, label: str) -> np.ndarray:
        """Returns [W]: how strongly each word indicates the label, in log-odds.

        The score blends two sources. Naive Bayes knows only the corpus's words, and mistakes subjects such as "manager"
        for sentiment. The encoder's reading of the word on its own covers the rest of the language.

        No word scores above zero for the middle label of an ordered attribute. That label only means the absence of
        either side, so the words common in its examples are just the corpus's subjects.
        """
        read = self.log_odds(self.readings.astype(np.float64), label)
        scores = self.counted_scores(label) / 2 + _READING_WEIGHT * (read - np.median(read))
        middle = self.met_by and not any(label in side for side in self.met_by.values())
        return np.minimum(scores, 0) if middle else scores

    def keeping(self, kept: np.ndarray) -> "Discriminator":
        """Returns a copy whose prior has only the words at which `kept` [W] is true."""
        words = [word for word, keep in zip(self.words, kept, strict=True) if keep]
        return replace(self, words=words, counts=self.counts[kept], readings=self.readings[kept])

    def to_bytes(self) -> bytes:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
        rest = {name: value for name, value in values.items() if name not in arrays}
        return save(arrays, {"inkfill": json.dumps({"format": FORMAT, **rest}, separators=(",", ":"))})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Discriminator":
        """Reads an attribute file. It may come from anyone, so everything that steering relies on is checked."""
        try:
            arrays: dict[str, Any] = load(data)
            described = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["inkfill"]
            rest = json.loads(described)
            if rest["format"] > FORMAT:
                raise InkfillError("This attribute was made by a newer Inkfill. Upgrade to use it.")
            discriminator = cls(**_Described.model_validate(rest).model_dump(exclude={"format"}), **arrays)
            if discriminator._is_whole():
                return discriminator
        except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
            pass
        raise InkfillError("This is not an Inkfill attribute file, or it is damaged. Export it again.")

    def _is_whole(self) -> bool:
        labels, (count, width), size = set(self.labels), self.weight.shape, len(self.words)
        numbers = [(self.weight, (count, width)), (self.bias, (count,))]
        numbers += [(self.counts, (size, count)), (self.readings, (size, count))]
        for features, allowed in ((self.replay, self.replay_labels), (self.held_out, self.held_out_labels)):
            if allowed.dtype != bool or allowed.shape[1:] != (count,) or not allowed.any(axis=1).all():
                return False
            numbers.append((features, (max(len(allowed), 1), width)))
        return bool(
            len(labels) == len(self.labels) == count
            and all(LABEL.fullmatch(label) and label == label.lower() for label in labels)
            and all(array.shape == shape and array.dtype.kind == "f" for array, shape in numbers)
            and all((np.abs(array.astype(np.float32)) < 1e7).all() for array, _ in numbers)
            and (self.counts >= 0).all()
            and all(set() < set(side) < labels for side in self.met_by.values())
            and (not self.confusion or np.shape(self.confusion) == (count, count))
            and len(self.taste) in (0, width + 3)
            and len(set(self.words)) == size
        )


_Short = Annotated[str, StringConstraints(min_length=1, max_length=100)]


class _Described(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    name: _Short
    labels: list[_Short] = Field(min_length=2, max_length=MOST_LABELS)
    encoder: _Short
    met_by: dict[_Short, list[_Short]]
    unkind: list[_Short]
    words: list[_Short] = Field(min_length=1, max_length=200_000)
    kind: Kind = "corpus"
    shrinkage: float = Field(default=_CORPUS_SHRINKAGE, ge=0.01, le=1e6)
    cues: dict[_Short, _Short] = {}
    confusion: list[list[Annotated[int, Field(ge=0, lt=2**31)]]] = []
    notes: list[Annotated[str, StringConstraints(max_length=1_000)]] = Field(default=[], max_length=20)
    examples: list[tuple[str, str]] = []
    base: str = ""
    lessons: list[_Short] = []
    spellings: dict[_Short, Annotated[str, StringConstraints(min_length=1, max_length=SHOWN_CHARACTERS)]] = {}
    tone: Annotated[str, StringConstraints(max_length=limits.TERM_CHARACTERS)] = ""
    taste: list[Annotated[float, Field(gt=-1e7, lt=1e7)]] = []
    choices: list[_Short] = []
