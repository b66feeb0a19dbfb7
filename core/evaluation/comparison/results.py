"""From scored outputs to results.json. docs/evaluation.md describes it, and its fields are public."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from core.evaluation.comparison import estimates
from core.evaluation.comparison.design import TEMPLATE, Design, Trial
from core.evaluation.comparison.estimates import Figure, MetricComparison
from core.evaluation.comparison.folder import OUTPUTS, SystemOutput
from core.evaluation.comparison.metrics import METRICS, Scored, has_research_extra
from core.studies.statistics import Sample
from core.studies.systems import ORIGINALS, System

FORMAT = 1
"""Increase this when a field of results.json changes its meaning, but not for new fields or metrics."""


@dataclass(frozen=True)
class TrialScore:
    masked: float | None
    failed: int
    metrics: dict[str, Figure]


@dataclass(frozen=True)
class Point(TrialScore):
    value: float


@dataclass(frozen=True)
class Curve:
    parameter: str
    system: str
    points: list[Point]


@dataclass(frozen=True)
class Position:
    """The figures over the texts whose missing sentence is at this position."""

    position: int
    texts: int
    systems: dict[str, dict[str, Figure]]


@dataclass(frozen=True)
class Judged:
    encoder: str
    fitted_on: int
    scored_on: int
    accuracy: Figure


@dataclass(frozen=True)
class ComparisonResults:
    format: int
    settings: dict[str, Any]
    versions: dict[str, Any]
    hardware: str
    texts: int
    compared: int
    judge: Judged | None
    no_accuracy: str | None
    adversary: Judged | None
    systems: dict[str, TrialScore]
    comparisons: list[MetricComparison]
    sweeps: list[Curve]
    positions: list[Position]
    notes: list[str]


class Analysis:
    """Computes all figures over the texts that every system filled, so that none gains by failing on hard ones.

    A system that failed on more than half of the texts gets no figures, and its failures do not shrink that set.
    """

    def __init__(
        self,
        design: Design,
        outputs: Mapping[Trial, Sequence[SystemOutput]],
        scored: Mapping[Trial, Mapping[int, Scored]],
    ) -> None:
        self._design, self._outputs = design, outputs
        self._items = list(scored[design.originals])
        kept = [trial for trial in outputs if 2 * len(scored[trial]) >= len(self._items)]
        common = [item for item in self._items if all(item in scored[trial] for trial in kept)]
        self.compared = len(common)
        self._used = {trial: [scored[trial][item] for item in common] for trial in kept if common}
        self._samples = {trial: _samples(trial.system, used) for trial, used in self._used.items()}

    def systems(self) -> dict[str, TrialScore]:
        return {str(trial.system): self._score(trial) for trial in self._design.table}

    def comparisons(self) -> list[MetricComparison]:
        shown = {name for name, metric in METRICS.items() if self._design.task.kind in metric.shown}
        samples = {str(trial.system): self._samples.get(trial, {}) for trial in self._design.tested}
        return estimates.compare({system: {n: own[n] for n in own.keys() & shown} for system, own in samples.items()})

    def sweeps(self) -> list[Curve]:
        return [
            Curve(s.parameter, str(s.system), [Point(**vars(self._score(t)), value=v) for v, t in s.points.items()])
            for s in self._design.sweeps
        ]

    def positions(self) -> list[Position]:
        places = defaultdict(list)
        for index, each in enumerate(self._used.get(self._design.originals, [])):
            if each.mask.position:
                places[each.mask.position].append(index)
        used = {trial.system: self._used[trial] for trial in self._design.table if trial in self._used}
        return [
            Position(at, len(kept), {str(s): _figures(_samples(s, [own[i] for i in kept])) for s, own in used.items()})
            for at, kept in sorted(places.items())
        ]

    def notes(self) -> list[str]:
        notes, count = [], len(self._items)
        for trial, outputs in self._outputs.items():
            if errors := [output.error for output in outputs if output.error is not None]:
                rate = "" if trial in self._design.table else f" at a mask rate of {trial.mask_rate:g}"
                left = "" if trial in self._used else ", so it has no figures"
                notes.append(f"{trial.system}{rate} failed on {len(errors):,} of {count:,} texts{left}: {errors[0]}")
        if self.compared < count:
            notes.append(
                f"Every figure is over the {self.compared:,} of {count:,} texts that no compared system failed on. "
                f"{OUTPUTS} has the errors, and the same command tries those texts again."
            )
        return notes

    def _score(self, trial: Trial) -> TrialScore:
        masks = [each.mask for each in self._used.get(trial, [])]
        return TrialScore(
            sum(mask.masked for mask in masks) / sum(mask.words for mask in masks) if masks else None,
            sum(output.error is not None for output in self._outputs[trial]),
            _figures(self._samples.get(trial, {})),
        )


def _samples(system: System, outputs: Sequence[Scored]) -> dict[str, Sample]:
    """Computes the metrics that apply. A template is only compared with the truth, and the originals never are."""
    able = {"truth"} if system == TEMPLATE else {"text", "fills"} if system == ORIGINALS else {"text", "fills", "truth"}
    if not has_research_extra():
        able &= {"text"}
    return {
        name: estimates.jackknife(statistic, len(outputs), metric)
        for name, metric in METRICS.items()
        if metric.reads in able and (statistic := metric.measure(outputs))
    }


def _figures(samples: Mapping[str, Sample]) -> dict[str, Figure]:
    return {name: estimates.figure(sample, METRICS[name]) for name, sample in samples.items()}
