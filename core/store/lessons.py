"""Stores two inputs to retraining: the owner's verdicts on edits, and examples offered by studies."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ForeignKeyConstraint, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from core.base.errors import InkfillError
from core.store.database import Database, is_id
from core.store.models import Base, EditRow

_GONE = "That example is no longer there. It may have been deleted."


class VerdictRow(Base):
    __tablename__ = "verdicts"
    __table_args__ = (ForeignKeyConstraint(["edit_id"], ["edits.id"], ondelete="CASCADE"),)

    edit_id: Mapped[int] = mapped_column(primary_key=True)
    blank: Mapped[int] = mapped_column(primary_key=True)
    attribute: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str | None]
    """Null where the owner excluded the sentence."""


class OfferRow(Base):
    __tablename__ = "offers"
    __table_args__ = {"sqlite_autoincrement": True}

    id: Mapped[int] = mapped_column(primary_key=True)
    attribute: Mapped[str] = mapped_column(index=True)
    source: Mapped[str]
    text: Mapped[str]
    label: Mapped[str]
    reviewed: Mapped[bool] = mapped_column(default=False)
    verdict: Mapped[str | None]


@dataclass(frozen=True)
class Offer:
    id: int
    source: str
    text: str
    label: str
    reviewed: bool
    verdict: str | None


class Lessons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offer(self, attribute: str, source: str, examples: Sequence[tuple[str, str]]) -> int:
        """Adds (text, label) pairs to what `attribute` can be retrained on. Returns how many were new."""
        with self._database.write("offer the examples") as session:
            known = session.execute(select(OfferRow.text, OfferRow.label).filter_by(attribute=attribute))
            seen = {(text, label) for text, label in known}
            new = [pair for pair in dict.fromkeys(examples) if pair not in seen]
            session.add_all(OfferRow(attribute=attribute, source=source, text=text, label=label) for text, label in new)
            return len(new)

    def offers(self, attribute: str) -> list[Offer]:
        """Returns the examples offered for the attribute, newest first."""
        query = select(OfferRow).filter_by(attribute=attribute).order_by(OfferRow.id.desc())
        with self._database.read() as session:
            return [Offer(r.id, r.source, r.text, r.label, r.reviewed, r.verdict) for r in session.scalars(query)]

    def verdicts(self, attribute: str) -> dict[tuple[int, int], str | None]:
        """Maps each (edit id, blank) to the label that the owner gave it, or to None if the owner excluded it."""
        with self._database.read() as session:
            rows = session.scalars(select(VerdictRow).filter_by(attribute=attribute))
            return {(row.edit_id, row.blank): row.label for row in rows}

    def judge_edit(self, attribute: str, edit: int, blank: int, reviewed: bool, label: str | None) -> None:
        """Stores the owner's verdict on one blank of an edit. If `reviewed` is false, the verdict is withdrawn."""
        with self._database.write("save the verdict") as session:
            if not is_id(edit) or session.scalar(select(EditRow.id).filter_by(id=edit)) is None:
                raise InkfillError(_GONE)
            session.execute(delete(VerdictRow).filter_by(edit_id=edit, blank=blank, attribute=attribute))
            if reviewed:
                session.add(VerdictRow(edit_id=edit, blank=blank, attribute=attribute, label=label))

    def judge_offer(self, attribute: str, offer: int, reviewed: bool, label: str | None) -> None:
        with self._database.write("save the verdict") as session:
            row = session.get(OfferRow, offer) if is_id(offer) else None
            if row is None or row.attribute != attribute:
                raise InkfillError(_GONE)
            row.reviewed, row.verdict = reviewed, label
