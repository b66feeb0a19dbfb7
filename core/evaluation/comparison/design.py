"""The rows of an evaluation's tables: its systems, their ablations and their sweeps."""

import math
from dataclasses import dataclass

from core.attributes.target import canonical
from core.base.errors import InkfillError
from core.evaluation.comparison.plan import ComparisonPlan
from core.evaluation.comparison.tasks import parse_task
from core.studies.systems import (
    DEFAULT_METHOD,
    GRADIENT,
    ORIGINALS,
    UNMODIFIED,
    System,
    number,
    parse_system,
    setting_name,
)

MASK_RATE = "mask-rate"
USUAL_VALUES = {
    "kl": (0.2, 0.3, 0.4, 0.5, 0.6),
    "delta": (0.008, 0.009, 0.01, 0.011, 0.012),
    MASK_RATE: (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
}
"""The default values of each sweep, which are those of the A-TIP paper's Figure 3."""
MOST_VALUES = 30


class _Template(System):
    def __str__(self) -> str:
        return self.model


TEMPLATE = _Template("template", "")
"""The system whose output is the draft with its blanks left open. Like the originals, it needs no engine."""


@dataclass(frozen=True)
class Trial:
    """One system at one mask rate: a row of a table."""

    system: System
    mask_rate: float


@dataclass(frozen=True)
class Sweep:
    parameter: str
    system: System
    points: dict[float, Trial]


class Design:
    def __init__(self, plan: ComparisonPlan) -> None:
        if plan.attribute and ":" in plan.attribute:
            raise InkfillError("Give --attribute a name alone, such as sentiment. Each text's own label is its target.")
        self.attribute = canonical(plan.attribute or "") or None
        self.task = task = parse_task(plan.task)
        if plan.judge_data and not (self.attribute or task.whole_sentence):
            raise InkfillError("--judge-data is for judging an attribute. Add --attribute NAME.")
        method = DEFAULT_METHOD if self.attribute else UNMODIFIED
        bare: list[System] = [TEMPLATE] if task.has_template else []
        typed = [each for each in plan.systems if not (bare and canonical(each) == str(TEMPLATE))]
        asked = list(dict.fromkeys([*bare, *(parse_system(each, method) for each in typed)]))
        if not self.attribute and (steered := [system for system in asked if system.steered]):
            raise InkfillError(f"{steered[0]} needs something to steer to. Add --attribute NAME.")
        systems = [each for system in asked for each in (*(_ablations(system) if plan.ablations else ()), system)]
        self.tested = [Trial(system, plan.mask_rate) for system in dict.fromkeys(systems)]
        self.originals = Trial(ORIGINALS, plan.mask_rate)
        self.table = list(dict.fromkeys([*self.tested, self.originals]))
        models = [system for system in asked if system != ORIGINALS]
        self.sweeps = [sweep for each in dict.fromkeys(plan.sweeps) for sweep in _sweeps(each, models, plan)]
        if len({(sweep.parameter, sweep.system) for sweep in self.sweeps}) < len(self.sweeps):
            raise InkfillError("A parameter is swept twice. Give all its values at once, as in --sweep kl=0.1,0.4.")
        rated = "mask_rate" in plan.model_fields_set or any(sweep.parameter == MASK_RATE for sweep in self.sweeps)
        if rated and not task.has_rate:
            raise InkfillError(f"The task {task} has no mask rate to set or sweep. Leave it out.")
        self.trials = list(dict.fromkeys([*self.table, *(t for sweep in self.sweeps for t in sweep.points.values())]))


def _ablations(system: System) -> list[System]:
    """Returns the A-TIP paper's ablations of a system: no steering (A-TIP/Dis), and no KL term (A-TIP/KL)."""
    if system.method == GRADIENT:
        return [system.unmodified, system.changed({"kl": 0, "delta": 0})]
    return [system.unmodified] if system.steered else []


def _sweeps(typed: str, systems: list[System], plan: ComparisonPlan) -> list[Sweep]:
    name, _, listed = typed.partition("=")
    name = MASK_RATE if canonical(name) == MASK_RATE else setting_name(name)
    if not listed and name not in USUAL_VALUES:
        raise InkfillError(f"Give the values to sweep, as in --sweep {name}=0.2,0.6.")
    values = sorted({number(each, f"--sweep {typed}") for each in listed.split(",")} if listed else USUAL_VALUES[name])
    if len(values) > MOST_VALUES or not all(map(math.isfinite, values)):
        raise InkfillError(f"A sweep takes up to {MOST_VALUES} finite values.")
    if name == MASK_RATE:
        if not 0 < values[0] <= values[-1] < 1:
            raise InkfillError("A mask rate is between 0 and 1, as in --sweep mask-rate=0.1,0.7.")
        return [Sweep(name, system, {rate: Trial(system, rate) for rate in values}) for system in systems]
    if not (able := [system for system in systems if system.takes(name)]):
        raise InkfillError(f"None of the systems has the setting {name}. Add one that has, such as t5:gradient.")
    return [Sweep(name, s, {value: Trial(s.changed({name: value}), plan.mask_rate) for value in values}) for s in able]
