"""Whether retraining learns, refuses and keeps up, on simulated edits: corpus sentences stored as accepted fills."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TypeVar

import numpy as np

from core.attributes import fit
from core.attributes.library import Library
from core.attributes.target import canonical
from core.base.settings import Settings
from core.evaluation.report import EvaluationReport, pick
from core.files.edits import AcceptRequest
from core.files.texts import Row, read_rows
from core.store import Store
from core.workshop.task import Encode
from core.workshop.workshop import Retraining, Workshop

EDITS = 200
_SCORED = 1_000

Result = TypeVar("Result")


def reddit_sentiment(path: Path) -> list[Row]:
    """GoEmotions with its emotions read as sentiments. Surprise can go either way, and is left out."""
    sides = {"joy": "positive", "neutral": "neutral"} | dict.fromkeys(
        ("anger", "disgust", "fear", "sadness"), "negative"
    )
    return [Row(row.text, sides[row.label]) for row in read_rows(path) if row.label in sides]


def measure_learning(encode: Encode, name: str, edits: Sequence[Row], tests: dict[str, list[Row]]) -> EvaluationReport:
    """`edits` are from a domain that the attribute has not seen. No test set has a part in retraining or its checks."""
    report, clock = EvaluationReport({}), _Clock(encode)

    def run(kind: str, relabel: Callable[[str, list[str]], str]) -> None:
        with TemporaryDirectory() as home:
            store = Store.open(Settings(home=Path(home)))
            library = Library(store)
            workshop, before = Workshop(store, library, clock), library.live(name)[0]
            rows = _usable(edits, before.labels, EDITS)
            for row in rows:
                opposed = [each for each in before.labels if not before.meets(each)[before.meets(str(row.label))].any()]
                first, _, rest = row.text.partition(" ")
                asked = [f"{name}:{relabel(str(row.label), opposed)}"]
                store.edits.add(
                    "", AcceptRequest(draft=f"{first} ___", fills=[rest], attributes=asked, source="steered")
                )
            _ = workshop.background.meanings  # Load this before timing, since a process loads it only once.
            outcome, cost = clock.ratio(lambda: workshop.retrain(name))
            report.figures[f"{kind}: outcome"] = _told(outcome)
            if outcome.accepted:
                for domain, test in tests.items():
                    scored = _usable(test, before.labels, _SCORED)
                    features = np.stack(list(encode([row.text for row in scored], None)))
                    allowed = np.array([before.meets(str(row.label)) for row in scored])
                    scores = [fit.right(d.logits(features), allowed).mean() for d in (before, library.live(name)[0])]
                    report.figures[f"{kind}: accuracy on {domain}"] = f"{scores[0]:.3f} -> {scores[1]:.3f}"
            if kind == "true labels":
                report.figures["retraining over encoding"] = cost
                report.figures["creating over encoding"] = clock.ratio(lambda: workshop.create("measured", rows))[1]
            store.close()

    random = Random(0)
    run("true labels", lambda label, opposed: label)
    run("wrong labels", lambda label, opposed: random.choice(opposed))
    run("random labels", lambda label, opposed: random.choice([label, *opposed]))
    return report


class _Clock:
    """An encoder that counts its own time."""

    def __init__(self, encode: Encode) -> None:
        self._encode, self._seconds = encode, 0.0

    def __call__(self, texts: Sequence[str], stop: object) -> list[np.ndarray]:
        started = perf_counter()
        features = list(self._encode(texts, None))
        self._seconds += perf_counter() - started
        return features

    def ratio(self, work: Callable[[], Result]) -> tuple[Result, float]:
        self._seconds, started = 0.0, perf_counter()
        return work(), (perf_counter() - started) / self._seconds


def _usable(rows: Sequence[Row], labels: Sequence[str], count: int) -> list[Row]:
    named = (Row(row.text, canonical(row.label or "")) for row in rows)
    return pick(
        [row for row in named if row.label in labels and row.text.partition(" ")[0].isalpha() and " " in row.text],
        count,
    )


def _told(outcome: Retraining) -> str:
    changes = [
        f"{title} {c.before:.3f} -> {c.after:.3f}" for title, c in (("old", outcome.old), ("new", outcome.new)) if c
    ]
    return f"{'live' if outcome.accepted else 'refused'} ({', '.join(changes)}). {outcome.reason}"
