"""What the parts of the studies store share: finding a study, and counting who has taken a unit."""

import secrets
from dataclasses import asdict

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store.study_models import AssignmentRow, RaterRow, StudyRow, UnitRow
from core.studies import limits
from core.studies.plan import Plan, check_name
from core.studies.records import Question, Study, Unit

COUNTS = RaterRow.excluded.is_(False) & or_(
    AssignmentRow.answered_at.is_not(None), AssignmentRow.held_until.is_not(None)
)
"""Whether an assignment, joined to its rater, uses up one of its unit's places."""


def look_up(session: Session, name: str) -> StudyRow | None:
    return session.scalar(select(StudyRow).where(StudyRow.key == check_name(name, "The study's name").casefold()))


def find(session: Session, name: str) -> StudyRow:
    if row := look_up(session, name):
        return row
    raise InkfillError(f"There is no study called {name}. Check the list of studies.", "no-study")


def check_free(session: Session, name: str) -> None:
    if look_up(session, name):
        raise InkfillError(f"There is already a study called {name}. Choose another name, or delete that study.")
    if session.execute(select(func.count(StudyRow.id))).scalar_one() >= limits.STUDIES:
        raise InkfillError(f"There are {limits.STUDIES:,} studies, which is the limit. Export and delete some.")


def add_study(session: Session, name: str, plan: Plan, questions: list[Question], imported: bool) -> StudyRow:
    check_free(session, name)
    name = check_name(name, "The study's name")
    row = StudyRow(
        key=name.casefold(),
        name=name,
        link=secrets.token_hex(12),
        open=not imported,
        imported=imported,
        plan=plan.model_dump(),
        questions=[asdict(question) for question in questions],
    )
    session.add(row)
    session.flush()
    return row


def as_study(row: StudyRow) -> Study:
    questions = [Question(**question) for question in row.questions]
    return Study(row.name, row.link, row.created_at, row.open, row.imported, Plan(**row.plan), questions)


def unit_ids(session: Session, study: StudyRow) -> dict[Unit, int]:
    query = select(UnitRow.id, UnitRow.item, UnitRow.system, UnitRow.versus).where(UnitRow.study_id == study.id)
    return {Unit(*unit): id for id, *unit in session.execute(query.order_by(UnitRow.id))}


def new_pseudonym() -> str:
    return f"r-{secrets.token_hex(6)}"


def recount(session: Session, which: ColumnElement[bool]) -> None:
    """Sets `taken` for these units by counting their assignments again, so that errors cannot build up."""
    session.flush()
    taken = select(func.count(AssignmentRow.id)).join(RaterRow).where(AssignmentRow.unit_id == UnitRow.id, COUNTS)
    statement = update(UnitRow).where(which).values(taken=taken.scalar_subquery())
    session.execute(statement, execution_options={"synchronize_session": False})
