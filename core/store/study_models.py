"""The tables of rating studies. Deleting a study deletes its rows in all of them."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from core.store.models import Base, now


class StudyRow(Base):
    __tablename__ = "studies"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    """The name, case-folded."""
    name: Mapped[str]
    link: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    open: Mapped[bool]
    imported: Mapped[bool]
    plan: Mapped[dict[str, Any]]
    questions: Mapped[list[Any]]


class OutputRow(Base):
    __tablename__ = "study_outputs"
    __table_args__ = (UniqueConstraint("study_id", "item", "system"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    item: Mapped[str]
    system: Mapped[str]
    text: Mapped[str]
    attribute: Mapped[str]
    context: Mapped[str]
    origin: Mapped[dict[str, Any]]


class UnitRow(Base):
    __tablename__ = "study_units"
    __table_args__ = (Index(None, "study_id", "taken", "lot"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    item: Mapped[str]
    system: Mapped[str]
    versus: Mapped[str]
    starts_swapped: Mapped[bool] = mapped_column(default=False)
    taken: Mapped[int] = mapped_column(default=0)
    """How many raters who are not excluded have answered it or hold it. `recount` alone writes this."""
    lot: Mapped[int] = mapped_column(default=0)
    """A random number, redrawn at each assignment. It shuffles units with equal `taken` in the index."""


class RaterRow(Base):
    __tablename__ = "study_raters"
    __table_args__ = (UniqueConstraint("study_id", "key"), UniqueConstraint("study_id", "pseudonym"))

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    key: Mapped[str]
    """The name, case-folded."""
    name: Mapped[str]
    pseudonym: Mapped[str]
    token: Mapped[str | None] = mapped_column(unique=True)
    prolific_study: Mapped[str | None]
    prolific_session: Mapped[str | None]
    joined_at: Mapped[datetime] = mapped_column(default=now)
    """When the rater joined, which is also when they gave consent."""
    finished_at: Mapped[datetime | None]
    excluded: Mapped[bool] = mapped_column(default=False)
    imported_flags: Mapped[list[Any]] = mapped_column(default=list)
    total: Mapped[int] = mapped_column(default=0)
    """How many units and checks they are to get."""
    check_positions: Mapped[list[Any]] = mapped_column(default=list)
    screened_out: Mapped[bool] = mapped_column(default=False, server_default=false())
    same_browser_as: Mapped[str | None]
    """The pseudonym of an earlier rater whose token their browser held when they joined."""


class AssignmentRow(Base):
    """A unit or an attention check, given to a rater. An imported one has no position, side or time shown."""

    __tablename__ = "study_assignments"
    __table_args__ = (UniqueConstraint("rater_id", "unit_id"), UniqueConstraint("rater_id", "position"))

    id: Mapped[int] = mapped_column(primary_key=True)
    rater_id: Mapped[int] = mapped_column(ForeignKey("study_raters.id", ondelete="CASCADE"))
    unit_id: Mapped[int | None] = mapped_column(ForeignKey("study_units.id", ondelete="CASCADE"), index=True)
    position: Mapped[int | None]
    swapped: Mapped[bool | None]
    expected: Mapped[int | None]
    """The answer that an attention check asks for."""
    passed: Mapped[bool | None]
    shown_at: Mapped[datetime | None]
    held_until: Mapped[datetime | None] = mapped_column(index=True)
    """Until when the unit is reserved for this rater. It is None once the unit is answered or the time has run out."""
    answered_at: Mapped[datetime | None]
    revision: Mapped[int] = mapped_column(default=0)
    """Goes up when the answers or the unit change. A rater sends it with an answer, so that a stale one is refused."""
    corrections: Mapped[int] = mapped_column(default=0)


class AnswerRow(Base):
    __tablename__ = "study_answers"

    assignment_id: Mapped[int] = mapped_column(
        ForeignKey("study_assignments.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    criterion: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[int]
