"""Fits the shipped `sentiment` discriminator: five labels from SST-5, and everyday wording from Yelp's two."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled, fit_head
from core.attributes.target import canonical
from core.attributes.words import count_words
from core.base.errors import InkfillError
from core.files.texts import read_rows
from core.networks.t5.checkpoint import T5_BASE
from core.text.english import NEGATIONS
from core.text.guard import is_profane
from core.text.sentences import sentences, words
from core.workshop.background import shipped_background

LABELS = ["very-negative", "negative", "neutral", "positive", "very-positive"]
SIDES = {"negative": ["very-negative", "negative"], "positive": ["positive", "very-positive"]}
_TELLING = 1.1
_STORY_SENTENCES = 1000  # How many are scored for each label. The clearer half of them is kept.
_REPLAY = 600

Read = Callable[[Sequence[str]], np.ndarray]


def fit_sentiment(sst5: Path, yelp: Path, stories: Path, read: Read, pieces: Sequence[str]) -> Discriminator:
    """Each folder holds train.jsonl.gz and valid.jsonl.gz. The tokenizer's whole words join the prior's lexicon.

    In reviews, plain narration is mostly complaint, so a fit on reviews alone calls "We went home" negative. That
    first fit is used to label clear cases among story sentences, neutral ones included, and the final fit adds those
    at double weight.
    """
    films, places = _load(sst5, "train", {}), _load(yelp, "train", SIDES)
    lexicon = [piece[1:] for piece in pieces if re.fullmatch(" [a-z]+", piece)]
    vocabulary, counts = count_words(films + places, [word for word in lexicon if not is_profane(word)])
    training = films.sample(6000) + places.sample(4000)
    held_out = _load(sst5, "valid", {}).sample(600) + _load(yelp, "valid", SIDES).sample(600)
    first = _fit(training, held_out, vocabulary, counts, read)
    narration = _label_stories(stories / "train.jsonl.gz", first, read)
    return without_names(_fit(training + narration + narration, held_out, vocabulary, counts, read), lexicon)


def without_names(made: Discriminator, lexicon: Sequence[str]) -> Discriminator:
    """Removes proper names from the prior.

    Yelp's sentences are in lower case, so a word is kept only if other text, with capitals, shows that it is not a
    name.
    """
    background = shipped_background()
    ordinary = {*background.words, *lexicon} - background.names
    return made.keeping(np.array([word in ordinary for word in made.words]))


def _label_stories(path: Path, first: Discriminator, read: Read) -> Labelled:
    """Sentences on which the prior's words and the linear layer agree."""
    leans = dict(zip(first.words, (first.word_scores("positive") - first.word_scores("negative")) / 2, strict=True))
    groups: dict[str, list[str]] = {"negative": [], "neutral": [], "positive": []}
    for sentence in (sentence for row in read_rows(path)[:5000] for sentence in sentences(row.text)):
        said = words(sentence)
        telling = [leans[word] for word in said if abs(leans.get(word, 0)) > _TELLING]
        if NEGATIONS.isdisjoint(said):
            if not telling:
                groups["neutral"].append(sentence)
            elif min(telling) > 0 or max(telling) < 0:
                groups["positive" if telling[0] > 0 else "negative"].append(sentence)
    texts, allowed = [], []
    for label, group in groups.items():
        group = group[:_STORY_SENTENCES]
        logits = first.logits(read(group))
        order = np.argsort(first.log_odds(logits, "positive") - first.log_odds(logits, "negative"))
        half = len(order) // 2
        start = {"negative": 0, "neutral": half // 2, "positive": half}[label]
        texts += [group[index] for index in order[start : start + half]]
        allowed += [first.meets(label)] * half
    return Labelled(texts, np.array(allowed))


def _fit(
    training: Labelled, held_out: Labelled, vocabulary: list[str], counts: np.ndarray, read: Read
) -> Discriminator:
    features, held_out_features = read(training.texts), read(held_out.texts)
    weight, bias = fit_head(features, training.allowed, held_out_features, held_out.allowed)
    replay = np.random.default_rng(0).permutation(len(features))[:_REPLAY]
    return Discriminator(
        name="sentiment",
        labels=LABELS,
        encoder=T5_BASE,
        met_by=SIDES,
        unkind=SIDES["negative"],
        weight=weight,
        bias=bias,
        words=vocabulary,
        counts=counts,
        readings=(read(vocabulary) @ weight.T + bias).astype(np.float16),
        replay=features[replay].astype(np.float16),
        replay_labels=training.allowed[replay],
        held_out=held_out_features[::2].astype(np.float16),
        held_out_labels=held_out.allowed[::2],
    )


def score_sentiment(discriminator: Discriminator, sst5: Path, yelp: Path, read: Read) -> dict[str, float]:
    """Accuracy on 1,000 test sentences of each corpus. Polarity leaves out the neutral ones."""
    scores = {}
    for name, examples in (("sst5", _load(sst5, "test", {})), ("yelp", _load(yelp, "test", SIDES))):
        examples = examples.sample(1000)
        probabilities = discriminator.probabilities(read(examples.texts))
        if name == "sst5":
            best = probabilities.argmax(axis=1)
            scores["sst5, five labels"] = float(examples.allowed[np.arange(len(best)), best].mean())
        lean = discriminator.meets("positive").astype(int) - discriminator.meets("negative")
        truth = np.sign(examples.allowed @ lean)
        scores[f"{name}, polarity"] = float((np.sign(probabilities @ lean) == truth)[truth != 0].mean())
    return scores


def _load(folder: Path, split: str, meanings: dict[str, list[str]]) -> Labelled:
    path = folder / f"{split}.jsonl.gz"
    rows = read_rows(path)
    labels = [canonical(row.label or "") for row in rows]
    if unknown := set(labels) - set(LABELS):
        raise InkfillError(f"{path} has the label {min(unknown)!r}. Sentiment's labels are {', '.join(LABELS)}.")
    allowed = [[each in meanings.get(label, [label]) for each in LABELS] for label in labels]
    return Labelled([row.text for row in rows], np.array(allowed))
