"""Stores accepted edits. Each method sees one writer's edits, or everyone's if `writer` is None (for the owner)."""

from collections.abc import Iterator
from dataclasses import fields
from typing import TextIO

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest, Edit, ExportFormat, check_accept, write_edits
from core.store.database import Database, is_id
from core.store.models import EditRow

PAGE = 50


class Edits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, writer: str, request: AcceptRequest) -> int:
        """Check and store an accept. Returns the edit's id."""
        row = EditRow(writer=writer, **vars(check_accept(request)))
        with self._database.write("save the edit") as session:
            session.add(row)
            session.flush()
            return row.id

    def get(self, writer: str | None, id: int) -> Edit:
        with self._database.read() as session:
            return _edit(_find(session, writer, id))

    def delete(self, writer: str | None, id: int) -> None:
        with self._database.write("delete the edit") as session:
            session.delete(_find(session, writer, id))

    def count(self, writer: str | None, search: str = "") -> int:
        with self._database.read() as session:
            return session.execute(select(func.count(EditRow.id)).where(*_matching(writer, search))).scalar_one()

    def all(self, writer: str | None, search: str = "") -> Iterator[Edit]:
        """Every match, newest first. No lock is held while the caller works."""
        before = None
        while page := self.list(writer, search, before=before):
            yield from page
            before = page[-1].id

    def export(self, writer: str | None, file: TextIO, format: ExportFormat) -> int:
        """Write to a UTF-8 file opened with newline="", and return the number of edits."""
        return write_edits(self.all(writer), file, format)

    def list(self, writer: str | None, search: str = "", limit: int = PAGE, before: int | None = None) -> list[Edit]:
        """A page, newest first, of the edits whose text holds `search` in any letter case.

        For the next page, pass the last id of this one as `before`.
        """
        query = select(EditRow).where(*_matching(writer, search)).order_by(EditRow.id.desc()).limit(limit)
        if before is not None and is_id(before):
            query = query.where(EditRow.id < before)
        with self._database.read() as session:
            return [_edit(row) for row in session.scalars(query)]


def _matching(writer: str | None, search: str) -> list[ColumnElement[bool]]:
    if len(search) > limits.SEARCH_CHARACTERS:
        raise InkfillError(f"The search is over {limits.SEARCH_CHARACTERS} characters long. Shorten it.")
    conditions = [] if writer is None else [EditRow.writer == writer]
    return [*conditions, EditRow.text.icontains(search, autoescape=True)] if search else conditions


def _find(session: Session, writer: str | None, id: int) -> EditRow:
    row = session.get(EditRow, id) if is_id(id) else None
    if row is None or writer not in (None, row.writer):
        raise InkfillError(f"There is no edit {id}. It may have been deleted.")
    return row


def _edit(row: EditRow) -> Edit:
    values = {field.name: getattr(row, field.name) for field in fields(Edit)}
    values["spans"] = [tuple(span) for span in row.spans]
    return Edit(**values)
