"""Mines topics from unlabelled texts, in the manner of CombinedTM: by meaning and by wording together.

A text is its sentence embedding joined to its bag of words (TF-IDF, reduced by SVD). Topics are k-means clusters.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from core.attributes.corpora import evenly
from core.attributes.words import cases, may_tell
from core.base.errors import InkfillError
from core.files.texts import Row
from core.text.guard import is_profane
from core.text.sentences import sentences, words

LEAST_TEXTS = 30
MINED_TEXTS = 5_000
MOST_TOPICS = 30
TOP_WORDS = 10
_TRIED_TOPICS = 20
_TEXTS_A_TOPIC = 10
# With fewer texts in a topic, its top words come from one or two texts and look coherent by accident.
_TEXTS_A_TRIED_TOPIC = 30
_WORDING = 0.6  # the length of the bag-of-words part, where the embedding's is 1
_PERSISTENCE = 0.9
_SHOWN_TEXTS = 3
_PERSONS = ("i me my", "we us our", "he him his", "she her", "they them their")


@dataclass(frozen=True)
class Topic:
    name: str
    """A suggested name, made from the topic's top words."""
    words: list[str]
    size: int
    samples: list[str]


@dataclass(frozen=True)
class TopicTrial:
    topics: int
    coherence: float
    """NPMI, from -1 to 1."""
    diversity: float
    """Inverted rank-biased overlap, from 0 to 1."""


@dataclass(frozen=True)
class Discovery:
    topics: list[Topic]
    """The topics that were found, largest first."""
    trials: list[TopicTrial]
    """The numbers of topics tried. The one with the highest product of diversity and (1 + coherence) was chosen."""
    texts: list[str]
    assigned: list[int]
    """Each text's topic."""
    key_sentences: list[str]
    """Of each text, the sentence that says most about its topic."""

    def rows(self, labels: Sequence[str | None], each: int) -> tuple[list[Row], list[Row]]:
        """Returns key sentences to fit on, since steering scores sentences, and the whole texts to count words in."""
        keys, whole = (
            [Row(text, labels[topic]) for text, topic in zip(texts, self.assigned, strict=True) if labels[topic]]
            for texts in (self.key_sentences, self.texts)
        )
        return evenly(list(dict.fromkeys(keys)), each), whole


def discover(
    texts: Sequence[str],
    embed: Callable[[Sequence[str]], np.ndarray],
    names: frozenset[str],
    count: int | None = None,
    check: Callable[[str], None] = lambda status: None,
) -> Discovery:
    """Finds topics in `texts`, which must be distinct. `check` is called with each status, and may raise to stop."""
    if len(texts) < LEAST_TEXTS:
        raise InkfillError(f"There are too few texts to find topics in: {len(texts)}. Give at least {LEAST_TEXTS}.")
    most = min(MOST_TOPICS, len(texts) // _TEXTS_A_TOPIC)
    if count is not None and not 2 <= count <= most:
        raise InkfillError(f"With {len(texts):,} texts, the number of topics must be from 2 to {most}.")
    vocabulary, bags = _bags(texts, names)
    wording = TruncatedSVD(min(100, min(bags.shape) - 1), random_state=0).fit_transform(
        TfidfTransformer().fit_transform(bags)
    )
    points = np.hstack([normalize(_impersonal(embed(texts), texts)), _WORDING * normalize(wording)]).astype(np.float32)
    trials, clusterings = [], []
    for number in [count] if count else range(2, min(max(3, len(texts) // _TEXTS_A_TRIED_TOPIC), _TRIED_TOPICS) + 1):
        check(f"Trying {number} topics.")
        assigned = KMeans(number, n_init=10 if count else 3, random_state=0).fit_predict(points)
        sizes = np.bincount(assigned)
        assigned = np.argsort(np.argsort(-sizes, kind="stable"))[assigned]
        weights = np.stack([_weights(bags, assigned == topic) for topic in range(np.count_nonzero(sizes))])
        tops = np.argsort(-weights, axis=1)[:, :TOP_WORDS]
        trials.append(
            TopicTrial(number, float(np.mean([npmi(bags[:, top].toarray()) for top in tops])), inverted_rbo(tops))
        )
        clusterings.append((assigned, weights, tops))
    assigned, weights, tops = clusterings[int(np.argmax([(1 + t.coherence) * t.diversity for t in trials]))]
    topics: list[Topic] = []
    for topic, top in enumerate(tops):
        members = np.flatnonzero(assigned == topic)
        central = members[np.argsort(-points[members] @ points[members].mean(axis=0))[:_SHOWN_TEXTS]]
        said = [vocabulary[index] for index in top]
        name = "-".join(said[:2])[:36]
        name += f"-{topic + 1}" * any(name == each.name for each in topics)
        topics.append(Topic(name, said, len(members), [texts[index][:400] for index in central]))
    lookups = [dict(zip(vocabulary, row.tolist(), strict=True)) for row in weights]
    keys = [_key_sentence(text, lookups[topic]) for text, topic in zip(texts, assigned, strict=True)]
    return Discovery(topics, trials, list(texts), assigned.tolist(), keys)


def npmi(held: np.ndarray) -> float:
    """Returns the mean NPMI over pairs of words. `held` [texts, words] is 1 where a text contains a word."""
    held = held.astype(np.float64)
    joint, alone = held.T @ held / len(held), held.mean(axis=0)
    pairs = [(joint[a, b], alone[a] * alone[b]) for a, b in combinations(range(held.shape[1]), 2)]
    return float(
        np.mean([np.log(both / apart) / -np.log(both) if 0 < both < 1 else 2 * both - 1 for both, apart in pairs])
    )


def inverted_rbo(rankings: Iterable[Sequence[int]], persistence: float = _PERSISTENCE) -> float:
    """1 minus the mean extrapolated rank-biased overlap (Webber, Moffat and Zobel, 2010) of each pair of rankings."""
    overlaps = []
    for first, second in combinations(rankings, 2):
        depths = np.arange(1, len(first) + 1)
        agreement = np.array([len(set(first[:depth]) & set(second[:depth])) for depth in depths.tolist()]) / depths
        weighted = (1 - persistence) * agreement @ persistence ** (depths - 1)
        overlaps.append(weighted + agreement[-1] * persistence ** len(first))
    return 1 - float(np.mean(overlaps))


def _bags(texts: Sequence[str], names: frozenset[str]) -> tuple[list[str], csr_matrix]:
    lower, capital = cases(texts)
    usable = {word for word, count in lower.items() if count >= max(2, capital[word]) and may_tell(word)}
    usable = {word for word in usable - ENGLISH_STOP_WORDS - names if not is_profane(word)}
    if len(usable) < 2 * TOP_WORDS:
        raise InkfillError("The texts share too few English words to find topics in. Give more, or longer ones.")
    counter = CountVectorizer(analyzer=words, vocabulary=sorted(usable), binary=True)
    return sorted(usable), counter.transform(texts)


def _impersonal(embeddings: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """Removes from the embeddings the part that the texts' pronouns predict.

    Otherwise "stories about her" and "stories about me" would come out as topics.
    """
    said = [set(words(text)) for text in texts]
    persons = np.array([[1, *(not each.isdisjoint(person.split()) for person in _PERSONS)] for each in said], float)
    return embeddings - persons @ np.linalg.lstsq(persons, embeddings)[0]


def _weights(bags: csr_matrix, members: np.ndarray) -> np.ndarray:
    """[words]: each word's share of the divergence of the topic's texts from all of them."""
    inside, overall = np.ravel(bags[members].mean(axis=0)), np.ravel(bags.mean(axis=0))
    return inside * np.log((inside + 1e-9) / (overall + 1e-9))


def _key_sentence(text: str, weights: dict[str, float]) -> str:
    return max(sentences(text), key=lambda sentence: sum(weights.get(word, 0.0) for word in set(words(sentence))))
