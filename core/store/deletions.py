"""Makes deletions final, so that restoring an earlier backup does not undo them.

Whatever is deleted for good leaves a mark, which is a hash of its random identifiers and holds none of its text. A mark
is kept in the database, and also as a tiny file in a folder that outlasts the database. A database that meets a mark
which it does not have is from before that deletion, and repeats it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import pieces
from core.store.database import Database
from core.store.models import Base, DeletionRow, DraftRow, EditRow, digest, now

FOLDER_NAME = "deleted"

_TIME = "%Y%m%d-%H%M%S-%f"
_FILE_NAME = re.compile(r"(\d{8}-\d{6}-\d{6})-([0-9a-f]{32})")

Deletion = tuple[str, datetime]
"""A mark, and when it was made. The same thing can be made and deleted again, as a visitor's data can."""


def mark(kind: str, *names: str) -> str:
    """`kind` is `edits` or `drafts` with a writer and a key, `writer` with a writer, or `pass` with an owner's pass."""
    return digest(kind, *names).hex()


class Deletions:
    def __init__(self, database: Database, beside: Path | None) -> None:
        """The files are kept in a folder inside `beside`."""
        self._database, self._beside = database, beside

    @contextmanager
    def for_good(self, action: str) -> Iterator[tuple[Session, list[str]]]:
        """A write transaction, and a list to which the caller adds the marks of what it deletes."""
        marks: list[str] = []
        time = now()
        with self._database.write(action) as session:
            yield session, marks
            session.add_all(DeletionRow(mark=each, deleted_at=time) for each in marks)
        self._write_files((each, time) for each in marks)

    def end_pass(self, given: str) -> None:
        with self.for_good("sign out") as (_, marks):
            marks.append(mark("pass", given))

    def pass_has_ended(self, given: str) -> bool:
        with self._database.read() as session:
            return is_deleted(session, mark("pass", given))

    def reconcile(self) -> None:
        """Repeats the deletions that only the folder has, and writes the files of those that only the database has."""
        filed = in_folder(self._beside) if self._beside else set()
        with self._database.read() as session:
            held = in_database(session)
        self._write_files(held - filed)
        if filed - held:
            with self._database.write("repeat earlier deletions") as session:
                repeat(session, filed)

    def _write_files(self, deletions: Iterable[Deletion]) -> None:
        if not self._beside:
            return
        folder = self._beside.expanduser() / FOLDER_NAME
        try:
            for each, time in deletions:
                folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.mkdir(exist_ok=True)
                with (folder / f"{time:{_TIME}}-{each}").open("wb", buffering=0) as file:
                    file.write(b"\n")
                    os.fsync(file.fileno())
        except OSError as error:
            raise InkfillError(
                f"It is deleted, but that could not be noted beside the backups ({error.strerror}). "
                "Until it is, starting from a backup could bring it back.",
                "storage",
            ) from None


def is_deleted(session: Session, marked: str) -> bool:
    return session.scalar(select(DeletionRow.mark).filter_by(mark=marked).limit(1)) is not None


def in_database(session: Session) -> set[Deletion]:
    return {(row.mark, row.deleted_at) for row in session.execute(DeletionRow.__table__.select())}


def in_folder(beside: Path) -> set[Deletion]:
    folder = beside.expanduser() / FOLDER_NAME
    try:
        names = os.listdir(folder) if folder.exists() else []
    except OSError as error:
        raise InkfillError(f"Could not read the record of deletions in {folder}: {error.strerror}.") from None
    found = filter(None, map(_FILE_NAME.fullmatch, names))
    return {(name[2], datetime.strptime(name[1], _TIME).replace(tzinfo=UTC)) for name in found}


def repeat(session: Session, deletions: set[Deletion]) -> None:
    """Deletes whatever these deletions removed, except for those that this database has been through itself."""
    new = deletions - in_database(session)
    if not (marks := {each for each, _ in new}):
        return
    session.add_all(DeletionRow(mark=each, deleted_at=time) for each, time in new)
    tables = [table for table in Base.metadata.sorted_tables if "writer" in table.columns]
    for writer in {writer for table in tables for writer in session.scalars(select(table.c.writer).distinct())}:
        if mark("writer", writer) in marks:
            delete_writer(session, writer)
    losers = set()
    for model in (EditRow, DraftRow):
        for id, writer, key in session.execute(select(model.id, model.writer, model.key)).all():
            if mark(model.__tablename__, writer, key) in marks:
                session.execute(delete(model).filter_by(id=id))
                losers.add(writer)
    for writer in losers:
        pieces.sweep(session, writer)


def delete_writer(session: Session, writer: str) -> None:
    """Deletes the writer's rows from every table that has a `writer` column, and all rows that depend on them."""
    for table in reversed(Base.metadata.sorted_tables):
        if "writer" in table.columns:
            session.execute(delete(table).where(table.c.writer == writer))
