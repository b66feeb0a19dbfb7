"""How far steering moves each shipped attribute, by a judge on an encoder that the engine never uses."""

import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.attributes import fit
from core.attributes.corpora import CORPORA
from core.attributes.discriminator import Discriminator
from core.base.schema import FillRequest
from core.engine.engine import Engine
from core.evaluation.judges import LABEL_JUDGE
from core.evaluation.report import EvaluationReport, share
from core.files.texts import Row
from core.networks.embedder import MINILM, Embedder
from core.workshop.background import shipped_background
from core.workshop.create import Read
from core.workshop.shipped import examples_of, story_topics

_ROBERTA = "FacebookAI/roberta-base"
_JUDGE_EXAMPLES = 2_400
_FIGURE_4 = "___ of ___ and ___ of their ___ as ___ using the ___."


class Judge:
    def __init__(self, training: Sequence[Row], embed: Read) -> None:
        self._embed = embed
        self._model = make_pipeline(StandardScaler(), _head())
        self._model.fit(self._embed([row.text for row in training]), [row.label for row in training])
        self.labels: list[str] = self._model.classes_.tolist()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._model.predict(self._embed(texts))


def judge_for(name: str, data: Path, load: Callable[[str], Read] = Embedder) -> tuple[Judge, float]:
    """The judge, and its accuracy on real test sentences."""
    # Politeness is judged on RoBERTa, because e5 does poorly on it. e5's model card asks for the prefix.
    encoder, prefix = (load(_ROBERTA), "") if name == "politeness" else (load(LABEL_JUDGE), "query: ")
    if name == "topic":
        splits = story_topics(data, load(MINILM), shipped_background())[1]
        training, test = splits["train"][:_JUDGE_EXAMPLES], splits["test"]
    else:
        training = examples_of(name, data, "train", _JUDGE_EXAMPLES // len(CORPORA[name].labels))
        test = examples_of(name, data, "test")
    judge = Judge(training, lambda texts: encoder([prefix + text for text in texts]))
    return judge, share(judge([row.text for row in test]) == [row.label for row in test])


def measure_attribute(engine: Engine, name: str, judge: Judge, drafts: str = "report") -> EvaluationReport:
    """Each draft is steered to each label at the default settings. The best candidate of each column is judged."""
    listed = tomllib.loads(files("core.evaluation").joinpath("drafts.toml").read_text("utf-8"))[name][drafts]
    report, gains = EvaluationReport({}), []
    for label in judge.labels:
        requests = [FillRequest(draft=draft, attributes=[f"{name}:{label}"], seed=i) for i, draft in enumerate(listed)]
        results = [engine.fill(request) for request in requests]
        texts = [result.steered[0].text for result in results]
        before, after = judge([result.unmodified[0].text for result in results]), judge(texts)
        report.outputs += [f"{label}, judged {verdict}: {text}" for verdict, text in zip(after, texts, strict=True)]
        report.figures[label] = f"{share(before == label):.2f} -> {share(after == label):.2f}"
        gains.append(share(after == label) - share(before == label))
        if name == "field" and label in ("cs", "math") and drafts == "report":
            result = engine.fill(FillRequest(draft=_FIGURE_4, attributes=[f"field:{label}"], seed=0))
            report.outputs += [f"Figure 4, {label}: {candidate.text}" for candidate in result.steered]
    report.figures["mean gain in points"] = 100 * fmean(gains)
    return report


def score_shipped(discriminator: Discriminator, test: Sequence[Row], read: Read) -> EvaluationReport:
    examples = fit.Labelled.of(test, discriminator.labels)
    table = fit.confusion(discriminator.logits(read(examples.texts)), examples.allowed)
    recalls = dict(zip(discriminator.labels, (table.diagonal() / table.sum(axis=1)).tolist(), strict=True))
    return EvaluationReport({"test sentences": len(test), "accuracy": float(table.trace() / table.sum()), **recalls})


def _head() -> GridSearchCV:
    return GridSearchCV(LogisticRegression(class_weight="balanced"), {"C": [0.001, 0.004, 0.016]}, cv=3)
