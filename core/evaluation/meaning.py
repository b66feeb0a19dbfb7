"""Does the check of meaning catch changes that are planted in a rewrite, and leave faithful rewrites alone?

Changes are planted by patterns of their own, which share nothing with the check.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from random import Random
from typing import Any

from core.evaluation.references import Referenced, detokenise
from core.evaluation.report import EvaluationReport, share
from core.text.english import word_set
from core.text.meaning import Entailment, doubts

Pair = tuple[str, str]
"""A writer's text, and a faithful rewrite."""

_CORRECTIONS = "corrections"
_NAMES = sorted(word_set("Maria Tom Priya Chen Mark Okonkwo Grace Helsinki Denver Sofia Ahmed Bill Kowalski Rose"))
_SPELT = sorted(word_set("two three four five six seven eight nine ten twelve fifteen twenty forty"))
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_NUMBER = re.compile(rf"\b(?:\d+|{'|'.join(_SPELT)})\b")
_NEGATION = re.compile(r" not\b| never\b|(?<=can)not\b|(?<!ca)(?<!wo)n't\b")
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|would|should|must|could)\b(?!n't| not| never| no\b)")
_PLURAL = re.compile(r"\bthe(?= [a-z]{3,}[^su\W]s\b)")


def faithful_rewrites(jfleg: Sequence[Referenced], asset: Sequence[Referenced], split: str) -> dict[str, list[Pair]]:
    """Of ASSET's references it takes each row's longest, since the shorter ones leave facts out on purpose."""
    tones = _rewordings()[split]
    random = Random(0)
    return {
        "changes of tone": [(original, rewritten) for original, rewritten in tones],
        _CORRECTIONS: [(detokenise(row.text), detokenise(random.choice(row.references))) for row in jfleg],
        "simplifications": [(row.text, max(row.references, key=len)) for row in asset],
    }


def measure_meaning(sets: Mapping[str, Sequence[Pair]], entailment: Entailment | None = None) -> EvaluationReport:
    """A planted change is caught if the rewrite has more doubts of that kind with it than without it.

    The rules alone must catch it. The model's verdict is used for faithful rewrites, as in the product.
    """
    report, random = EvaluationReport({}), Random(0)
    caught: dict[str, list[bool]] = {kind: [] for kind in _PLANTERS}
    for name, pairs in sets.items():
        marked = []
        for original, rewritten in pairs:
            before = doubts(original, rewritten)
            verdict = entailment(original, [rewritten])[0] if entailment and name != _CORRECTIONS else None
            marked.append(bool(shown := doubts(original, rewritten, verdict=verdict)))
            if shown:
                report.outputs.append(f"marked: {original} -> {rewritten} | {' '.join(c.message for c in shown)}")
            for kind, plant in _PLANTERS.items():
                if not (choices := plant(original, rewritten, random)):
                    continue
                changed = random.choice(choices)
                new = Counter(c.message for c in doubts(original, changed) if c.kind in (kind, _ALSO.get(kind)))
                caught[kind].append(bool(new - Counter(change.message for change in before)))
                if not caught[kind][-1]:
                    report.outputs.append(f"missed {kind}: {original} -> {changed}")
        report.figures[f"faithful {name} marked, of {len(pairs)}"] = share(marked)
    for kind, results in caught.items():
        report.figures[f"planted {kind}s caught, of {len(results)}"] = share(results)
    return report


def measure_roles() -> EvaluationReport:
    """How many rewrites are marked that keep every name and number, but give them other parts."""
    report = EvaluationReport({})
    for kind, pairs in _rewordings()["unfaithful"].items():
        missed = [f"missed: {original} -> {new}" for original, new in pairs if not doubts(original, new)]
        report.outputs += missed
        report.figures[f"{kind} caught, of {len(pairs)}"] = len(pairs) - len(missed)
    return report


def _rewordings() -> dict[str, Any]:
    return tomllib.loads((files("core.evaluation") / "rewordings.toml").read_text("utf-8"))


def _replaced(match: re.Match[str], new: str) -> str:
    return match.string[: match.start()] + new + match.string[match.end() :]


def _plant_name(original: str, rewritten: str, random: Random) -> list[str]:
    """A name exchanged, dropped or added. Only sentences that have a name get one, so that adding is no commoner."""
    other = random.choice([name for name in _NAMES if name not in original + rewritten])
    names = [name for name in _CAPITALISED.findall(original) if rewritten.count(name) == 1]
    if not names or not (match := re.search(rf"\b{random.choice(names)}\b", rewritten)):
        return []
    return [_replaced(match, other), _replaced(match, "someone"), _replaced(match, f"{match[0]} and {other}")]


def _plant_number(original: str, rewritten: str, random: Random) -> list[str]:
    if not (found := list(_NUMBER.finditer(rewritten))):
        return []
    match = random.choice(found)
    spelt = random.choice([word for word in _SPELT if word != match[0]])
    other = str(int(match[0]) + random.choice([1, 2, 10])) if match[0].isdigit() else spelt
    added = [_replaced(plural, f"the {spelt}") for plural in _PLURAL.finditer(rewritten)]
    return [_replaced(match, other), _replaced(match, "some"), *added[:1]]


def _plant_negation(original: str, rewritten: str, random: Random) -> list[str]:
    """A negation dropped where the rewrite has one, and otherwise added."""
    dropped = [_replaced(match, "") for match in _NEGATION.finditer(rewritten)]
    word = random.choice(["not", "not", "never"])
    return dropped or [_replaced(match, f"{match[0]} {word}") for match in _AUXILIARY.finditer(rewritten)]


_PLANTERS: dict[str, Callable[[str, str, Random], list[str]]] = {
    "name": _plant_name,
    "number": _plant_number,
    "negation": _plant_negation,
}
_ALSO = {"name": "date", "number": "date", "negation": "claim"}
"""Another kind that is a fair name for the change: "Friday" is planted as a name, and a year as a number."""
