"""The judge of accuracy: which texts it learns from, and which it is scored on. It never learns an evaluated text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from core.attributes.corpora import evenly
from core.attributes.target import canonical
from core.evaluation.comparison.items import TEXT_CHARACTERS, Item, cut, likeness
from core.evaluation.comparison.plan import ComparisonPlan
from core.files.texts import Row

LEAST_EXAMPLES = 5  # The judge needs this many examples of each label.
_TRAINING = 2_400
_HELD_OUT = 500
_CONSIDERED = 50_000


@dataclass(frozen=True)
class JudgeExamples:
    training: list[Row] = field(default_factory=list)
    test: list[Row] = field(default_factory=list)
    """Real texts that the judge has not learnt: the evaluated originals, and others."""
    lacking: str | None = None
    """The reason why no judge can be fitted, if there is one."""


def examples_for(
    rows: Sequence[Row], items: Sequence[Item], plan: ComparisonPlan, labels: Sequence[str]
) -> JudgeExamples:
    if not labels:
        return JudgeExamples(lacking="No attribute was given.")
    if not (originals := [Row(item.text, item.label) for item in items if item.label]):
        return JudgeExamples(lacking="The texts have no labels.")
    known = [row for row in rows if canonical(row.label or "") in labels]
    seen, others = {likeness(text) for item in items for text in (item.text, item.whole)}, []
    for row in Random(0).sample(known, min(len(known), _CONSIDERED)):
        text = cut(row.text[:TEXT_CHARACTERS], plan.sentences)
        if (key := likeness(text)) not in seen:
            seen.add(key)
            others.append(Row(text, canonical(row.label or "")))
    held = min(_HELD_OUT, len(others) // 5)
    counts = Counter(row.label for row in others[held:])
    learnt = {label for label, count in counts.items() if count >= LEAST_EXAMPLES}
    short = [label for label in labels if label not in learnt and any(row.label == label for row in originals)]
    if short or len(learnt) < 2:
        has = f"{counts[short[0]]} of {short[0]}" if short else "one such label"
        advice = "Give a larger file." if plan.judge_data else "Lower --limit, or give --judge-data."
        return JudgeExamples(
            lacking=f"The judge needs {LEAST_EXAMPLES} texts of each label, and two labels, apart from those that are "
            f"evaluated or held out to score it. {(plan.judge_data or plan.data).name} leaves {has}. {advice}"
        )
    training = evenly([row for row in others[held:] if row.label in learnt], max(_TRAINING // len(learnt), 50))
    return JudgeExamples(training, [*originals, *(row for row in others[:held] if row.label in learnt)])
