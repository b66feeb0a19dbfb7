"""The metrics. To add one, write a function under `@metric`: results.json, intervals, tests and tables follow.

A metric takes one system's scored outputs, and returns None where it does not apply. Otherwise it returns a function
from positions among those outputs to its value over just them, which is called once more for each text left out;
or, where that would be slow, a `Pooled`, which has those values already.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from types import ModuleType
from typing import Literal

import numpy as np

from core.evaluation.comparison import pooled
from core.evaluation.comparison.folder import SystemOutput
from core.evaluation.comparison.items import Item
from core.evaluation.comparison.masks import Mask
from core.evaluation.comparison.pooled import Pooled
from core.evaluation.comparison.tasks import ANCHORS, BLANKS, KINDS, SENTENCE_KINDS, WORDS
from core.text.sentences import word_runs, words

RESEARCH_EXTRA = 'sacrebleu and NLTK, which `pip install ".[research]"` adds in the Inkfill folder'


@dataclass(frozen=True)
class Scored:
    """An output, with what the judges made of its text."""

    item: Item
    mask: Mask
    output: SystemOutput
    text: str
    nats: float | None = None
    tokens: int | None = None
    judged: str | None = None
    relevance: float | None = None
    fooled: bool | None = None

    @property
    def pair(self) -> tuple[str, str]:
        """Returns what was written and the truth. A missing sentence is compared alone; other fills, as whole texts."""
        return (self.output.fills[0], self.mask.answers[0]) if self.mask.position else (self.text, self.item.text)


Statistic = Callable[[np.ndarray], float]
Measure = Callable[[Sequence[Scored]], Statistic | Pooled | None]
Reads = Literal["text", "fills", "truth"]
"""What a metric reads: the filled text (or a judge's view of it), the fills' tokens, or a `Scored.pair`."""


@dataclass(frozen=True)
class Metric:
    title: str
    measure: Measure
    digits: int
    most: float
    """The metric's largest possible value. The smallest is always 0."""
    ratio: bool
    """Whether intervals and tests are made on its logarithm, so that systems are compared by a ratio."""
    tested: bool
    shown: Collection[str]
    """The kinds of task whose tables show it, and whose tests include it. results.json has it wherever it applies."""
    reads: Reads


METRICS: dict[str, Metric] = {}


def metric(
    title: str,
    digits: int = 3,
    most: float = 1.0,
    ratio: bool = False,
    tested: bool = True,
    shown: Collection[str] = KINDS,
    reads: Reads = "text",
) -> Callable[[Measure], Measure]:
    """The function's name is the metric's key in results.json."""

    def register(measure: Measure) -> Measure:
        METRICS[measure.__name__] = Metric(title, measure, digits, most, ratio, tested, shown, reads)
        return measure

    return register


def has_research_extra() -> bool:
    """Whether sacrebleu and NLTK are installed, which the metrics that read tokens need."""
    return all(map(find_spec, ("sacrebleu", "nltk")))


def mean_of(values: Sequence[float | None]) -> Statistic | None:
    if None in values:
        return None
    array = np.array(values, float)
    return lambda kept: float(array[kept].mean())


def distinct(text: str, length: int) -> float:
    """Distinct runs of words, over the text's length in words."""
    said = words(text)
    return len(word_runs(said, length)) / max(len(said), 1)


def macro_f1(truths: Sequence[str | None], verdicts: Sequence[str | None]) -> Statistic:
    """The mean F1 of the labels among the truths. A text with no truth counts for nothing."""
    labels = {label: index for index, label in enumerate(dict.fromkeys(filter(None, truths)))}
    other = len(labels)
    true = np.array([labels.get(truth or "", other) for truth in truths])
    said = np.where(true == other, other, [labels.get(verdict or "", other) for verdict in verdicts])

    def value(kept: np.ndarray) -> float:
        hits, wanted, given = (
            np.bincount(each, minlength=other + 1)[:other]
            for each in (true[kept][true[kept] == said[kept]], true[kept], said[kept])
        )
        return float(np.mean(2 * hits / np.maximum(wanted + given, 1)))

    return value


def _ngrams() -> ModuleType:
    from core.evaluation.comparison import ngrams  # it needs the research extra

    return ngrams


@metric("Perplexity", digits=1, most=math.inf, ratio=True)
def perplexity(outputs: Sequence[Scored]) -> Statistic:
    nats, tokens = np.array([(each.nats, each.tokens) for each in outputs]).T
    return lambda kept: math.exp(nats[kept].sum() / tokens[kept].sum())


@metric("Dist-1", shown=[WORDS])
def dist_1(outputs: Sequence[Scored]) -> Statistic | None:
    return mean_of([distinct(each.text, 1) for each in outputs])


@metric("Dist-2", shown=[WORDS])
def dist_2(outputs: Sequence[Scored]) -> Statistic | None:
    return mean_of([distinct(each.text, 2) for each in outputs])


@metric("Dist-3", shown=[WORDS])
def dist_3(outputs: Sequence[Scored]) -> Statistic | None:
    return mean_of([distinct(each.text, 3) for each in outputs])


@metric("BLEU", digits=2, most=100, shown=[BLANKS, ANCHORS, *SENTENCE_KINDS], reads="truth")
def bleu(outputs: Sequence[Scored]) -> Pooled:
    return _ngrams().bleu([each.pair for each in outputs], 4)


@metric("BLEU-2", digits=2, most=100, shown=SENTENCE_KINDS, reads="truth")
def bleu_2(outputs: Sequence[Scored]) -> Pooled:
    return _ngrams().bleu([each.pair for each in outputs], 2)


@metric("NIST-2", digits=2, most=math.inf, shown=[], reads="truth")
def nist_2(outputs: Sequence[Scored]) -> Pooled:
    return _ngrams().nist([each.pair for each in outputs], 2)


@metric("NIST-4", digits=2, most=math.inf, shown=SENTENCE_KINDS, reads="truth")
def nist_4(outputs: Sequence[Scored]) -> Pooled:
    return _ngrams().nist([each.pair for each in outputs], 4)


@metric("METEOR", shown=[BLANKS, ANCHORS, *SENTENCE_KINDS], reads="truth")
def meteor(outputs: Sequence[Scored]) -> Pooled | None:
    return _ngrams().meteor([each.pair for each in outputs]) if _ngrams().wordnet() else None


@metric("METEOR (stems only)", shown=[BLANKS, ANCHORS, *SENTENCE_KINDS], reads="truth")
def meteor_stems(outputs: Sequence[Scored]) -> Pooled | None:
    return None if _ngrams().wordnet() else _ngrams().meteor([each.pair for each in outputs])


@metric("Entropy-4", digits=2, most=math.inf, shown=SENTENCE_KINDS, reads="fills")
def entropy_4(outputs: Sequence[Scored]) -> Pooled | None:
    return pooled.entropy([_ngrams().counts(each.output.fills, 4) for each in outputs])


@metric("Fill Dist-1", shown=[ANCHORS, *SENTENCE_KINDS], reads="fills")
def fill_dist_1(outputs: Sequence[Scored]) -> Pooled | None:
    return pooled.distinct([_ngrams().counts(each.output.fills, 1) for each in outputs])


@metric("Fill Dist-2", shown=[ANCHORS, *SENTENCE_KINDS], reads="fills")
def fill_dist_2(outputs: Sequence[Scored]) -> Pooled | None:
    return pooled.distinct([_ngrams().counts(each.output.fills, 2) for each in outputs])


@metric("Length", digits=1, most=math.inf, shown=[BLANKS, ANCHORS, *SENTENCE_KINDS], reads="fills")
def length(outputs: Sequence[Scored]) -> Pooled:
    return pooled.mean([_ngrams().counts(each.output.fills, 1).total() for each in outputs])


@metric("AdverSuc", shown=SENTENCE_KINDS)
def adversarial_success(outputs: Sequence[Scored]) -> Pooled | None:
    verdicts = [each.fooled for each in outputs if each.fooled is not None]
    return pooled.mean(verdicts) if verdicts else None


@metric("Accuracy")
def accuracy(outputs: Sequence[Scored]) -> Statistic | None:
    if not any(each.item.label and each.judged for each in outputs):
        return None
    return macro_f1([each.item.label for each in outputs], [each.judged for each in outputs])


@metric("Own relevance")
def relevance(outputs: Sequence[Scored]) -> Statistic | None:
    return mean_of([each.relevance for each in outputs])


# A test of times would make the other tests' corrected p-values depend on how busy the machine was.
@metric("Seconds", digits=2, most=math.inf, tested=False)
def seconds(outputs: Sequence[Scored]) -> Statistic | None:
    return mean_of([each.output.seconds for each in outputs])
