"""Stores named drafts. Each belongs to one writer, and anyone else who asks for it is told that it does not exist."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.store.database import Database, is_id
from core.store.models import DraftRow, OriginalRow, now


@dataclass(frozen=True)
class DraftInfo:
    id: int
    name: str
    revision: int
    updated_at: datetime


@dataclass(frozen=True)
class SavedDraft(DraftInfo):
    text: str
    state: dict[str, Any]
    """Whatever else the editor keeps for this draft."""


class DraftConflict(InkfillError):
    """The draft was saved from elsewhere since the caller read it. `current` is what the store holds."""

    def __init__(self, current: SavedDraft) -> None:
        super().__init__("This draft was changed in another tab or window. Choose which version to keep.")
        self.current = current


class Drafts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, writer: str, name: str, text: str = "", state: dict[str, Any] | None = None, original: bytes | None = None
    ) -> SavedDraft:
        """Creates a draft. `original` is the file that it was opened from, needed to save it in that format."""
        row = DraftRow(writer=writer, name=_checked_name(name), revision=1, text=_checked_text(text), state=state or {})
        if original is not None and len(original) > limits.DOCUMENT_BYTES:
            raise InkfillError(f"The file is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB. Split it.")
        with self._database.write("save the draft") as session:
            held = session.execute(select(func.count(DraftRow.id)).where(DraftRow.writer == writer)).scalar_one()
            if held >= limits.SAVED_DRAFTS:
                raise InkfillError(f"You have {held:,} drafts, which is the limit. Delete one first.")
            session.add(row)
            session.flush()
            if original is not None:
                session.add(OriginalRow(draft_id=row.id, data=original))
            return _saved(row)

    def get(self, writer: str, id: int) -> SavedDraft:
        with self._database.read() as session:
            return _saved(_find(session, writer, id))

    def original(self, writer: str, id: int) -> bytes | None:
        with self._database.read() as session:
            row = session.get(OriginalRow, _find(session, writer, id).id)
            return row.data if row else None

    def save(self, writer: str, id: int, revision: int, text: str, state: dict[str, Any] | None = None) -> int:
        """Replace the text, and the state if given. Returns the new revision.

        `revision` is the one that the caller last read or saved: DraftConflict is raised if there is a newer one.
        """
        with self._database.write("save the draft") as session:
            row = _find(session, writer, id)
            if row.revision != revision:
                raise DraftConflict(_saved(row))
            row.text, row.revision, row.updated_at = _checked_text(text), revision + 1, now()
            if state is not None:
                row.state = state
            return row.revision

    def rename(self, writer: str, id: int, name: str) -> None:
        """Renames the draft without changing its revision, so that an editor that has it open can go on saving."""
        with self._database.write("rename the draft") as session:
            _find(session, writer, id).name = _checked_name(name)

    def delete(self, writer: str, id: int) -> None:
        with self._database.write("delete the draft") as session:
            session.delete(_find(session, writer, id))

    def list(self, writer: str) -> list[DraftInfo]:
        """Returns the writer's drafts, the most recently saved first."""
        query = select(DraftRow).filter_by(writer=writer).order_by(DraftRow.updated_at.desc(), DraftRow.id.desc())
        with self._database.read() as session:
            return [DraftInfo(row.id, row.name, row.revision, row.updated_at) for row in session.scalars(query)]


def _find(session: Session, writer: str, id: int) -> DraftRow:
    row = session.get(DraftRow, id) if is_id(id) else None
    if row is None or row.writer != writer:
        raise InkfillError(f"There is no draft {id}. It may have been deleted.")
    return row


def _saved(row: DraftRow) -> SavedDraft:
    return SavedDraft(row.id, row.name, row.revision, row.updated_at, row.text, row.state)


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= limits.NAME_CHARACTERS:
        raise InkfillError(f"Give the draft a name of 1 to {limits.NAME_CHARACTERS} characters.")
    return name


def _checked_text(text: str) -> str:
    if len(text) > limits.SAVED_CHARACTERS:
        raise InkfillError(
            f"The draft has {len(text):,} characters, and at most {limits.SAVED_CHARACTERS:,} can be saved. Split it."
        )
    return text
