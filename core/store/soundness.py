"""Checks that a SQLite file is whole. A backup counts only once it has passed, and is checked again before it is used.

SQLite's own check covers the file's structure but not the inside of a long value, so each row is read as well.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import pieces
from core.store.database import DamagedDatabase, Database
from core.store.models import Base, EditRow, PieceRow, digest

ROWS_AT_ONCE = 20  # a row can be megabytes

_IS_WHOLE: dict[str, Callable[[Row], bool]] = {
    "pieces": lambda row: row.digest == digest(row.writer, row.text),
    "drafts": lambda row: row.digest == digest(row.text),
    "draft_originals": lambda row: row.digest == digest(row.data),
    "discriminators": lambda row: row.sha256 == sha256(row.data).hexdigest(),
}


def check_structure(path: Path) -> None:
    """Raises DamagedDatabase unless the file is an Inkfill database, of any version, whose pages are in order."""
    with closing(sqlite3.connect(path)) as file:
        try:
            file.execute("SELECT version_num FROM alembic_version, properties, discriminators LIMIT 0")
            ((pages, size),) = file.execute("SELECT * FROM pragma_page_count, pragma_page_size")
            # SQLite silently reads the missing end of a truncated last page as zeros.
            if pages * size > path.stat().st_size:
                raise DamagedDatabase("its end is missing")
            if file.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise DamagedDatabase("a page is broken")
        except sqlite3.DatabaseError as error:
            raise DamagedDatabase(str(error)) from None


def check_rows(database: Database) -> bytes:
    """Raises DamagedDatabase if a row is not as it was written. Returns a hash of everything that the tables hold."""
    everything = sha256()
    with database.read() as session:
        try:
            for table in Base.metadata.sorted_tables:
                query = table.select().order_by(*table.primary_key).execution_options(yield_per=ROWS_AT_ONCE)
                with session.execute(query) as rows:
                    for row in rows:
                        if table.name in _IS_WHOLE and not _IS_WHOLE[table.name](row):
                            raise DamagedDatabase(f"a row of {table.name} has changed")
                        everything.update(digest(*(each if isinstance(each, bytes) else ascii(each) for each in row)))
            if _lacks_pieces(session):
                raise DamagedDatabase("a part of a text is missing")
        except (ValueError, TypeError):
            raise DamagedDatabase("a row cannot be read") from None
    return everything.digest()


def contents_hash(database: Database) -> bytes | None:
    """What `check_rows` returns, or None if the database cannot be read."""
    try:
        return check_rows(database)
    except InkfillError:
        return None


def _lacks_pieces(session: Session) -> bool:
    writers = session.scalars(select(EditRow.writer).union(select(PieceRow.writer))).all()
    return any(pieces.unused_and_missing(session, writer)[1] for writer in writers)
