"""Makes a user's discriminator: from labelled examples, pages in one voice, a few keywords or a tone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from core.attributes import fit
from core.attributes.corpora import evenly
from core.attributes.discriminator import MOST_LABELS, Discriminator, Kind
from core.attributes.fit import Labelled
from core.attributes.labels import as_typed, label_of
from core.attributes.words import count_words, may_tell, names_in
from core.base import limits
from core.base.errors import InkfillError
from core.files.texts import Row
from core.networks.t5.checkpoint import T5_BASE
from core.text.draft import hide_markup
from core.text.guard import has_slur, is_profane
from core.text.markup import HIDDEN
from core.text.sentences import sentences, words
from core.workshop.background import Background

MOST_EXAMPLES = 100_000
FITTED_EXAMPLES = 3_000
"""The most examples that the linear layer is fitted on, since more add little. The word prior counts them all."""
LEAST_EXAMPLES = 3  # of each label
ENOUGH_EXAMPLES = 20
LEAST_SENTENCES = 10
VOICE_SENTENCES = 600
MOST_KEYWORDS = 100
EXAMPLE_CHARACTERS = 2_000
VOICE_LABELS = ["like", "unlike"]
KEYWORD_LABELS = ["about", "other"]
TONE_LABELS = ["in-tone", "plain"]

_PENALTY = 0.1
_SHRINKAGE = 2.5
_KEPT = 600  # How many replay examples are kept, and also how many held-out ones.
_SEEDS = 400  # How many of the top-scoring words pass their scores on to related words.
_SPREAD = 5.0
_BACKGROUND_WEIGHT = 3.0  # The weight of general English's word counts, relative to the user's.
_KEYWORD_SIGHTINGS = 12.0
_RELATED_WORDS = 60
_CARRIERS = (
    *("They talked about the {}.", "It was all {} that day.", "She thought of {} again.", "There was some {} nearby."),
    *("I remember the {} well.", "He went on about {}.", "What we found was {}.", "The {} came first."),
    *("Everything seemed {} to them.", "We began to {} at once.", "This is a matter of {}.", "Then came a {}."),
)
_CARRIED = 120

Read = Callable[[Sequence[str]], np.ndarray]


def from_examples(name: str, rows: Sequence[Row], read: Read, background: Background) -> Discriminator:
    given, (rows, notes) = rows, _clean(rows)
    spellings = as_typed(str(row.label) for row in given)
    labels, warnings = _labels(rows)
    fitted = rows
    if len(rows) > FITTED_EXAMPLES:
        fitted = evenly(rows, FITTED_EXAMPLES // len(labels))
        notes.append(f"The discriminator was fitted on {len(fitted):,} of the examples, and its prior on all of them.")
    examples, prior = Labelled.of(fitted, labels), _count(Labelled.of(rows, labels), background)
    features = read(examples.texts)
    made = _assemble(name, "examples", labels, fitted, features, examples.allowed, prior, warnings + notes, background)
    return replace(made, spellings=spellings)


def from_tone(
    name: str, tone: str, toned: Sequence[str], plain: Sequence[str], model: str, read: Read, background: Background
) -> Discriminator:
    """Makes a discriminator from sentences that a language model wrote, some in the tone and some plainly."""
    if not 0 < len(tone := " ".join(tone.split())) <= limits.TERM_CHARACTERS:
        raise InkfillError(f"Describe the tone in 1 to {limits.TERM_CHARACTERS} characters.")
    sides = zip(TONE_LABELS, (toned, plain), strict=True)
    rows, _ = _clean([Row(text, label) for label, texts in sides for text in texts if _is_usable(text)])
    sizes = Counter(row.label for row in rows)
    if min(sizes[label] for label in TONE_LABELS) < LEAST_EXAMPLES:
        raise InkfillError(
            f"The model wrote too few different sentences: {sizes[TONE_LABELS[0]]} in the tone and "
            f"{sizes[TONE_LABELS[1]]} plain, and it takes {LEAST_EXAMPLES} of each. Describe the tone in other words."
        )
    made = from_examples(name, rows, read, background)
    source = (
        f"The examples are model-written: {model[:200]} wrote them for the tone “{tone}”. The accuracy is on that "
        "model's sentences, not on a person's."
    )
    spellings = {TONE_LABELS[0]: "in this tone"}
    return replace(made, kind="tone", tone=tone, spellings=spellings, notes=[source, *made.notes])


def from_topics(
    name: str, fitted: Sequence[Row], counted: Sequence[Row], read: Read, background: Background
) -> Discriminator:
    if len({row.label for row in fitted}) < 2:
        raise InkfillError("An attribute needs at least two topics with different names.")
    labels, notes = _labels(fitted)
    notes.append("The topics are model-labelled: the accuracy is agreement with the mining, not with a person.")
    examples, prior = Labelled.of(fitted, labels), _count(Labelled.of(counted, labels), background)
    return _assemble(name, "topics", labels, fitted, read(examples.texts), examples.allowed, prior, notes, background)


def from_voice(name: str, pages: Sequence[str], read: Read, background: Background) -> Discriminator:
    """Makes a discriminator that tells the sentences of these pages from general English."""
    prose = (re.sub(r"(?<!\n)\n(?=[a-z])", " ", hide_markup(page).replace(HIDDEN, "")) for page in pages)
    found = (" ".join(each.split())[:EXAMPLE_CHARACTERS] for page in prose for each in sentences(page))
    texts = list(dict.fromkeys(text for text in found if len(text.split()) >= 3))
    _check_count(len(texts))
    if len(texts) < LEAST_SENTENCES:
        raise InkfillError(
            f"There is too little to learn a voice from: {len(texts)} sentences. Give at least {LEAST_SENTENCES}, "
            "and several pages if you can."
        )
    notes = []
    if len(texts) < 3 * ENOUGH_EXAMPLES:
        notes.append(
            f"There are too few examples: {len(texts)} sentences. It will learn their subject more than their voice. "
            f"Give {3 * ENOUGH_EXAMPLES} or more."
        )
    rows = [Row(text, VOICE_LABELS[0]) for text in texts]
    fitted = rows[:: -(-len(rows) // VOICE_SENTENCES)]
    vocabulary, counts = _count(Labelled.of(rows, VOICE_LABELS), background)
    usual = dict(zip(background.words, background.counts / background.counts.sum(), strict=True))
    counts[:, 1] = _BACKGROUND_WEIGHT * counts.sum() * np.array([usual.get(word, 0.0) for word in vocabulary])
    features, allowed = _against_background(Labelled.of(fitted, VOICE_LABELS), read, background)
    return _assemble(name, "voice", VOICE_LABELS, fitted, features, allowed, (vocabulary, counts), notes, background)


def from_keywords(name: str, keywords: Sequence[str], read: Read, background: Background) -> Discriminator:
    """Makes a discriminator from plain sentences that hold the keywords or related words.

    It learns to tell them from the same sentences with unrelated words.
    """
    keywords = list(dict.fromkeys(" ".join(words(keyword)) for keyword in keywords if words(keyword)))
    if len(keywords) > MOST_KEYWORDS or any(len(keyword) > 80 for keyword in keywords):
        raise InkfillError(f"Give up to {MOST_KEYWORDS} keywords, each of a word or a few, with commas between them.")
    if any(map(has_slur, keywords)):
        raise InkfillError("A keyword is a slur, and Inkfill does not write those.")
    own = list(dict.fromkeys(w for each in keywords for w in each.split() if may_tell(w) and not is_profane(w)))
    if not own:
        raise InkfillError("Give a few keywords that carry meaning, such as storm, harbour, sail.")
    meanings = background.meanings
    kinship = np.minimum(meanings.kinship(own), 0.3).sum(axis=1)
    nearest = [index for index in np.argsort(-kinship)[:_RELATED_WORDS] if kinship[index] > 0.05]
    sightings = {meanings.words[index]: _KEYWORD_SIGHTINGS * min(2 * float(kinship[index]), 0.6) for index in nearest}
    related = [word for word in sightings if word not in own]
    sightings |= dict.fromkeys(own, _KEYWORD_SIGHTINGS)
    vocabulary = sorted({*meanings.words, *own})
    counts = np.array([[sightings.get(word, 0.0), 0.0] for word in vocabulary], np.float32)
    counts[:, 1] = counts.sum() / len(counts)

    random = Random(0)
    about = [*keywords, *related[: max(len(keywords), 12)]]
    unrelated = [word for word, kin in zip(meanings.words, kinship, strict=True) if kin == 0 and word not in own]
    rows = []
    for place in range(_CARRIED):  # Keep each word's sentences next to each other, so that they fall in the same fold.
        carrier = _CARRIERS[place % len(_CARRIERS)]
        rows.append(Row(carrier.format(about[place * len(about) // _CARRIED]), KEYWORD_LABELS[0]))
        rows.append(Row(carrier.format(random.choice(unrelated)), KEYWORD_LABELS[1]))
    notes = ["The accuracy is on sentences made up around the keywords, so it says little about real writing."]
    if len(keywords) < 3:
        notes.append("There are too few keywords to mark out a subject. Give three or more.")
    features, allowed = _against_background(Labelled.of(rows, KEYWORD_LABELS), read, background)
    prior = (vocabulary, counts)
    return _assemble(name, "keywords", KEYWORD_LABELS, rows, features, allowed, prior, notes, background)


def measure_again(made: Discriminator, read: Read, background: Background) -> list[list[int]]:
    """Returns a retrained attribute's confusion matrix, by the same cross-validation as when it was made.

    The change that retraining made to the stored fit is added to the fit of every fold. The result is empty for an
    attribute that does not hold its examples, which is measured on its held-out ones both before and after.
    """
    if not made.confusion or {label for _, label in made.examples} - set(made.labels) or not made.examples:
        return []
    examples = Labelled.of([Row(*each) for each in made.examples], made.labels)
    if made.kind in ("voice", "keywords") and len(made.labels) == 2:
        features, allowed = _against_background(examples, read, background)
    else:
        features, allowed = read(examples.texts), examples.allowed
    if allowed.sum(axis=0).min() < LEAST_EXAMPLES:
        return []
    logits, weight, bias = fit.cross_validate(features, allowed, _PENALTY)
    return fit.confusion(logits + made.logits(features) - features @ weight.T - bias, allowed).tolist()


def _is_usable(text: str) -> bool:
    return bool(words(text)) and not has_slur(text)


def _check_count(count: int) -> None:
    if count > MOST_EXAMPLES:
        raise InkfillError(f"There are {count:,} examples, and the limit is {MOST_EXAMPLES:,}. Use some of them.")


def _clean(rows: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """Removes repeated texts, which would inflate the held-out accuracy, and texts with conflicting labels."""
    _check_count(len(rows))
    given: dict[str, set[str]] = {}
    for row in rows:
        if not row.label:
            raise InkfillError(f"The example {row.text[:60]!r} has no label. Give it one, or delete it.")
        given.setdefault(" ".join(row.text.split())[:EXAMPLE_CHARACTERS], set()).add(label_of(row.label))
    clean = [Row(text, min(labels)) for text, labels in given.items() if len(labels) == 1]
    torn = len(given) - len(clean)
    return clean, [f"Left out, for having two different labels: {torn} of the texts."] * bool(torn)


def _labels(rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The labels, and a warning if some have few examples."""
    sizes = Counter(str(row.label) for row in rows)
    labels = sorted(sizes)
    if len(labels) < 2:
        raise InkfillError(
            "The examples need at least two labels. For samples of one kind of writing, create a voice instead."
        )
    if len(labels) > MOST_LABELS:
        raise InkfillError(f"The examples have {len(labels):,} labels, and the limit is {MOST_LABELS}. Merge some.")
    scarcest = min(labels, key=sizes.__getitem__)
    if sizes[scarcest] < LEAST_EXAMPLES:
        raise InkfillError(
            f"There are too few examples: the label {scarcest} has {sizes[scarcest]}. Each label needs at least "
            f"{LEAST_EXAMPLES}, and {ENOUGH_EXAMPLES} or more to work well. Check its spelling, or add examples."
        )
    few = [f"{label} ({sizes[label]})" for label in labels if sizes[label] < ENOUGH_EXAMPLES]
    warning = (
        f"There are too few examples of {', '.join(few[:8])}{' and others' * (len(few) > 8)}. With under "
        f"{ENOUGH_EXAMPLES} a label, steering is weak and the accuracy is a rough guess. Add more."
    )
    return labels, [warning] if few else []


def _count(examples: Labelled, background: Background) -> tuple[list[str], np.ndarray]:
    names = names_in(examples.texts) | background.names
    return count_words(examples, background.meanings.words, 1 + len(examples.texts) // 5_000, names)


def _against_background(examples: Labelled, read: Read, background: Background) -> tuple[np.ndarray, np.ndarray]:
    others = background.features[: max(300, 2 * len(examples.texts))]
    allowed = np.concatenate([examples.allowed, np.tile([False, True], (len(others), 1))])
    return np.concatenate([read(examples.texts), others]), allowed


def _assemble(
    name: str,
    kind: Kind,
    labels: list[str],
    rows: Sequence[Row],
    features: np.ndarray,
    allowed: np.ndarray,
    prior: tuple[list[str], np.ndarray],
    notes: list[str],
    background: Background,
) -> Discriminator:
    """Fits the discriminator, and measures its accuracy by cross-validation.

    The stored weights are fitted without the first fold, which is kept for judging later versions.
    """
    fold, sizes = fit.folds(allowed), allowed.sum(axis=0)
    logits, weight, bias = fit.cross_validate(features, allowed, _PENALTY)
    replay, held_out = (
        np.random.default_rng(0).permutation(np.flatnonzero(part))[:_KEPT] for part in (fold != 0, fold == 0)
    )
    table = fit.confusion(logits, allowed)
    if (table.diagonal() / sizes).mean() < 1 / len(labels) + 0.15:
        notes = [*notes, "It tells the labels apart little better than guessing. Add examples, or check the labels."]
    made = Discriminator(
        name=name,
        labels=labels,
        encoder=T5_BASE,
        met_by={},
        unkind=[],
        weight=weight,
        bias=bias,
        words=prior[0],
        counts=prior[1],
        readings=np.zeros(prior[1].shape, np.float16),
        replay=features[replay].astype(np.float16),
        replay_labels=allowed[replay],
        held_out=features[held_out].astype(np.float16),
        held_out_labels=allowed[held_out],
        kind=kind,
        shrinkage=_SHRINKAGE,
        confusion=table.tolist(),
        notes=notes,
        examples=[(row.text, str(row.label)) for row in rows],
    )
    return replace(made, readings=_spread(made, background))


def _spread(made: Discriminator, background: Background) -> np.ndarray:
    """[W, C]: each word takes on the scores of related words that the examples hold.

    Shipped attributes encode every word alone for this, which would cost more than encoding the examples.
    """
    scores = np.column_stack([made.counted_scores(label) for label in made.labels])
    meanings = background.meanings
    places = np.array([meanings.index.get(word, -1) for word in made.words])
    seeds = np.argsort(-scores.max(axis=1) * (places >= 0))[:_SEEDS]
    kinship = meanings.kinship([made.words[index] for index in seeds])
    spread = kinship @ np.maximum(scores[seeds], 0) / (0.5 + kinship.sum(axis=1, keepdims=True))
    return (_SPREAD * spread[places] * (places >= 0)[:, None]).astype(np.float16)
