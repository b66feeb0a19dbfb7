"""How far a study has got. The list of studies and the report count in the same way."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.studies.outputs import raters_needed
from core.studies.raters import Conduct
from core.studies.records import Rating, Snapshot, Study


@dataclass(frozen=True)
class StudyProgress:
    """Only raters who are not excluded are counted. `wanted` is None for an imported study."""

    units: int
    complete: int
    """Units that have reached the target."""
    answered: int
    """Judgements that count towards the target, so never more than `wanted`."""
    extra: int
    """Judgements of units that had reached the target. They are in the results too."""
    wanted: int | None
    held: int
    """Judgements under way that are still wanted."""
    raters: int
    raters_needed: int | None
    finished: int
    flagged: int
    excluded: int
    screened_out: int


def towards_target(study: Study, units_by_raters: Mapping[int, int]) -> tuple[int, int]:
    """Takes how many units have each number of raters. Returns the judgements within the target, and beyond it."""
    given = sum(raters * units for raters, units in units_by_raters.items())
    over = sum(max(0, raters - study.plan.target) * units for raters, units in units_by_raters.items())
    return (given, 0) if study.imported else (given - over, over)


def study_progress(snapshot: Snapshot, counted: Sequence[Rating], raters: Sequence[Conduct]) -> StudyProgress:
    plan, units, planned = snapshot.study.plan, len(snapshot.units), not snapshot.study.imported
    counts = Counter(unit for unit, _ in {(rating.unit, rating.rater) for rating in counted})
    answered, extra = towards_target(snapshot.study, Counter(counts.values()))
    present = [each for each in raters if not each.rater.excluded]
    kept = [each for each in present if not each.rater.screened_out]
    return StudyProgress(
        units=units,
        complete=sum(count >= plan.target for count in counts.values()) if planned else units,
        answered=answered,
        extra=extra,
        wanted=units * plan.target if planned else None,
        held=sum(min(held, max(0, plan.target - counts[unit])) for unit, held in snapshot.held.items()),
        raters=len(kept),
        raters_needed=raters_needed(units, plan) if planned else None,
        finished=sum(each.rater.status in ("finished", "imported") for each in kept),
        flagged=sum(bool(each.flags) for each in kept),
        excluded=len(raters) - len(present),
        screened_out=len(present) - len(kept),
    )
