"""A writer's taste: a linear score of a fill, learnt from which suggestions were taken and which were not.

It is kept with an attribute's discriminator, so it has the same versions. It never changes what the discriminator says
of a text. It only reorders fills that are steered by that attribute.
"""

import math
from collections.abc import Sequence

import numpy as np

from core.attributes.reader import Reader
from core.attributes.target import Target
from core.text.sentences import words

# Both were tuned with simulated writers on validation text.
_WEIGHT = 2.5
_ON_TARGET = 0.6  # The relevance from which taste counts in full.


def taste_features(fills: Sequence[str], encoded: np.ndarray) -> np.ndarray:
    """Returns [N, D + 2]: each fill as the encoder reads it alone, then how long it is and how long its words are.

    The encoder's mean hides both lengths, and writers care about them.
    """
    split = [words(fill) or [""] for fill in fills]
    lengths = [[math.log(len(each)), math.log1p(sum(map(len, each)) / len(each))] for each in split]
    return np.column_stack([encoded, lengths])


def liking(target: Target, fills: Sequence[str], relevance: np.ndarray, reader: Reader) -> np.ndarray:
    """Returns [N]: how well each fill suits the taste, in multiples of what having the attribute is worth.

    Taste counts in full for fills that have the attribute, and fades to nothing for those that miss it.
    """
    tastes = [aim.discriminator.taste for aim in target.aims if aim.discriminator.taste]
    if not tastes:
        return np.zeros(len(fills))
    taste = np.mean(tastes, axis=0)
    scores = taste_features(fills, reader.texts(fills)) @ taste[:-1] + taste[-1]
    return _WEIGHT * np.clip(relevance / _ON_TARGET, 0, 1) * np.exp(-np.logaddexp(0, -scores))
