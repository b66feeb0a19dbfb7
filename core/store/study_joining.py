"""Decides who may join a study, and recognises a rater who has joined before."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_rows as rows
from core.store.study_models import AssignmentRow, RaterRow, StudyRow, UnitRow
from core.studies import limits
from core.studies.prolific import Prolific
from core.studies.raters import loose_id

CLOSED = "This study is closed, and is not taking new raters."
FULL = "This study has all the raters that it needs just now."


def linked(session: Session, link: str) -> StudyRow:
    if study := session.scalar(select(StudyRow).where(StudyRow.link == link, StudyRow.imported.is_(False))):
        return study
    raise InkfillError("There is no study at this link. Check that you have all of it.")


def refusal(session: Session, study: StudyRow, time: datetime) -> str:
    """Says why a new rater cannot join at this time, or returns "" if one can. It changes nothing."""
    if not study.open:
        return CLOSED
    if session.execute(select(func.count()).where(RaterRow.study_id == study.id)).scalar_one() >= limits.RATERS:
        return FULL
    own, target = UnitRow.study_id == study.id, study.plan["target"]
    if session.scalar(select(UnitRow.id).where(own, UnitRow.taken < target).limit(1)):
        return ""
    # `taken` still counts the reservations that have run out since the last rater was given a unit.
    freed = (
        select(UnitRow.id)
        .join(AssignmentRow)
        .join(RaterRow, RaterRow.id == AssignmentRow.rater_id)
        .where(own, rows.COUNTS, AssignmentRow.held_until < time)
        .group_by(UnitRow.id, UnitRow.taken)
        .having(UnitRow.taken - func.count() < target)
    )
    return "" if session.scalar(freed.limit(1)) else FULL


def holders(session: Session, study: StudyRow, tokens: Sequence[str]) -> list[RaterRow]:
    """Returns the raters who have these tokens, the latest to join first."""
    query = select(RaterRow).where(RaterRow.study_id == study.id, RaterRow.token.in_(tokens))
    return list(session.scalars(query.order_by(RaterRow.id.desc())))


def named(session: Session, study: StudyRow, name: str) -> RaterRow | None:
    """Returns the rater who joined with this id, or else with another spelling of it."""
    here = RaterRow.study_id == study.id
    if exact := session.scalar(select(RaterRow).where(here, RaterRow.key == name.casefold())):
        return exact
    loose = loose_id(name)
    others = session.execute(select(RaterRow.id, RaterRow.name).where(here).order_by(RaterRow.id)).all()
    return next((session.get(RaterRow, id) for id, other in others if loose_id(other) == loose), None)


def same_submission(rater: RaterRow, prolific: Prolific | None) -> bool:
    return prolific is not None and (rater.prolific_study, rater.prolific_session) == (prolific.study, prolific.session)
