"""A lock that every running server shares, and that a restore must have alone. It ends with its process."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import exc

from core.base.errors import InkfillError
from core.store.database import FILE_NAME, Database

_RESTORING = "A backup is being restored into this database. Start Inkfill when that has finished."
_SERVING = "An Inkfill server is using this database, so nothing was restored. Stop every server first."


class Presence:
    """Held from its making until `close`. `place` is the data folder of a SQLite database, or a PostgreSQL one."""

    def __init__(self, place: Path | Database, alone: bool = False) -> None:
        release = _lock_file(place, alone) if isinstance(place, Path) else _lock_postgres(place, alone)
        if release is None:
            raise InkfillError(_SERVING if alone else _RESTORING)
        self.close = release


def _lock_file(home: Path, alone: bool) -> Callable[[], None] | None:
    """Uses an empty SQLite file, whose locks work on every platform, even if the database itself is damaged."""
    try:
        file = sqlite3.connect(home / f"{FILE_NAME}.lock", timeout=0, isolation_level=None, check_same_thread=False)
        file.execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
        file.execute("SELECT * FROM sqlite_master").fetchall()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise InkfillError(f"Could not lock the data folder {home}: {error}.", "storage") from None
    return file.close


def _lock_postgres(database: Database, alone: bool) -> Callable[[], None] | None:
    """The lock belongs to a transaction and not to a session, so that it also works through a connection pooler."""
    errors = (exc.SQLAlchemyError, database.engine.dialect.loaded_dbapi.Error)
    function = "pg_try_advisory_xact_lock" + ("" if alone else "_shared")
    try:
        connection = database.engine.raw_connection()
        cursor = connection.cursor()
        connection.detach()  # It is held for long, so it must not take a place in the pool.
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute(f"SELECT {function}(hashtext('inkfill server'), hashtext(current_schema()))")
        taken = cursor.fetchall()[0][0]
    except errors:
        raise InkfillError("Could not lock the database. Check that PostgreSQL is running.", "storage") from None

    def release() -> None:
        with suppress(*errors):
            connection.close()

    if not taken:
        release()
    return release if taken else None
