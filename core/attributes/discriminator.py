"""An attribute's discriminator: a linear layer on the encoder's mean hidden state, and a prior over words.

Stored, it is one safetensors file: the arrays below by name, and the other fields as JSON in the metadata entry
`inkfill`, with a `format` number.
"""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from safetensors.numpy import load, save
from scipy.special import log_softmax, logsumexp

from core.errors import InkfillError

FORMAT = 1
_SHRINKAGE = 8.0  # imagined sightings of each word at the base rate, so that a rare word says little
_READING_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class Discriminator:
    """Shapes: C labels, D the encoder's width, W words, N examples."""

    name: str
    labels: list[str]
    encoder: str
    met_by: dict[str, list[str]]
    """For an ordered attribute, the labels that satisfy a request for each label. Otherwise only itself does."""
    unkind: list[str]
    """Labels that are never pushed where a blank describes a protected group."""
    weight: np.ndarray  # [C, D]
    bias: np.ndarray  # [C]
    words: list[str]
    counts: np.ndarray  # [W, C]: the examples of each label that hold the word
    readings: np.ndarray  # [W, C]: the linear layer's logits for the word alone
    replay: np.ndarray  # [N, D]: features that stand in for the corpus in retraining
    replay_labels: np.ndarray  # [N, C]: true for each label that the example may have
    held_out: np.ndarray  # [N, D]
    held_out_labels: np.ndarray  # [N, C]

    def logits(self, features: np.ndarray) -> np.ndarray:
        # einsum, since a BLAS product rounds differently for different numbers of rows.
        return np.einsum("nd,cd->nc", features, self.weight) + self.bias

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(self.logits(features), axis=1))

    def meets(self, label: str) -> np.ndarray:
        return np.isin(self.labels, self.met_by.get(label, [label]))

    def log_odds(self, logits: np.ndarray, label: str) -> np.ndarray:
        meets = self.meets(label)
        return logsumexp(logits[:, meets], axis=1) - logsumexp(logits[:, ~meets], axis=1)

    def word_scores(self, label: str) -> np.ndarray:
        """[W]: how far each word speaks for the label, in log-odds.

        Naive Bayes knows only the corpus's words, and blames topics ("manager"). The linear layer's reading of the
        word alone covers the rest of the language. The score is a blend of the two.
        """
        meets, counts = self.meets(label), self.counts.astype(np.float64)
        inside, outside = counts[:, meets].sum(axis=1), counts[:, ~meets].sum(axis=1)
        share = (inside.sum() + 1) / (counts.sum() + 2)
        counted = np.log((inside / share + _SHRINKAGE) / (outside / (1 - share) + _SHRINKAGE))
        read = self.log_odds(self.readings.astype(np.float64), label)
        return counted / 2 + _READING_WEIGHT * (read - np.median(read))

    def to_bytes(self) -> bytes:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: np.ascontiguousarray(value) for name, value in values.items() if isinstance(value, np.ndarray)}
        rest = {name: value for name, value in values.items() if name not in arrays}
        return save(arrays, {"inkfill": json.dumps({"format": FORMAT, **rest})})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Discriminator":
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        rest: dict[str, Any] = json.loads(header["__metadata__"]["inkfill"])
        if rest.pop("format") > FORMAT:
            raise InkfillError(f"The attribute {rest['name']} was made by a newer Inkfill. Upgrade to use it.")
        rest |= load(data)
        return cls(**rest)
