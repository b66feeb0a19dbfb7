"""The connection, its transactions and the migrations. Database faults leave this module as InkfillError.

One with the code `storage` is no fault of the request, which can succeed later.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, exc, inspect, text
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.store import postgres, sqlite

FILE_NAME = "inkfill.db"
LOCK_WAIT_SECONDS = 20

DIALECTS = {"sqlite": sqlite, "postgresql": postgres}

_MIGRATING = threading.RLock()  # Alembic keeps the running migration in module globals

_MIGRATIONS = Path(__file__).with_name("migrations")

Seed = Callable[[Connection], None]


class NewerDatabase(InkfillError):
    """It has a migration that this version does not know."""


class DamagedDatabase(InkfillError):
    """The SQLite file is not as it was written."""

    def __init__(self, finding: str) -> None:
        super().__init__(
            f"The database is damaged ({finding}). Stop Inkfill, and run `inkfill restore` to go back to a backup.",
            "storage",
        )


class _NotStorable(Exception):
    pass


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.name == "sqlite"
        self.folder = Path(engine.url.database or "").parent if self.is_sqlite else None
        self._writing = engine.execution_options(write=True)
        self._writer = threading.Lock()

    @classmethod
    def open(cls, folder: Path, url: str | None = None, seed: Seed | None = None) -> "Database":
        """Opens PostgreSQL at `url`, or else SQLite in `folder`.

        If the database is new, `seed` fills it in the same transaction that creates its tables.
        """
        if url:
            return cls(postgres.connect(url, LOCK_WAIT_SECONDS, **_OPTIONS))._migrated(seed)
        return cls.open_file(make_data_folder(folder) / FILE_NAME, seed)

    @classmethod
    def open_file(cls, path: Path, seed: Seed | None = None) -> "Database":
        database = cls.as_it_is(path)._migrated(seed)
        sqlite.compact(path)
        return database

    @classmethod
    def as_it_is(cls, path: Path) -> "Database":
        """Opens a SQLite file without migrating it."""
        return cls(sqlite.connect(path, LOCK_WAIT_SECONDS, **_OPTIONS))

    def close(self) -> None:
        self.engine.dispose()

    def read(self) -> AbstractContextManager[Session]:
        """One transaction, which sees the database as it was at one moment."""
        return _transaction(self.engine, "read the database")

    @contextmanager
    def write(self, action: str) -> Iterator[Session]:
        """Opens a write transaction. Only one runs at a time, across all processes.

        `action` completes the message "Could not ..." if there is an error.
        """
        # Take the lock before a connection, so that waiting writers do not use up the connections that readers need.
        if not self._writer.acquire(timeout=LOCK_WAIT_SECONDS):
            raise _busy(action)
        try:
            with _transaction(self._writing, action) as session:
                yield session
        finally:
            self._writer.release()

    def _migrated(self, seed: Seed | None) -> "Database":
        name = self.engine.url.database
        known = {path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py")}
        try:
            with _MIGRATING, self.write(f"open the database {name}") as session:
                connection, current = session.connection(), set()
                if inspect(connection).has_table("alembic_version"):
                    current = set(connection.scalars(text("SELECT version_num FROM alembic_version")))
                if not known.issuperset(current):
                    other = "INKFILL_HOME to another folder" if self.is_sqlite else "INKFILL_DATABASE_URL to another"
                    raise NewerDatabase(
                        f"The database {name} is from a newer version of Inkfill. Upgrade Inkfill, or set {other}."
                    )
                if current != {max(known)}:
                    _upgrade(connection)
                if seed and not current:
                    seed(connection)
        except BaseException:
            self.close()
            raise
        return self


def _upgrade(connection: Connection) -> None:
    """Alembic is slow to import, so a database that is up to date is opened without it."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


def make_data_folder(folder: Path) -> Path:
    folder = folder.expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InkfillError(
            f"Could not create the data folder {folder}: {error.strerror}. "
            "Set INKFILL_HOME to a folder that you can write to."
        ) from error
    return folder


def is_id(number: int) -> bool:
    """Whether a row could have this id. The database driver raises an error if asked for a very large one."""
    return 0 < number < 2**31


@contextmanager
def _transaction(engine: Engine, action: str) -> Iterator[Session]:
    try:
        with Session(engine) as session, session.begin():
            yield session
    except exc.DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]  # PostgreSQL's further lines can quote a row
        if sqlite.shows_damage(error.orig):
            raise DamagedDatabase(reason) from error
        raise InkfillError(f"Could not {action}: {reason}. {DIALECTS[engine.name].ADVICE}", "storage") from error
    except json.JSONDecodeError:
        raise DamagedDatabase("a row cannot be read") from None
    except exc.TimeoutError:
        raise _busy(action) from None
    except (exc.StatementError, _NotStorable) as error:  # for SQLite, SQLAlchemy wraps what `_to_json` raises
        raise InkfillError(f"Could not {action}: {getattr(error, 'orig', error)}.") from None
    except UnicodeEncodeError:
        raise InkfillError(
            f"Could not {action}: the text holds a broken character (half of a surrogate pair). Delete it."
        ) from None


def _busy(action: str) -> InkfillError:
    return InkfillError(f"Could not {action}: the database is busy. Try again in a moment.", "storage")


def _to_json(value: object) -> str:
    try:
        text = json.dumps(value, allow_nan=False, separators=(",", ":"))
    except ValueError as error:
        raise _NotStorable(error) from None
    if len(text) > limits.SAVED_JSON_CHARACTERS:
        raise _NotStorable(f"its JSON is over the limit of {limits.SAVED_JSON_CHARACTERS:,} characters")
    return text


# Parameters are hidden in errors, because errors are logged and users' drafts must stay out of logs.
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_serializer": _to_json}
