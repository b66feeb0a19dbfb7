"""A sample of general English. It supplies the contrast for attributes made from one voice or a few keywords."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import as_file, files

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from core.networks.t5.checkpoint import T5_BASE, Checkpoint

FILE_NAME = "background.safetensors"
_UNRELATED = 0.2  # the cosine of two words that have nothing to do with each other


@dataclass(frozen=True, eq=False)
class Background:
    features: np.ndarray  # [N, D]: sentences of many kinds
    words: list[str]
    """Ordinary words: no name, profanity or function word."""
    counts: np.ndarray  # [W]
    names: frozenset[str]
    """Words that are usually proper names, in lower case."""

    def to_bytes(self) -> bytes:
        lists = json.dumps({"words": self.words, "names": sorted(self.names)}, separators=(",", ":"))
        return save({"features": self.features.astype(np.float16), "counts": self.counts}, {"inkfill": lists})

    @cached_property
    def meanings(self) -> "Meanings":
        checkpoint, known = Checkpoint(T5_BASE), set(self.words)
        ids = {p[1:]: i for i, p in enumerate(checkpoint.vocabulary.pieces) if p[:1] == " " and p[1:] in known}
        return Meanings(list(ids), checkpoint.weight("shared.weight")[list(ids.values())])


class Meanings:
    """The encoder's embeddings of the words that are one token long. They tell which words are related."""

    def __init__(self, words: list[str], vectors: np.ndarray) -> None:
        self.words = words
        self.index = {word: place for place, word in enumerate(words)}
        vectors = vectors - vectors.mean(axis=0)
        self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def kinship(self, words: Sequence[str]) -> np.ndarray:
        """Returns how related each known word is to each given word, as [known words, given words].

        Values run from 0, for unrelated or unknown words, up to 0.8.
        """
        vectors = np.zeros((len(words), self._vectors.shape[1]), np.float32)
        for place, word in enumerate(words):
            if word in self.index:
                vectors[place] = self._vectors[self.index[word]]
        return np.maximum(self._vectors @ vectors.T - _UNRELATED, 0)


@cache
def shipped_background() -> Background:
    with as_file(files("assets") / "words" / FILE_NAME) as path, safe_open(path, "np") as file:
        lists = json.loads(file.metadata()["inkfill"])
        features = file.get_tensor("features").astype(np.float32)
        return Background(features, lists["words"], file.get_tensor("counts"), frozenset(lists["names"]))
