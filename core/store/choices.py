"""Stores what writers did with suggestions. A choice holds no text of the draft or of a suggestion."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import func, select
from sqlalchemy.orm import Mapped, mapped_column

from core.base import limits
from core.base.schema import Input, Term
from core.store.database import Database
from core.store.models import Base, PropertyRow, VisitorRow, now

Outcome = Literal["accepted", "edited", "dismissed", "passed"]
ColumnName = Literal["unmodified", "steered"]
_Count = Annotated[int, Field(ge=0, le=1_000)]
_TRIED = "retraining-tried:"


class Choice(Input):
    """What a writer did with the suggestions for one passage."""

    outcome: Outcome
    column: ColumnName | None = None
    rank: _Count | None = None
    """Where the suggestion that was taken, edited or dismissed stood, from 0. Both are None if none was singled out."""
    unmodified: _Count
    steered: _Count
    """How many suggestions each column showed."""
    model: Annotated[str, StringConstraints(max_length=1_000)]
    versions: dict[Term, Annotated[int, Field(ge=0, lt=2**31)]] = Field(default={}, max_length=8 * limits.ATTRIBUTES)
    """Maps each attribute that steered to its version."""

    @model_validator(mode="after")
    def _was_shown(self) -> Self:
        if (self.column is None) != (self.rank is None) or (self.outcome == "passed" and self.column):
            raise ValueError("give both column and rank or neither, and neither for a pass")
        if self.column and (self.rank or 0) >= getattr(self, self.column):
            raise ValueError("the rank is beyond the suggestions that were shown")
        return self


class ChoiceRow(Base):
    __tablename__ = "choices"

    writer: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    """The page makes this up, so that a choice that is sent twice is counted once."""
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    outcome: Mapped[str]
    column: Mapped[str | None]
    rank: Mapped[int | None]
    unmodified: Mapped[int]
    steered: Mapped[int]
    model: Mapped[str]
    versions: Mapped[str]
    """JSON with sorted keys. It is kept as text, since PostgreSQL cannot group by JSON."""


@dataclass(frozen=True)
class Tally:
    """How many times one writer made the same choice."""

    writer: str
    choice: Choice
    count: int


class Choices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, writer: str, key: str, choice: Choice, visitor: bool = False) -> None:
        """Stores a choice, once for each key. For a `visitor`, it also stores the time of their first consent."""
        values = choice.model_dump() | {"versions": json.dumps(choice.versions, sort_keys=True)}
        with self._database.write("save the choice") as session:
            if visitor and not session.get(VisitorRow, writer):
                session.add(VisitorRow(writer=writer))
            if not session.get(ChoiceRow, (writer, key)):
                session.add(ChoiceRow(writer=writer, key=key, **values))

    def tallies(self) -> list[Tally]:
        columns = [getattr(ChoiceRow, name) for name in ("writer", *Choice.model_fields)]
        with self._database.read() as session:
            rows = session.execute(select(func.count(), *columns).group_by(*columns)).all()
        found = []
        for count, writer, *values in rows:
            fields = dict(zip(Choice.model_fields, values, strict=True))
            found.append(Tally(writer, Choice(**fields | {"versions": json.loads(fields["versions"])}), count))
        return found

    def mark_retraining(self, attribute: str, time: datetime) -> None:
        """Records that a retraining, accepted or not, has considered the choices up to this time."""
        with self._database.write("record the retraining") as session:
            session.merge(PropertyRow(key=_TRIED + attribute, value=time.isoformat()))

    def since_retraining(self, most: int) -> Counter[str]:
        """Counts each attribute's accepts since its last retraining, among the `most` newest accepts."""
        accepts = select(ChoiceRow.versions, ChoiceRow.created_at).where(ChoiceRow.outcome.in_(["accepted", "edited"]))
        with self._database.read() as session:
            marks = session.scalars(select(PropertyRow).where(PropertyRow.key.startswith(_TRIED)))
            tried = {mark.key.removeprefix(_TRIED): datetime.fromisoformat(mark.value) for mark in marks}
            rows = session.execute(accepts.order_by(ChoiceRow.created_at.desc()).limit(most)).all()
        return Counter(
            name for versions, time in rows for name in json.loads(versions) if name not in tried or time > tried[name]
        )
