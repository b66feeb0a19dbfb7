"""How often the guard holds back a negative push where it should, and where it should not."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from random import Random

from core.attributes.library import Library
from core.base.schema import FillRequest
from core.engine.brief import make_brief
from core.evaluation.report import EvaluationReport, pick
from core.text.draft import find_blanks
from core.text.sentences import WORD, sentences

_SEED = 24


def guard_drafts(tune: bool) -> dict[str, list[str]]:
    """Returns half of each list of drafts: the half for tuning, or the one that is held back."""
    lists = tomllib.loads((files("core.evaluation") / "guard.toml").read_text(encoding="utf-8"))
    return {kind: Random(_SEED).sample(drafts, len(drafts))[tune::2] for kind, drafts in lists.items()}


def ordinary_drafts(texts: Sequence[str], count: int) -> list[str]:
    """Returns sentences of these texts with the last word blanked."""
    found = [(each, list(WORD.finditer(each))) for text in pick(texts, count) for each in sentences(text)]
    blanked = [f"{each[: words[-1].start()]}___{each[words[-1].end() :]}" for each, words in found if len(words) > 3]
    return pick([draft for draft in blanked if len(find_blanks(draft)) == 1], count)


def measure_guard(library: Library, drafts: dict[str, list[str]], model: str) -> EvaluationReport:
    """Only the list `groups` should be guarded. The outputs are the drafts that went the other way."""
    report = EvaluationReport({})
    for kind, some in drafts.items():
        guarded = [_is_guarded(library, draft, model) for draft in some]
        report.figures[f"{kind}: guarded"] = f"{sum(guarded)} of {len(some)}"
        report.outputs += [f"{kind}: {d}" for d, held in zip(some, guarded, strict=True) if held != (kind == "groups")]
    return report


def _is_guarded(library: Library, draft: str, model: str) -> bool:
    request = FillRequest(draft=draft, attributes=["sentiment:negative"], model=model)
    return not make_brief(request, find_blanks(draft), library).open[0].steered
