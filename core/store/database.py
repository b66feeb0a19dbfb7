"""The connection, its transactions and the migrations. Database faults leave this module as InkfillError."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, StatementError
from sqlalchemy.orm import Session

from core import limits
from core.errors import InkfillError

FILE_NAME = "inkfill.db"
LOCK_WAIT_SECONDS = 20

_MIGRATING = threading.Lock()  # Alembic keeps the running migration in module globals


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writing = engine.execution_options(write=True)

    @classmethod
    def open(cls, folder: Path) -> "Database":
        folder = folder.expanduser()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InkfillError(
                f"Could not create the data folder {folder}: {error.strerror}. "
                "Set INKFILL_HOME to a folder that you can write to."
            ) from error
        engine = create_engine(
            URL.create("sqlite", database=str(folder / FILE_NAME)),
            connect_args={"timeout": LOCK_WAIT_SECONDS},
            max_overflow=-1,
            hide_parameters=True,  # errors reach logs, and drafts must not
            json_serializer=_to_json,
        )
        event.listen(engine, "connect", _configure)
        event.listen(engine, "begin", _begin)
        database = cls(engine)
        database._migrate()
        return database

    def read(self) -> AbstractContextManager[Session]:
        return _transaction(self.engine, "read the database")

    def write(self, action: str) -> AbstractContextManager[Session]:
        """One transaction, alone among writers. `action` completes "Could not ..." in the error."""
        return _transaction(self._writing, action)

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with _MIGRATING, self.write(f"open the database {self.engine.url.database}") as session:
            connection = config.attributes["connection"] = session.connection()
            known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
            if not known.issuperset(MigrationContext.configure(connection).get_current_heads()):
                raise InkfillError(
                    f"The database {self.engine.url.database} is from a newer version of Inkfill. "
                    "Upgrade Inkfill, or set INKFILL_HOME to another folder."
                )
            command.upgrade(config, "head")


def is_id(number: int) -> bool:
    """Whether a row could have this id. The driver cannot even look for a very large one."""
    return 0 < number < 2**31


@contextmanager
def _transaction(engine: Engine, action: str) -> Iterator[Session]:
    try:
        with Session(engine) as session, session.begin():
            yield session
    except DBAPIError as error:
        raise InkfillError(
            f"Could not {action}: {error.orig}. Check that the data folder (INKFILL_HOME) is writable and has room."
        ) from error
    except StatementError as error:  # SQLAlchemy wraps what `_to_json` raises
        raise InkfillError(f"Could not {action}: {error.orig}.") from None
    except UnicodeEncodeError:
        raise InkfillError(
            f"Could not {action}: the text holds a broken character (half of a surrogate pair). Delete it."
        ) from None


def _to_json(value: object) -> str:
    text = json.dumps(value, allow_nan=False, separators=(",", ":"))
    if len(text) > limits.SAVED_JSON_CHARACTERS:
        raise ValueError(f"its JSON is over the limit of {limits.SAVED_JSON_CHARACTERS:,} characters")
    return text


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin` opens transactions: the driver would leave DDL outside them
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # deleted text is overwritten in the file
    connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII


def _begin(connection: Connection) -> None:
    """A writer takes the lock before it reads, so that what it read still holds when it writes."""
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("write") else "BEGIN")
