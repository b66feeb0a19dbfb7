"""A study's report: its progress and results, with what a reader should know before trusting them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from core.studies.methods import methods
from core.studies.outputs import raters_needed, warnings
from core.studies.raters import Conduct, conduct
from core.studies.records import TIE, WIN, Rating, Snapshot, Study
from core.studies.results import Results, analyse

SIMULATED = "The ratings of this study are simulated. They try out the software, and are not results."
_FEW = 10  # With fewer raters or items than this, the report warns that intervals are wide.
_RELIABLE = 0.667  # the least alpha from which Krippendorff would draw tentative conclusions


@dataclass(frozen=True)
class StudyProgress:
    """How far a study has got, counting only raters who are not excluded. `wanted` is None for an imported study."""

    units: int
    complete: int
    """Units that have reached the target."""
    answered: int
    wanted: int | None
    held: int
    raters: int
    raters_needed: int | None
    finished: int
    flagged: int
    excluded: int


@dataclass(frozen=True)
class Report:
    study: Study
    progress: StudyProgress
    raters: list[Conduct]
    results: Results
    """Empty for a simulated study."""
    notes: list[str]
    methods: str

    def as_json(self) -> dict[str, Any]:
        """Returns the report in a form that is safe to share: raters have pseudonyms, and the link and code are left
        out.
        """
        means: dict[str, dict[str, float]] = {}
        for score in self.results.scores:
            means.setdefault(score.criterion, {})[score.system] = score.mean
        study = self.study
        return {
            "name": study.name,
            "design": study.plan.design,
            "simulated": study.plan.simulated,
            "status": study.status,
            "progress": asdict(self.progress),
            "means": means,
            **asdict(self.results),
            "raters": [rater.as_json() for rater in self.raters],
            "notes": self.notes,
            "methods": self.methods,
        }


def make_report(snapshot: Snapshot, without_flagged: bool = False) -> Report:
    study, raters = snapshot.study, conduct(snapshot)
    counted = [rating for rating in snapshot.ratings if not raters[rating.rater].rater.excluded]
    progress = _progress(snapshot, counted, list(raters.values()))
    if study.plan.simulated:
        return Report(study, progress, list(raters.values()), Results(), [SIMULATED], "")
    used = [rating for rating in counted if not (without_flagged and raters[rating.rater].flags)]
    criteria = list(dict.fromkeys([*study.plan.criteria, *(rating.criterion for rating in used)]))
    results = analyse(used, criteria, list(dict.fromkeys(output.system for output in snapshot.outputs)))
    notes = warnings(study.plan, study.questions, snapshot.outputs)
    if used:
        notes += _design_notes(snapshot, progress, used, without_flagged) + _result_notes(results)
    return Report(study, progress, list(raters.values()), results, notes, methods(snapshot, used, raters, results))


def _progress(snapshot: Snapshot, counted: Sequence[Rating], raters: Sequence[Conduct]) -> StudyProgress:
    plan, units, planned = snapshot.study.plan, len(snapshot.units), not snapshot.study.imported
    counts = Counter(unit for unit, _ in {(rating.unit, rating.rater) for rating in counted}).values()
    kept = [each for each in raters if not each.rater.excluded]
    return StudyProgress(
        units=units,
        complete=sum(count >= plan.target for count in counts) if planned else units,
        answered=sum(counts),
        wanted=units * plan.target if planned else None,
        held=snapshot.held,
        raters=len(kept),
        raters_needed=raters_needed(units, plan) if planned else None,
        finished=sum(bool(each.rater.finished_at or not each.rater.token) for each in kept),
        flagged=sum(bool(each.flags) for each in kept),
        excluded=len(raters) - len(kept),
    )


def _design_notes(
    snapshot: Snapshot, progress: StudyProgress, used: Sequence[Rating], without_flagged: bool
) -> list[str]:
    notes = []
    if progress.complete < progress.units:
        notes.append("Not everything has its target number of raters yet, so these results are provisional.")
    if progress.flagged:
        notes.append(
            f"Flagged raters ({progress.flagged:,}) are {'left out of' if without_flagged else 'in'} these results."
        )
    for noun, count in (("rater", len({r.rater for r in used})), ("item", len({r.unit.item for r in used}))):
        if count == 1:
            notes.append(f"With one {noun}, the intervals say nothing of how other {noun}s would differ.")
        elif count < _FEW:
            notes.append(f"With only {count} {noun}s, intervals are wide and tests find only large differences.")
    texts = {(output.item, output.system): output.text for output in snapshot.outputs if output.text}
    pairs = [(texts.get((item, system)), texts.get((item, versus))) for item, system, versus in snapshot.units]
    if same := sum(first is not None and first == second for first, second in pairs):
        notes.append(f"In {same:,} of the {len(pairs):,} pairs, the two texts are the same.")
    chose_a = [(r.value == WIN) != r.swapped for r in used if r.swapped is not None and r.value != TIE]
    if chose_a:
        notes.append(
            f"The side shown as A was chosen in {sum(chose_a) / len(chose_a):.0%} of the answers that chose one."
        )
    return notes


def _result_notes(results: Results) -> list[str]:
    notes = []
    if low := [criterion for criterion, alpha in results.alpha.items() if alpha is not None and alpha < _RELIABLE]:
        notes.append(f"Alpha is below {_RELIABLE} for {', '.join(low)}: rely on the means, and not on single ratings.")
    if None in results.alpha.values():
        notes.append("Alpha is undefined where nothing has two raters, or all the answers are the same.")
    if any(score.low is None for score in results.scores) or any(each.p is None for each in results.comparisons):
        notes.append("There is no interval or test where the ratings are too few, or do not vary.")
    return notes
