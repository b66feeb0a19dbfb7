"""Rating studies, as their owner sees them. Raters come in through `Studies.rating`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from random import Random

from sqlalchemy import delete, func, insert, or_, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_rows as rows
from core.store.database import Database
from core.store.models import now
from core.store.study_import import Imported, import_ratings
from core.store.study_models import AnswerRow, AssignmentRow, OutputRow, RaterRow, StudyRow, UnitRow
from core.store.study_rating import RatingDesk
from core.store.study_sitting import LOTS
from core.studies import limits
from core.studies.assignment import starting_sides
from core.studies.naming import FIELDS, checked
from core.studies.outputs import NewStudy, with_defaults
from core.studies.plan import ADJUSTABLE, WORDING, Plan, check_limit, check_name
from core.studies.progress import towards_target
from core.studies.records import ForeignRatings, Output, Rater, Rating, Snapshot, Study, Unit


@dataclass(frozen=True)
class Listed:
    study: Study
    units: int
    raters: int
    """Everyone who joined, including those who are excluded or were screened out."""
    counted: int
    """The raters who are neither."""
    answered: int
    extra: int
    """As in the report's progress, `answered` counts towards the target and `extra` lies beyond it."""

    def as_json(self) -> dict[str, object]:
        study, planned = self.study, not self.study.imported
        return {
            "name": study.name,
            "design": study.plan.design,
            "status": study.status,
            "created_at": study.created_at.isoformat(timespec="seconds"),
            "raters": self.raters,
            "counted": self.counted,
            "answered": self.answered,
            "extra": self.extra,
            "wanted": self.units * study.plan.target if planned else None,
            "path": study.path if planned else None,
            "code": study.plan.code if planned else None,
        }


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.random = Random()
        self.rating = RatingDesk(database, self.random)

    def any_open(self) -> bool:
        """Whether a study is taking ratings."""
        with self._database.read() as session:
            return session.scalar(select(StudyRow.id).where(StudyRow.open.is_(True)).limit(1)) is not None

    def check_free(self, name: str) -> None:
        """Raises the error that `create` would raise for this name, so a caller can check before filling drafts."""
        with self._database.read() as session:
            rows.check_free(session, name)

    def create(self, name: str, new: NewStudy) -> Study:
        """Stores the study and opens it to raters. Its outputs never change afterwards."""
        sides = starting_sides(new.units, self.random)
        with self._database.write("create the study") as session:
            study = rows.add_study(session, name, new.plan, new.questions, imported=False)
            session.execute(insert(OutputRow), [vars(output) | {"study_id": study.id} for output in new.outputs])
            units = [
                {"study_id": study.id, "starts_swapped": sides[unit], "lot": self.random.randrange(LOTS)}
                | unit._asdict()
                for unit in new.units
            ]
            session.execute(insert(UnitRow), units)
            return rows.as_study(study)

    def add_ratings(self, name: str, foreign: ForeignRatings, replace: bool = False) -> Imported:
        """Imports all of the ratings, or none if there is an error. The study is created if it does not exist."""
        with self._database.write("import the ratings") as session:
            return import_ratings(session, name, foreign, replace)

    def set_open(self, name: str, open: bool) -> Study:
        with self._database.write("open the study" if open else "close the study") as session:
            study = rows.find(session, name)
            if open and study.imported:
                raise InkfillError(f"{study.name} was made from imported ratings, so it has no page for raters.")
            study.open = open
            return rows.as_study(study)

    def adjust(self, name: str, changes: Mapping[str, object]) -> Study:
        with self._database.write("change the study") as session:
            study = rows.find(session, name)
            before = Plan(**study.plan).model_dump()
            plan = with_defaults(checked(Plan, before | dict(changes)))
            changed = {key for key, value in plan.model_dump().items() if value != before[key]}
            if fixed := changed - ADJUSTABLE - WORDING:
                raise InkfillError(f"{FIELDS[min(fixed)]} cannot change once a study is made. Create another study.")
            counted = select(RaterRow.id).where(RaterRow.study_id == study.id, RaterRow.excluded.is_(False))
            if changed & WORDING and session.scalar(counted.where(RaterRow.token.is_not(None)).limit(1)):
                raise InkfillError(
                    f"Raters have read the {min(changed & WORDING)}, so it cannot change. "
                    "If they were only trying the study, exclude them first."
                )
            if "target" in changed:
                wanted = len(rows.unit_ids(session, study)) * plan.target * len(study.questions)
                check_limit(wanted, limits.RATINGS, "ratings")
            study.plan = plan.model_dump()
            return rows.as_study(study)

    def exclude(self, name: str, raters: Sequence[str], excluded: bool = True) -> None:
        """Their answers stay stored, but leave the results, and their units are given to others.

        A rater is named by pseudonym or by id.
        """
        with self._database.write("change the raters") as session:
            study = rows.find(session, name)
            for given in raters:
                key = check_name(given, "The rater's id").casefold()
                named = or_(RaterRow.pseudonym == key, RaterRow.key == key)
                query = select(RaterRow).where(RaterRow.study_id == study.id, named)
                if not (rater := session.scalar(query.order_by(RaterRow.id))):
                    raise InkfillError(f"{study.name} has no rater called {given}.")
                rater.excluded = excluded
            rows.recount(session, UnitRow.study_id == study.id)

    def delete(self, name: str) -> None:
        with self._database.write("delete the study") as session:
            session.execute(delete(StudyRow).where(StudyRow.id == rows.find(session, name).id))

    def snapshot(self, name: str) -> Snapshot:
        with self._database.read() as session:
            study = rows.find(session, name)
            columns = (getattr(OutputRow, field.name) for field in fields(Output))
            outputs = session.execute(select(*columns).where(OutputRow.study_id == study.id).order_by(OutputRow.id))
            held = (
                select(AssignmentRow.unit_id)
                .join(RaterRow)
                .where(RaterRow.study_id == study.id, rows.COUNTS, AssignmentRow.held_until > now())
            )
            units = {id: unit for unit, id in rows.unit_ids(session, study).items()}
            return Snapshot(
                rows.as_study(study),
                [Output(*output) for output in outputs],
                list(units.values()),
                _raters(session, study),
                _ratings(session, study, units),
                Counter(units[id] for id in session.scalars(held) if id),
            )

    def list(self) -> list[Listed]:
        """Returns all studies, newest first."""
        joined = select(RaterRow.study_id, func.count()).group_by(RaterRow.study_id)
        queries = (
            select(UnitRow.study_id, func.count()).group_by(UnitRow.study_id),
            joined,
            joined.where(RaterRow.excluded.is_(False), RaterRow.screened_out.is_(False)),
        )
        with self._database.read() as session:
            counts = [{row[0]: row[1] for row in session.execute(query)} for query in queries]
            judged, listed = _units_by_raters(session), []
            for row in session.scalars(select(StudyRow).order_by(StudyRow.id.desc())):
                study = rows.as_study(row)
                units, raters, counted = (count.get(row.id, 0) for count in counts)
                listed.append(Listed(study, units, raters, counted, *towards_target(study, judged[row.id])))
            return listed


def _units_by_raters(session: Session) -> dict[int, dict[int, int]]:
    """For each study, counts the units that have been answered by each number of raters who are not excluded."""
    each = (
        select(RaterRow.study_id, func.count().label("raters"))
        .join(AssignmentRow)
        .where(AssignmentRow.answered_at.is_not(None), AssignmentRow.unit_id.is_not(None), rows.COUNTS)
        .group_by(RaterRow.study_id, AssignmentRow.unit_id)
        .subquery()
    )
    found: dict[int, dict[int, int]] = defaultdict(dict)
    for study, raters, units in session.execute(select(each, func.count()).group_by(*each.c)):
        found[study][raters] = units
    return found


def _raters(session: Session, study: StudyRow) -> list[Rater]:
    query = (
        select(AssignmentRow.rater_id, AssignmentRow.passed, func.count())
        .join(RaterRow)
        .where(RaterRow.study_id == study.id, AssignmentRow.answered_at.is_not(None))
        .group_by(AssignmentRow.rater_id, AssignmentRow.passed)
    )
    # An attention check is passed or failed, and `passed` is None for a unit.
    answered = Counter({(rater, passed): count for rater, passed, count in session.execute(query)})
    stored = [field.name for field in fields(Rater) if hasattr(RaterRow, field.name)]
    return [
        Rater(
            **{name: getattr(row, name) for name in stored},
            checks_passed=answered[row.id, True],
            checks_failed=answered[row.id, False],
            cut_short=bool(row.finished_at) and sum(answered[row.id, each] for each in (True, False, None)) < row.total,
        )
        for row in session.scalars(select(RaterRow).where(RaterRow.study_id == study.id).order_by(RaterRow.id))
    ]


def _ratings(session: Session, study: StudyRow, units: dict[int, Unit]) -> list[Rating]:
    given = AssignmentRow
    query = (
        select(given.unit_id, RaterRow.pseudonym, AnswerRow.criterion, AnswerRow.value, given.position, given.swapped)
        .add_columns(given.shown_at, given.answered_at, given.corrections)
        .select_from(given)
        .join(RaterRow)
        .join(AnswerRow)
        .where(RaterRow.study_id == study.id, given.unit_id.is_not(None))
        .order_by(given.id, AnswerRow.criterion)
    )
    ratings = []
    for unit, rater, criterion, value, position, swapped, shown, answered, corrections in session.execute(query):
        seconds, at = (round((answered - shown).total_seconds(), 2), answered) if shown else (None, None)
        ratings.append(Rating(units[unit], rater, criterion, value, position, swapped, seconds, at, corrections))
    return ratings
