"""Fits the weights of `steering/fitted_ranking.py` to labelled fills, and gathers more fills to label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from threading import Event
from typing import Any
from unittest.mock import patch

import numpy as np
from pydantic import BaseModel
from scipy.optimize import minimize
from scipy.special import expit

from core.decoding.proposer import Ask, Proposal
from core.engine.engine import Engine
from core.evaluation.keep_rate import Case, answer
from core.evaluation.report import EvaluationReport
from core.steering.evidence import Evidence, features, gather

_PULL = 1.0  # towards zero, for each weight
_FOLDS = 6
_POOR = 0.25  # a blank is called poor if less than this share of such firsts were kept
_BOUNDS = {
    # Most tuning fills are on target through the prompt alone, so a free fit gives the discriminator little weight.
    # But blends, users' own attributes and retraining all act through it.
    "relevance": (0.7, None),
    # A changed fact is rare among the tuning rewrites, and costs a writer far more than an awkward phrase does.
    "facts": (None, -1.5),
    "respelt": (None, -1.0),
    "claims": (None, -0.1),
    "contradicts": (None, -1.0),
    "follows": (0.1, None),
    # Few tuning blanks have an instruction, too few to be trusted with a weight's sign.
    "heed": (0.8, None),
    "bridge": (0.2, None),
    "invented": (None, 0.0),
}


class Labelled(BaseModel):
    case: str
    """Fills with the same case were rivals for one blank."""
    evidence: Evidence
    keep: bool


def collect(engine: Engine, cases: Iterable[Case], model: str, seed: int) -> Iterator[dict[str, Any]]:
    """The rivals for each case's first blank in its last column, as rows whose `keep` is still to be set."""
    rows: list[list[Evidence]] = []
    proposer = engine._models.proposer(model)
    propose, entailment = proposer.propose, engine._models.entailment

    def recording(asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        results = propose(asks, stop)
        column = min(1, len(asks) - 1)  # the steered column's ask is the second, and may be followed by its twin
        rivals = {each.text: each for drawn in reversed(results[column:]) for each in drawn}
        rows.append(gather(asks[column].leads, list(rivals.values()), engine._models.reader, entailment))
        return results

    with patch.object(proposer, "propose", recording), patch.object(engine._models, "proposer", lambda _: proposer):
        for place, _ in enumerate(answer(engine, cases, model, seed=seed)):
            for each in rows[0] if rows else []:
                yield {"case": f"{place}-{seed}", "evidence": asdict(each), "keep": None}
            rows.clear()


def fit(rows: Sequence[Labelled]) -> tuple[dict[str, dict[str, float]], EvaluationReport]:
    """The weights for each task, and how often they put a keeper first among fills that they were not fitted on."""
    by_task: dict[str, dict[str, list[Labelled]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_task[row.evidence.task][row.case].append(row)
    fitted: dict[str, dict[str, float]] = {}
    report = EvaluationReport({})
    for task, cases in sorted(by_task.items()):
        names = list(features(next(iter(cases.values()))[0].evidence))
        groups = [
            (np.array([list(features(row.evidence).values()) for row in case]), np.array([row.keep for row in case]))
            for case in cases.values()
        ]
        # Rivals drawn for one draft with different seeds stay in one fold.
        drafts = [case[0].evidence.before + case[0].evidence.original for case in cases.values()]
        folds = np.unique(drafts, return_inverse=True)[1] % _FOLDS
        held_out = 0
        for fold in range(_FOLDS):
            weights = _weights([each for each, own in zip(groups, folds, strict=True) if own != fold], names)
            held_out += sum(
                kept[np.argmax(x @ weights)] for (x, kept), own in zip(groups, folds, strict=True) if own == fold
            )
        weights = _weights(groups, names)
        fitted[task] = {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
        if task != "rewrite":
            fitted[task]["poor"] = _poor(groups, weights * (np.array(names) != "relevance"))
        chance, possible = sum(kept.mean() for _, kept in groups), sum(kept.any() for _, kept in groups)
        report.figures[task] = (
            f"{held_out} of {len(groups)} firsts kept; {chance:.0f} by chance, and at most {possible}"
        )
    return fitted, report


def _weights(groups: Sequence[tuple[np.ndarray, np.ndarray]], names: Sequence[str]) -> np.ndarray:
    """A logistic model of which of two rivals was kept. Each blank weighs the same, however many pairs it has."""
    pairs = [(x[kept][:, None] - x[~kept][None]).reshape(-1, len(names)) for x, kept in groups]
    shares = np.concatenate([np.full(len(each), 3 / max(len(each), 1)) for each in pairs])
    gaps = np.concatenate(pairs)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = gaps @ weights
        value = shares @ np.logaddexp(0, -margins) + _PULL * weights @ weights
        return value, 2 * _PULL * weights - (shares * expit(-margins)) @ gaps

    bounds = [_BOUNDS.get(name, (None, None)) for name in names]
    return minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x


def _poor(groups: Sequence[tuple[np.ndarray, np.ndarray]], weights: np.ndarray) -> float:
    """The highest score such that few of the blanks whose best fill scored less had a keeper first."""
    firsts = sorted((float(np.max(x @ weights)), bool(kept[np.argmax(x @ weights)])) for x, kept in groups)
    kept = np.cumsum([each for _, each in firsts]) / np.arange(1, len(firsts) + 1)
    low = [score for (score, was_kept), share in zip(firsts, kept, strict=True) if share <= _POOR and not was_kept]
    return round(max(low, default=firsts[0][0] - 1), 2)
