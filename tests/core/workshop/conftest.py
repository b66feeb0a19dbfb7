from random import Random
from zlib import crc32

import numpy as np
import pytest

from core.attributes.library import Library
from core.files.texts import Row
from core.text.sentences import words
from core.workshop.workshop import Workshop

SUBJECTS = {
    "sea": "harbour sail tide anchor wave boat shore mast",
    "farm": "barn plough wheat cattle tractor harvest fence hay",
    "city": "subway traffic tower avenue taxi office crowd pavement",
}
PLAIN = "morning little walked looked people place thing time small came went long"


def hashed(texts, stop=None):
    """Stands in for an encoder: the mean of a random vector for each word."""
    vectors = [[np.random.default_rng(crc32(word.encode())).normal(size=768) for word in words(t)] for t in texts]
    return np.array([np.mean(each, axis=0) for each in vectors], np.float32) / 10


def written(vocabulary, count, seed=0):
    random = Random(seed)
    picks = ((*random.sample(vocabulary.split(), 2), *random.sample(PLAIN.split(), 3)) for _ in range(count))
    return ["The {} {} and the {} {} {}.".format(*pick) for pick in picks]


@pytest.fixture
def write():
    return written


@pytest.fixture
def rows():
    return [Row(text, label) for label, vocabulary in SUBJECTS.items() for text in written(vocabulary, 30)]


@pytest.fixture
def own_library(store):
    return Library(store)


@pytest.fixture
def workshop(store, own_library):
    return Workshop(store, own_library, hashed, hashed)
