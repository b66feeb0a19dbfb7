"""Fits the shipped discriminators on GPT-2's states, and prints their scores on validation text.

    python -m scripts.fit_heads DATA OUT [SCALE]

DATA holds the folders sst5, yelp, arxiv and rocstories. SCALE multiplies the number of examples.
"""

import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from core.attributes import fit
from core.attributes.corpora import evenly
from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled
from core.attributes.heads import fit_head
from core.attributes.reader import Reader
from core.attributes.target import canonical
from core.base.settings import Settings
from core.engine.models import Models
from core.files.texts import Row, read_rows
from core.infillers.baselines.gpt2.reader import Gpt2Reader
from core.infillers.registry import GPT2
from core.networks.pretrained import Pretrained, torch_device
from core.text.sentences import sentences, words
from core.workshop.shipped import examples_of

FILMS, PLACES = 6000, 1000
EACH_FIELD, EACH_TOPIC = 250, 70
HELD_OUT = 300
STORIES = 5000
TELLING = 2.0  # a word's log-odds for a topic


def reviews(folder: Path, split: str, made: Discriminator, count: int, two_way: bool = False) -> Labelled:
    examples = Labelled.of(
        [Row(row.text, canonical(row.label or "")) for row in read_rows(folder / f"{split}.jsonl.gz")], made.labels
    ).sample(count)
    if two_way:
        return Labelled(examples.texts, np.array([made.meets(made.labels[row.argmax()]) for row in examples.allowed]))
    return examples


def stories(folder: Path, split: str, made: Discriminator, each: int, reader: Reader) -> Labelled:
    """Sentences with a word that tells of some topic, labelled by the shipped discriminator."""
    scores = np.stack([made.counted_scores(label) for label in made.labels], axis=1)
    telling = {
        word: made.labels[row.argmax()] for word, row in zip(made.words, scores, strict=True) if row.max() > TELLING
    }
    found = [
        Row(sentence, told[0])
        for row in read_rows(folder / f"{split}.jsonl.gz")[:STORIES]
        for sentence in sentences(row.text)[:2]
        if (told := [telling[word] for word in words(sentence) if word in telling])
    ]
    texts = [row.text for row in evenly(found, each)]
    return Labelled(texts, np.eye(len(made.labels), dtype=bool)[made.logits(reader.texts(texts)).argmax(axis=1)])


def tasks(data: Path, scale: float) -> Iterator[tuple[Discriminator, Labelled, dict[str, Labelled]]]:
    """Each attribute, its examples, and its held-out sets by name."""
    sentiment, field, topic = (
        Discriminator.from_bytes(files("assets").joinpath("attributes", f"{name}.safetensors").read_bytes())
        for name in ("sentiment", "field", "topic")
    )
    films = reviews(data / "sst5", "train", sentiment, round(scale * FILMS))
    both = films + reviews(data / "yelp", "train", sentiment, round(scale * PLACES), two_way=True)
    held_out = {
        "sst5": reviews(data / "sst5", "valid", sentiment, HELD_OUT),
        "yelp": reviews(data / "yelp", "valid", sentiment, HELD_OUT, two_way=True),
    }
    yield sentiment, both.sample(len(both.texts)), held_out

    abstracts = examples_of("field", data, "train", round(scale * EACH_FIELD))
    others = examples_of("field", data, "valid", HELD_OUT // len(field.labels))
    yield field, Labelled.of(abstracts, field.labels), {"arxiv": Labelled.of(others, field.labels)}

    reader, folder = Models(Settings()).reader, data / "rocstories"
    held_out = {"rocstories": stories(folder, "valid", topic, HELD_OUT // len(topic.labels), reader)}
    yield topic, stories(folder, "train", topic, round(scale * EACH_TOPIC), reader), held_out


def main(data: str, out: str, scale: str = "1") -> None:
    reader = Gpt2Reader(Pretrained(GPT2), torch_device(Settings()))
    Path(out).mkdir(parents=True, exist_ok=True)
    for made, examples, held_out in tasks(Path(data), float(scale)):
        head = fit_head(reader.texts(examples.texts), examples.allowed)
        (Path(out) / f"{made.name}.safetensors").write_bytes(head.to_bytes(made.labels, GPT2))
        for corpus, others in held_out.items():
            accuracy = fit.right(head.logits(reader.texts(others.texts)), others.allowed).mean()
            counts = f"fitted on {len(examples.texts)}, scored on {len(others.texts)} of {corpus}"
            print(f"{made.name}: {counts}: accuracy {accuracy:.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
