"""How time and memory grow with the draft's length and with the number of requests."""

import sys
from collections.abc import Sequence
from random import Random
from time import perf_counter

import psutil

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.engine.engine import Engine
from core.evaluation.report import EvaluationReport, pick
from core.text.draft import splice
from core.training.masking import word_holes

_WORDS, _BLANKS = 10_000, 20
_ATTRIBUTES = ["sentiment:negative"]


def peak_megabytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset // 10**6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) // 10**6


def _blanked(text: str, random: Random) -> str:
    holes = word_holes(text, 0, {1: 1, 2: 1, 3: 1}, "phrase", random, most=1)
    return splice(text, [hole[:2] for hole in holes], ["[phrase]"] * len(holes)) if holes else f"{text} [phrase]"


def measure_long_draft(engine: Engine, texts: Sequence[str]) -> EvaluationReport:
    paragraphs, count = [], 0
    for paragraph in (line for text in texts for line in text.splitlines() if len(line.split()) >= 20):
        paragraphs.append(paragraph)
        if (count := count + len(paragraph.split())) >= _WORDS:
            break
    if count < _WORDS or len(paragraphs) < _BLANKS:
        raise InkfillError(f"This measure needs {_WORDS:,} words, in {_BLANKS} or more paragraphs.")
    random = Random(0)
    places = [round(i * (len(paragraphs) - 1) / (_BLANKS - 1)) for i in range(_BLANKS)]
    for place in places:
        paragraphs[place] = _blanked(paragraphs[place], random)

    def seconds(draft: str, seed: int) -> float:
        started = perf_counter()
        engine.fill(FillRequest(draft=draft, attributes=_ATTRIBUTES, seed=seed))
        return perf_counter() - started

    seconds("The model is ___.", 0)
    # Time the whole draft first, so that cached results can only make the ratio look worse.
    whole = seconds("\n\n".join(paragraphs), 1)
    alone = sum(seconds(paragraphs[place], 2) for place in places)
    figures = {"seconds whole": whole, "seconds alone": alone, "ratio": whole / alone}
    return EvaluationReport({"words": count, **figures, "peak memory in MB": peak_megabytes()})


def measure_memory(engine: Engine, texts: Sequence[str], limit: int) -> EvaluationReport:
    report, random = EvaluationReport({}), Random(0)
    for number, text in enumerate(pick(texts, limit), 1):
        engine.fill(FillRequest(draft=_blanked(text, random), attributes=_ATTRIBUTES, seed=number))
        if number == 1 or number % max(1, limit // 5) == 0:
            report.figures[f"MB after request {number}"] = psutil.Process().memory_info().rss // 10**6
    report.figures["peak memory in MB"] = peak_megabytes()
    return report
