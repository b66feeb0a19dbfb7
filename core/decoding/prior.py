"""Turns a target's word scores into a push on tokens, for any tokenizer.

Many telling words are several tokens long ("d", "read", "ful"). So each prefix of a word's tokens is valued by the
words it can still become, and a token is pushed by how much it raises that value.
"""

import re
from functools import lru_cache

import numpy as np

from core.attributes.lexicon import CAP, lexicon_for
from core.attributes.target import Target
from core.decoding.proposer import Effort
from core.decoding.sampler import Beam
from core.infillers.protocol import Tokens
from core.text.english import is_negated

_OPTIMISM = 2.0
_SENTENCE_START = re.compile(r"""(?:^|[.!?\n]["'”’]?|(?<!\S)["“])\s*$""")


class _Prefixes:
    """The words' token sequences as a tree. Prefix 0 is the empty one."""

    def __init__(self, words: tuple[str, ...], vocabulary: Tokens) -> None:
        self.ids: dict[tuple[int, ...], int] = {(): 0}
        self.children: dict[int, dict[int, int]] = {}
        pairs = []
        for index, word in enumerate(words):
            tokens, parent = tuple(vocabulary.encode(word)), 0
            for length, token in enumerate(tokens, 1):
                prefix = self.ids.setdefault(tokens[:length], len(self.ids))
                self.children.setdefault(parent, {})[token] = prefix
                pairs.append((prefix, index))
                parent = prefix
        self.prefix, self.word = np.array(pairs).T


_prefixes = lru_cache(maxsize=8)(_Prefixes)


class _ValuedPrefixes:
    """The value of each prefix: an optimistic mean of the scores of the words that it can still become."""

    def __init__(self, words: tuple[str, ...], seen: np.ndarray, scores: np.ndarray, vocabulary: Tokens) -> None:
        self.tree = tree = _prefixes(words, vocabulary)
        hopes = np.bincount(tree.prefix, (seen * np.exp(_OPTIMISM * scores))[tree.word])
        self.values = np.log((hopes + 1) / (np.bincount(tree.prefix, seen[tree.word]) + 1)) / _OPTIMISM
        self.opening = np.zeros(len(vocabulary.pieces))
        self.opening[list(tree.children[0])] = self.values[list(tree.children[0].values())]


class Prior:
    def __init__(self, target: Target, vocabulary: Tokens) -> None:
        self._lexicon, self._vocabulary = lexicon_for(target), vocabulary
        self._trees: dict[bool, _ValuedPrefixes] = {}

    def _tree(self, before: str) -> _ValuedPrefixes:
        """The words as they are spelt after `before`: with a capital where a sentence begins."""
        capital = _SENTENCE_START.search(before) is not None
        if capital not in self._trees:
            lexicon = self._lexicon
            words = tuple(word.capitalize() for word in lexicon.words) if capital else lexicon.words
            self._trees[capital] = _ValuedPrefixes(words, lexicon.counts, lexicon.values, self._vocabulary)
        return self._trees[capital]

    def push(self, before: str, text: str, word: tuple[int, ...], tokens: np.ndarray) -> np.ndarray:
        """The push on each token that may follow `text`, whose last word has the tokens `word` so far.

        Once a fill has made its point, words for the target are pushed less, so that they do not pile up.
        """
        written, earlier = before[-60:] + text, before[-60:] + text.rpartition(" ")[0]
        push = self._tree(written).opening[tokens] * (-0.5 if is_negated(written) else 1.0)
        made = sum(self._lexicon.scores(before, text))
        push = np.where(push > 0, push * np.clip(1 - made / CAP, 0.25, 1), push)
        valued = self._tree(earlier)
        prefix = valued.tree.ids.get(word, 0)
        if prefix and (children := valued.tree.children.get(prefix)):
            gains = np.zeros(len(valued.opening))
            gains[list(children)] = valued.values[list(children.values())] - valued.values[prefix]
            push += gains[tokens] * (-0.5 if is_negated(earlier) else 1.0)
        return push


prior_for = lru_cache(maxsize=8)(Prior)


def push_tokens(
    target: Target,
    effort: Effort,
    vocabulary: Tokens,
    before: str,
    beam: Beam,
    tokens: np.ndarray,
    log_probabilities: np.ndarray,
) -> np.ndarray:
    """The nats to add to each token that may follow a beam. A word that the model finds out of place gets no help."""
    push = prior_for(target, vocabulary).push(before, beam.text, beam.word, tokens) * effort.push * target.strength
    room = effort.tolerance - (log_probabilities.max() - log_probabilities)
    return np.minimum(push, np.maximum(2 * room, 0))
