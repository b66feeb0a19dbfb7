"""The keep rate: systems answer the same requests, their answers are labelled blind, and the labels are counted."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from core.base.errors import InkfillError
from core.base.schema import FillRequest, FillResult
from core.engine.engine import Engine
from core.evaluation.report import EvaluationReport
from core.text.draft import splice

_NEARBY_CHARACTERS = 1_500  # of a long draft, shown before the fills


class Case(BaseModel):
    """A row of a file of requests. Those of the group `rewrite` are rewritten, and the rest are filled."""

    group: str
    request: dict[str, Any]
    expect: list[str] = []
    """What a rewrite must keep (all), or what a fill of the group `fact` or `planted` must hold (any one)."""


class Answer(Case):
    result: FillResult | None
    """None where the request was refused, which counts as a miss."""


class Label(BaseModel):
    id: str
    keep: bool
    on_target: bool = False
    """Whether it has the attribute, or obeys the instruction or the notebook, whatever else is wrong with it."""


def answer(engine: Engine, cases: Iterable[Case], model: str, **settings: Any) -> Iterator[Answer]:
    for case in cases:
        request = FillRequest(**{"seed": 0, **case.request, **settings, "model": model})
        try:
            result = (engine.rewrite if case.group == "rewrite" else engine.fill)(request)
        except InkfillError:
            result = None
        yield Answer(**case.model_dump(), result=result)


def blind_sheet(systems: Iterable[Sequence[Answer]]) -> Iterator[dict[str, Any]]:
    """Each request with every system's distinct candidates. They are ordered by a hash, which hides their source."""
    for answers in zip_longest(*systems):
        if not all(each and each.request == answers[0].request for each in answers):
            raise InkfillError("The systems must have answered the same requests, in the same order.")
        shown = {_id(each, text): text for each in answers for text in [*_texts(each), *_texts(each, False)[:1]]}
        asked = {name: value for name, value in answers[0].request.items() if name != "draft"}
        draft = answers[0].request["draft"][-2 * _NEARBY_CHARACTERS :]
        candidates = [{"id": key, "text": shown[key]} for key in sorted(shown)]
        yield {"group": answers[0].group, "asked": asked, "draft": draft, "candidates": candidates}


def count(answers: Sequence[Answer], labels: Mapping[str, Label]) -> EvaluationReport:
    tallies: dict[str, list[bool]] = defaultdict(list)
    for each in answers:
        try:
            first, *others = [labels[_id(each, text)] for text in _texts(each)] or [Label(id="", keep=False)]
            plain = [labels[_id(each, text)] for text in _texts(each, False)[:1]] or [first]
        except KeyError as missing:
            raise InkfillError(f"The candidate {missing} has no label.") from None
        for group in (each.group, "all"):
            tallies[f"{group}: first kept"].append(first.keep)
            tallies[f"{group}: any of three kept"].append(any(label.keep for label in [first, *others]))
        if each.request.get("attributes") or each.group in ("instruction", "notebook"):
            tallies[f"{each.group}: first on target"].append(first.on_target)
        if each.request.get("attributes") and each.group != "rewrite":
            tallies[f"{each.group}: unmodified first on target"].append(plain[0].on_target)
            for column, label in (("steered", first), ("unmodified", plain[0])):
                tallies[f"fills with an attribute: {column} first kept"].append(label.keep)
                tallies[f"fills with an attribute: {column} first on target"].append(label.on_target)
        if each.expect and each.group in ("fact", "planted", "rewrite"):
            tallies[f"{each.group}: first holds what was expected"].append(holds_expected(each))
    return EvaluationReport({name: f"{sum(each)} of {len(each)}" for name, each in sorted(tallies.items())})


def holds_expected(given: Answer) -> bool:
    if not given.result:
        return False
    first = (given.result.steered or given.result.unmodified)[0]
    text, rule = (first.text, all) if given.group == "rewrite" else (" ".join(first.fills), any)
    return rule(item.lower() in text.lower().replace("’", "'") for item in given.expect)


def _texts(given: Answer, steered: bool = True) -> list[str]:
    """A column's first three candidates. A fill is shown in its place, between double square brackets."""
    if not (result := given.result):
        return []
    column = ((steered and result.steered) or result.unmodified)[:3]
    if given.group == "rewrite":
        return [each.text for each in column]
    spans = [(blank.start, blank.end) for blank in result.blanks]
    marked = [splice(result.draft, spans, [f"[[{fill}]]" for fill in each.fills]) for each in column]
    return [text[max(0, spans[0][0] - _NEARBY_CHARACTERS) :] for text in marked]


def _id(given: Answer, text: str) -> str:
    return hashlib.sha256(f"{sorted(given.request.items())}{text}".encode()).hexdigest()[:8]
