"""Fits the shipped attributes other than `sentiment`, and the background. assets/attributes/README.md is their card."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from random import Random

import numpy as np
from scipy.optimize import linear_sum_assignment

from core.attributes import fit
from core.attributes.corpora import CORPORA, evenly, one_sentence_each, read_split
from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled
from core.attributes.words import cases, count_words, has_tex, may_tell, names_in
from core.files.texts import Row, read_rows
from core.networks.t5.checkpoint import T5_BASE
from core.text.english import FUNCTION_WORDS
from core.text.guard import is_profane
from core.text.sentences import sentences
from core.workshop.background import Background
from core.workshop.create import Read
from core.workshop.topics import MINED_TEXTS, discover

_HELD_OUT = 600
_KEPT = 400
_LEXICON = 12_000  # How many of the commonest words every prior gives a score to.
_LEAST_SIGHTINGS = 8
_PAIR_WEIGHT = 4
_EVERYDAY_WEIGHT = 2
_PAIR_SIGHTINGS = 16
_CASED = {
    "fiction_pd": 400,
    "rocstories": 200,
    "textbooks": 150,
    "formality": 150,
    "goemotions": 80,
    "sst5": 80,
    "arxiv": 80,
    "politeness": 60,
}
"""Corpora that keep their capitals, and how many sentences each gives to the background."""


TOPICS = {
    "cars": "car driving road",
    "celebrations": "birthday gift party",
    "food": "eat food dinner",
    "health": "doctor sick hospital",
    "home": "house room door",
    "music": "band music song",
    "outdoors": "beach trip lake",
    "pets": "dog cat pet",
    "relationships": "friends date married",
    "school": "teacher class exam",
    "shopping": "store buy shopping",
    "sports": "game team ball",
    "work": "job work boss",
}
"""Model-written names for the mined topics. Each name goes to the topic whose top words best match those listed."""

FIELDS = {
    "cond-mat": "condensed matter physics",
    "cs": "computer science",
    "math": "pure mathematics",
    "nlin": "nonlinear dynamics",
    "physics": "applied physics",
    "q-bio": "quantitative biology",
    "quant-ph": "quantum physics",
    "stat": "statistics",
}
# The cue names only the field, because the model would copy any terms that it listed.
_CUE = "Abstract of a research paper in {}."


def fit_background(data: Path, read: Read) -> Background:
    """Builds the sample of general English.

    A word is a name if it usually has a capital in mid-sentence. Word counts give each corpus the weight that it has in
    the sample.
    """
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    counts: dict[str, float] = {}
    random, chosen = Random(0), []
    for folder, size in _CASED.items():
        texts = [row.text for row in read_rows(data / folder / "train.jsonl.gz")]
        own_lower, own_capital = cases(texts)
        lower, capital, total = lower + own_lower, capital + own_capital, own_lower.total()
        for word, count in own_lower.items():
            counts[word] = counts.get(word, 0.0) + 1000 * size * count / total
        found = (random.choice(sentences(text)) for text in random.sample(texts, 2 * size))
        chosen += [each for each in found if 3 <= len(each.split()) <= 45 and not has_tex(each)][:size]
    names = {word for word, count in capital.items() if count >= 3 and count > lower[word] and may_tell(word)}
    words = sorted(
        word
        for word, count in lower.items()
        if count >= max(2, capital[word]) and word.isascii() and may_tell(word) and not is_profane(word)
    )
    features = read(random.sample(chosen, len(chosen)))
    return Background(features, words, np.array([counts[word] for word in words], np.float32), frozenset(names))


def fit_corpus(name: str, data: Path, read: Read, background: Background) -> Discriminator:
    corpus = CORPORA[name]
    labels, whole = list(corpus.labels), read_split(data, corpus, "train")
    training, held_out = examples_of(name, data, "train", corpus.each), examples_of(name, data, "valid")
    if corpus.pairs:
        # A corpus confuses style with subject (its formal text is news), so add pairs that say one thing in both
        # styles.
        lines = files("assets").joinpath("attributes", f"{name}-pairs.txt").read_text("utf-8").splitlines()
        pairs = [Row(*side) for line in lines for side in zip(line.split(" | "), corpus.pairs, strict=True)]
        training = evenly(training + _PAIR_WEIGHT * pairs, len(training))
        whole = [Row(each, row.label) for row in whole + _PAIR_SIGHTINGS * pairs for each in sentences(row.text)]
    made = _fit(name, labels, training, held_out, whole, read, background, bool(corpus.pairs), corpus.technical)
    cues = {label: _CUE.format(FIELDS[label]) for label in labels if corpus.technical}
    return replace(made, unkind=list(corpus.unkind), cues=cues)


def examples_of(name: str, data: Path, split: str, each: int = 0) -> list[Row]:
    corpus = CORPORA[name]
    rows = read_split(data, corpus, split)
    return evenly(one_sentence_each(rows) if corpus.by_sentence else rows, each or _HELD_OUT // len(corpus.labels))


def story_topics(data: Path, embed: Read, background: Background) -> tuple[list[Row], dict[str, list[Row]]]:
    """The mined stories that are to be learnt from, and key sentences in three splits."""
    stories = [row.text for row in read_rows(data / "rocstories" / "train.jsonl.gz")[:MINED_TEXTS]]
    discovery = discover(stories, embed, background.names, len(TOPICS))
    shared = [
        [len(set(topic.words) & set(anchors.split())) for anchors in TOPICS.values()] for topic in discovery.topics
    ]
    labels = [list(TOPICS)[place] for place in linear_sum_assignment(shared, maximize=True)[1]]
    keys, whole = (
        [Row(text, labels[topic]) for text, topic in zip(texts, discovery.assigned, strict=True)]
        for texts in (discovery.key_sentences, discovery.texts)
    )
    splits = {"test": evenly(keys[:600], 600), "valid": evenly(keys[600:1100], 500), "train": evenly(keys[1100:], 300)}
    return whole[1100:], splits


def fit_topic(data: Path, read: Read, embed: Read, background: Background) -> tuple[Discriminator, list[Row]]:
    """Returns the `topic` discriminator and its test sentences, which exist only once the topics are mined."""
    whole, splits = story_topics(data, embed, background)
    return _fit("topic", sorted(TOPICS), splits["train"], splits["valid"], whole, read, background), splits["test"]


def _fit(
    name: str,
    labels: list[str],
    training: Sequence[Row],
    held_out: Sequence[Row],
    counted: Sequence[Row],
    read: Read,
    background: Background,
    manner: bool = False,
    technical: bool = False,
) -> Discriminator:
    examples, others = Labelled.of(training, labels), Labelled.of(held_out, labels)
    features, held_out_features = read(examples.texts), read(others.texts)
    everyday = np.tile(background.features, (_EVERYDAY_WEIGHT * technical, 1))
    any_label = np.ones((len(everyday), len(labels)), bool)
    weight, bias = fit.fit_head(
        np.concatenate([features, everyday]),
        np.concatenate([examples.allowed, any_label]),
        held_out_features,
        others.allowed,
    )
    texts = [row.text for row in counted]
    lexicon = [background.words[index] for index in np.argsort(-background.counts, kind="stable")[:_LEXICON]]
    words, counts = count_words(
        Labelled.of(counted, labels), lexicon, _LEAST_SIGHTINGS, background.names | names_in(texts), manner
    )
    known = {*background.words, *FUNCTION_WORDS}
    kept = np.array([word in known for word in words])
    words, counts = [word for word in words if word in known], counts[kept]
    readings = read(words) @ weight.T + bias
    # The encoder says little about a function word on its own, so its reading is made from its counts instead.
    grammar = np.array([word in FUNCTION_WORDS for word in words])
    shares = counts[grammar] / counts.sum(axis=0) * counts.sum()
    readings[grammar] = np.median(readings, axis=0) + 2 * np.log(shares + _LEAST_SIGHTINGS)
    if technical:
        counts, readings = _against_everyday(words, counts, background)
    return Discriminator(
        name=name,
        labels=labels,
        encoder=T5_BASE,
        met_by={},
        unkind=[],
        weight=weight,
        bias=bias,
        words=words,
        counts=counts.astype(np.float16),
        readings=readings.astype(np.float16),
        replay=features[:_KEPT].astype(np.float16),
        replay_labels=examples.allowed[:_KEPT],
        held_out=held_out_features[:_KEPT].astype(np.float16),
        held_out_labels=others.allowed[:_KEPT],
    )


def _against_everyday(
    words: Sequence[str], counts: np.ndarray, background: Background
) -> tuple[np.ndarray, np.ndarray]:
    """Returns counts with everyday English added to every label, and readings that favour words rare in everyday use.

    Otherwise an ordinary word such as "book" would indicate whichever field uses it most.
    """
    usual = dict(zip(background.words, background.counts / background.counts.sum(), strict=True))
    expected = np.array([usual.get(word, 0.0) for word in words])[:, None] * counts.sum(axis=0)
    rarity = np.maximum(np.log((counts + _LEAST_SIGHTINGS) / (expected + _LEAST_SIGHTINGS)), 0)
    return counts + _EVERYDAY_WEIGHT * expected, rarity * counts / (counts.max(axis=1, keepdims=True) + 1e-9)
