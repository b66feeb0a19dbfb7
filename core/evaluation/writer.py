"""Whether retraining learns a writer's taste, with simulated writers who choose among real suggestions.

A writer reads both columns and takes one suggestion. Inkfill sees only the accepts, as it would from the page.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import numpy as np

from core.attributes.library import Library
from core.base.schema import FillRequest, FillResult
from core.base.settings import Settings
from core.engine.engine import Engine
from core.evaluation.judges import polarities
from core.evaluation.report import EvaluationReport, pick, share
from core.evaluation.steering import POLARITIES
from core.files.edits import AcceptRequest
from core.store import Store
from core.text.sentences import words
from core.workshop.task import Embed
from core.workshop.workshop import Workshop

Writer = Callable[[FillResult], str]
"""Returns the fill that the writer takes. The same result always gets the same answer."""

_NAME = "sentiment"
_SENSES = "crisp, warm, greasy, cold, bright, loud, sticky, soft, smoky, sour, dusty, smooth"
_VERDICTS = "good, bad, great, terrible, excellent, poor, the best, the worst"


def simulated_writers(embed: Embed) -> dict[str, Writer]:
    """`embed` must not be the discriminators' encoder, so that Inkfill has no view of the taste."""
    senses, verdicts = (embed(listed.split(", ")).mean(axis=0) for listed in (_SENSES, _VERDICTS))
    return {
        "sensory": _favouring(lambda fills: embed(fills) @ (senses - verdicts)),
        "ornate": _favouring(lambda fills: np.array([max(map(_syllables, words(f)), default=0) for f in fills])),
        "random": _favouring(lambda fills: np.zeros(len(fills))),
    }


def short_drafts(texts: Sequence[str], count: int) -> list[str]:
    """Returns distinct sentences with a blank after their last "is" or "was", such as "The soup was ___."."""
    starts = (re.match(r".*\b(?:is|are|was|were) (?=\w)", text) for text in texts)
    drafts = (f"{start[0]}___." for start in starts if start and 2 <= len(start[0].split()) <= 12)
    return pick([draft for draft in dict.fromkeys(drafts) if not re.search(r"[\[\]]|_.*___", draft)], count)


def measure_writers(
    settings: Settings, writers: dict[str, Writer], drafts: Sequence[str], choices: int, model: str
) -> EvaluationReport:
    """Each writer chooses on the first `choices` drafts. After one retraining, the rest are filled again."""
    report = EvaluationReport({})
    report.figures["choices, and new drafts"] = f"{choices}, {len(drafts) - choices}"
    requests = [
        FillRequest(draft=draft, attributes=[f"{_NAME}:{POLARITIES[seed % 2]}"], seed=seed, model=model)
        for seed, draft in enumerate(drafts)
    ]
    with (
        TemporaryDirectory() as home,
        closing(Store.open(Settings(home=Path(home), database_url=None, backups=None))) as store,
    ):
        library = Library(store)
        engine = Engine(settings, library)
        workshop = Workshop.of(store, library, engine)
        results = [engine.fill(request) for request in requests]
        before = results[choices:]
        report.figures["first suggestion on target, before"] = _on_target(before)
        for name, writer in writers.items():
            edits = [store.edits.add(name, _accept(result, writer(result))) for result in results[:choices]]
            outcome = workshop.retrain(_NAME)
            after = [engine.fill(request) for request in requests[choices:]]
            changed = [(old, new) for old, new in zip(before, after, strict=True) if _first(old) != _first(new)]
            report.figures |= {
                f"{name}: retraining": f"{'live' if outcome.accepted else 'refused'}. {outcome.reason}",
                f"{name}: takes the first suggestion": _gain(writer, before, after),
                f"{name}: first suggestions changed": len(changed),
                f"{name}: first suggestion on target, after": _on_target(after),
            }
            report.outputs += [f"{name}: {old.draft} {_first(old)} -> {_first(new)}" for old, new in changed]
            workshop.rollback(_NAME, 1)
            for edit in edits:
                store.edits.delete(None, edit)
    return report


def _favouring(score: Callable[[list[str]], np.ndarray]) -> Writer:
    def choose(result: FillResult) -> str:
        # A tie is settled by chance, which depends on the draft and the fill but not on where the fill stands.
        fills = list({each.fills[0]: None for each in (*result.unmodified, *result.steered)})
        scores = dict(zip(fills, score(fills).round(5).tolist(), strict=True))
        return max(fills, key=lambda fill: (scores[fill], Random(result.draft + fill).random()))

    return choose


def _syllables(word: str) -> int:
    return len(re.findall(r"[aeiouy]+", word.removesuffix("e")))


def _first(result: FillResult) -> str:
    return result.steered[0].fills[0]


def _accept(result: FillResult, fill: str) -> AcceptRequest:
    steered = any(each.fills == [fill] for each in result.steered)
    return AcceptRequest(
        draft=result.draft,
        fills=[fill],
        attributes=result.settings["attributes"],
        source="steered" if steered else "unmodified",
        result=result,
    )


def _on_target(results: Sequence[FillResult]) -> float:
    judged = polarities([result.steered[0].text for result in results])
    return share(
        [f"{_NAME}:{label}"] == each.settings["attributes"] for label, each in zip(judged, results, strict=True)
    )


def _gain(writer: Writer, before: Sequence[FillResult], after: Sequence[FillResult]) -> str:
    """Describes the change, with the 95% interval of the paired difference."""
    old, new = ([writer(result) == _first(result) for result in results] for results in (before, after))
    gains = [100 * (now - then) for then, now in zip(old, new, strict=True)]
    gain, reach = fmean(gains), 1.96 * stdev(gains) / math.sqrt(len(gains))
    return f"{share(old):.0%} -> {share(new):.0%}, {gain:+.0f} points ({gain - reach:+.0f} to {gain + reach:+.0f})"
