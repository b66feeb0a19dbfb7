"""The texts to fill, with their masks and targets. They depend on the file and the seed, and never on a system."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from core.attributes.target import canonical
from core.base.errors import InkfillError
from core.evaluation.comparison.masks import Mask, clause, mask, mask_around_anchors, mask_runs, mask_sentence
from core.evaluation.comparison.plan import ComparisonPlan
from core.evaluation.comparison.tasks import ANCHORS, BLANKS, KEYWORDS, MaskingTask
from core.files.texts import Row
from core.text.sentences import sentence_spans, words

TEXT_CHARACTERS = 4_000


@dataclass(frozen=True)
class Item:
    number: int
    """Its place among the file's texts, from 1."""
    text: str
    whole: str
    """The text before a task took a clause of it."""
    label: str | None
    masks: dict[float, Mask]
    target: str | None = None


def cut(text: str, sentences: int | None) -> str:
    return text[: sentence_spans(text)[:sentences][-1][1]] if sentences else text


def likeness(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or punctuation."""
    return " ".join(words(text))


def shuffled(rows: Sequence[Row], plan: ComparisonPlan) -> list[int]:
    return Random(plan.seed).sample(range(len(rows)), len(rows))


def choose(
    rows: Sequence[Row], plan: ComparisonPlan, task: MaskingTask, rates: Collection[float], labels: Sequence[str]
) -> tuple[list[Item], Counter[str]]:
    """Returns random items, and counts the skipped texts by reason.

    A smaller limit gives the first of the same items.
    """
    items: dict[str, Item] = {}
    skipped: Counter[str] = Counter()
    stray = ""
    for index in shuffled(rows, plan):
        label = canonical(rows[index].label or "") if labels else ""
        try:
            if label and label not in labels:
                stray = stray or label[:40]
                raise InkfillError(f"has a label, such as {stray!r}, that is not one of {', '.join(labels)}")
            if len(whole := cut(rows[index].text, plan.sentences)) > TEXT_CHARACTERS:
                raise InkfillError(f"is over {TEXT_CHARACTERS:,} characters (--sentences cuts texts)")
            text = clause(whole, plan.seed) if task.kind == ANCHORS else whole
            if likeness(text) in items:
                raise InkfillError("repeats another")
            masks = {rate: _mask(text, task, rate, plan.seed) for rate in rates}
        except InkfillError as reason:
            skipped[str(reason)] += 1
            continue
        items[likeness(text)] = Item(index + 1, text, whole, label or None, masks)
        if len(items) == plan.limit:
            break
    if not items:
        raise InkfillError(f"{plan.data} has no text to evaluate: each {', or '.join(skipped)}.")
    return list(items.values()), skipped


def _mask(text: str, task: MaskingTask, rate: float, seed: int) -> Mask:
    if task.whole_sentence:
        return mask_sentence(text, task.kind == KEYWORDS, seed)
    if task.kind == ANCHORS:
        return mask_around_anchors(text, seed)
    return mask_runs(text, rate, task.blanks, seed) if task.kind == BLANKS else mask(text, rate, seed)
