"""What is particular to SQLite."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, text

ADVICE = "Check that the data folder (INKFILL_HOME) is writable and has room."

_FEW_PAGES = 256


def connect(path: Path, lock_wait: int, **options: object) -> Engine:
    url = URL.create("sqlite", database=os.fspath(path))
    engine = create_engine(url, connect_args={"timeout": lock_wait}, max_overflow=-1, **options)
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    return engine


def shows_damage(error: BaseException | None) -> bool:
    return (getattr(error, "sqlite_errorcode", 0) & 0xFF) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def compact(path: Path) -> None:
    """Shrinks a file that is mostly free pages, as after a migration. If it is in use, that can wait for next time."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as file:
        ((free, pages),) = file.execute("SELECT * FROM pragma_freelist_count, pragma_page_count")
        if free > max(pages // 2, _FEW_PAGES):
            file.execute("VACUUM")


def last_id(connection: Connection, table: Table) -> int:
    """The highest id that the table ever gave out, where it keeps count."""
    return connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name}) or 0


def continue_after(connection: Connection, table: Table, id: int) -> None:
    if table.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :id)"), {"name": table.name, "id": id})


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Let `_begin` open transactions, because the driver would run schema changes outside them.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # deleted text is overwritten in the file
    # SQLite's built-in lower() handles only ASCII.
    connection.create_function("lower", 1, str.lower, deterministic=True)


def _begin(connection: Connection) -> None:
    """A writer takes the lock before it reads, so that what it read still holds when it writes."""
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("write") else "BEGIN")
