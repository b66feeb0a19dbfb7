"""Stores accepted edits. Each method sees one writer's edits, or everyone's if `writer` is None (for the owner).

A search matches the edits whose final text holds each of its words, in any order and any letter case.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import islice
from typing import TextIO
from uuid import uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest, Edit, ExportFormat, NewEdit, check_accept, write_edits
from core.store import pieces
from core.store.database import Database, is_id
from core.store.deletions import Deletions, is_deleted, mark
from core.store.models import EditRow

PAGE = 50
_AT_ONCE = 20  # edits that are read in one transaction
_SHORT_NOTE = 200  # characters
_IN_COLUMNS = [field.name for field in fields(NewEdit) if field.name not in ("draft", "text")]


class Edits:
    def __init__(self, database: Database, deletions: Deletions) -> None:
        self._database, self._deletions = database, deletions

    def add(self, writer: str, request: AcceptRequest) -> int:
        """Checks and stores an accept. Returns the edit's id."""
        edit = check_accept(request)
        with self._database.write("save the edit") as session:
            return add_edit(session, writer, edit, request.key)

    def get(self, writer: str | None, id: int) -> Edit:
        with self._database.read() as session:
            return next(_edits(session, [_find(session, writer, id)]))

    def delete(self, writer: str | None, id: int) -> None:
        with self._deletions.for_good("delete the edit") as (session, marks):
            row = _find(session, writer, id)
            marks.append(mark("edits", row.writer, row.key))
            session.delete(row)
            pieces.sweep(session, row.writer)

    def count(self, writer: str | None, search: str = "") -> int:
        with self._database.read() as session:
            if search:
                return len(_matching(session, writer, search))
            query = select(func.count(EditRow.id))
            return session.execute(query if writer is None else query.filter_by(writer=writer)).scalar_one()

    def all(
        self, writer: str | None, search: str = "", limit: int | None = None, before: int | None = None
    ) -> Iterator[Edit]:
        """Every match, newest first. Only one text at a time is in memory, and no lock is held while the caller works.

        To go on from an earlier call, pass its last id as `before`.
        """
        with self._database.read() as session:
            ids = _matching(session, writer, search, limit, before)
        return (edit for batch in pieces.batches(ids, _AT_ONCE) for edit in self._read(batch))

    def export(self, writer: str | None, file: TextIO, format: ExportFormat, search: str = "") -> int:
        """Writes to a UTF-8 file opened with newline="", and returns the number of edits."""
        return write_edits(self.all(writer, search), file, format)

    def list(self, writer: str | None, search: str = "", limit: int = PAGE, before: int | None = None) -> list[Edit]:
        """A page of what `all` gives."""
        return list(self.all(writer, search, limit, before))

    def _read(self, ids: Sequence[int]) -> Iterator[Edit]:
        query = select(EditRow).where(EditRow.id.in_(ids)).order_by(EditRow.id.desc())
        with self._database.read() as session:
            return _edits(session, session.scalars(query).all())


def add_edit(session: Session, writer: str, edit: NewEdit, key: str | None) -> int:
    """Stores the edit, unless one with this key has been stored before. Returns its id."""
    if key and (id := session.scalar(select(EditRow.id).filter_by(writer=writer, key=key))):
        return id
    if key and is_deleted(session, mark("edits", writer, key)):
        raise InkfillError("That accept was stored before, and has been deleted since.", "deleted")
    row = EditRow(writer=writer, key=key or uuid4().hex, **{name: getattr(edit, name) for name in _IN_COLUMNS})
    row.draft_pieces, row.text_pieces = pieces.put(session, writer, edit.draft), pieces.put(session, writer, edit.text)
    if isinstance(note := edit.settings.get("note"), str) and len(note) > _SHORT_NOTE:
        row.settings, row.note_pieces = edit.settings | {"note": ""}, pieces.put(session, writer, json.dumps(note))
    session.add(row)
    session.flush()
    return row.id


def _matching(
    session: Session, writer: str | None, search: str, limit: int | None = None, before: int | None = None
) -> list[int]:
    """The ids of the matches, newest first."""
    if len(search) > limits.SEARCH_CHARACTERS or len(words := set(search.split())) > limits.SEARCH_WORDS:
        most = f"{limits.SEARCH_WORDS} words or {limits.SEARCH_CHARACTERS} characters"
        raise InkfillError(f"The search is over {most} long. Shorten it.")
    query = select(EditRow.id).order_by(EditRow.id.desc())
    if writer is not None:
        query = query.filter_by(writer=writer)
    if before is not None and is_id(before):
        query = query.where(EditRow.id < before)
    if not words:
        return list(session.scalars(query.limit(limit)))
    wanted = [pieces.holding(session, writer, word) for word in words]
    with session.execute(query.add_columns(EditRow.text_pieces).execution_options(yield_per=500)) as rows:
        texts = ((id, listed.split()) for id, listed in rows)
        return list(islice((id for id, text in texts if not any(each.isdisjoint(text) for each in wanted)), limit))


def _find(session: Session, writer: str | None, id: int) -> EditRow:
    row = session.get(EditRow, id) if is_id(id) else None
    if row is None or writer not in (None, row.writer):
        raise InkfillError(f"There is no edit {id}. It may have been deleted.", "deleted")
    return row


def _edits(session: Session, rows: Sequence[EditRow]) -> Iterator[Edit]:
    """Reads everything that the edits need at once, but puts each one's texts together only when it is asked for."""
    lists = (each for row in rows for each in (row.draft_pieces, row.text_pieces, row.note_pieces))
    texts = pieces.fetch(session, lists)
    session.expunge_all()  # The rows then stay readable after the transaction.

    def whole(row: EditRow) -> Edit:
        values = {name: getattr(row, name) for name in (*_IN_COLUMNS, "id", "writer", "created_at")}
        values["spans"] = [tuple(span) for span in row.spans]
        if row.note_pieces:
            values["settings"] |= {"note": json.loads(pieces.join(row.note_pieces, texts))}
        return Edit(draft=pieces.join(row.draft_pieces, texts), text=pieces.join(row.text_pieces, texts), **values)

    return map(whole, rows)
