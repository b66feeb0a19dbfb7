"""Backups and restoring. A backup is a closed SQLite file with every table as it was at one moment.

It is made and read on the local disk, and only copied whole to and from its folder, which may be a mounted bucket.
"""

import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from sqlalchemy import Connection, func, select

from core.base.errors import InkfillError
from core.store.database import DIALECTS, FILE_NAME, Database, NewerDatabase, make_data_folder
from core.store.models import Base, now

KEPT = 12

# A backup's name holds the time in UTC and a hash that identifies the database.
_NAME = re.compile(r"inkfill-\d{8}-\d{6}-\d{6}-[0-9a-f]{8}\.db")
_ROWS_AT_ONCE = 20  # a row can be megabytes

logger = logging.getLogger("inkfill")


class DamagedBackup(InkfillError):
    pass


class Backups:
    def __init__(self, database: Database, identity: str) -> None:
        self._database = database
        self._ending = f"-{sha256(identity.encode()).hexdigest()[:8]}.db"

    def write(self, path: Path) -> None:
        """Writes a backup to `path`. If that fails, an earlier file of that name is left as it was."""
        if self._database.is_sqlite and path.resolve() == Path(self._database.engine.url.database or "").resolve():
            raise InkfillError(f"{path} is the database itself. Choose another name for the backup.")
        _write(self._database, path)

    def add_to(self, folder: Path, keep: int | None = KEPT) -> Path:
        """Writes a backup into the folder, and deletes all but the newest `keep`.

        Other databases' backups are left alone.
        """
        path = folder.expanduser() / f"inkfill-{now():%Y%m%d-%H%M%S-%f}{self._ending}"
        with _explained(f"write a backup to {folder}"):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.write(path)
            ours = [old for old in newest_first(folder) if old.name.endswith(self._ending) and old != path]
            for old in ours[keep - 1 :] if keep else []:
                old.unlink(missing_ok=True)
            for partial in path.parent.glob(f".inkfill-*{self._ending}.*"):  # left by a crash
                if partial.name[1:] < min((old.name for old in ours), default=""):
                    partial.unlink(missing_ok=True)
        return path


def newest_first(folder: Path) -> list[Path]:
    folder = folder.expanduser()
    with _explained(f"read the backups in {folder}"):
        paths = list(folder.iterdir()) if folder.exists() else []
    return sorted((path for path in paths if _NAME.fullmatch(path.name)), reverse=True)


def seed_from(folder: Path, connection: Connection) -> None:
    """Fills a new database from the folder's newest sound backup, if it has any."""
    if newest_first(folder):
        with _opened(folder) as (path, backup), backup.read() as source:
            _copy(source.connection(), connection)
        logger.info("Restored the backup %s.", path)


def restore(source: Path, home: Path, url: str | None) -> tuple[Path, Path | None]:
    """Replaces the database with a backup, or with a folder's newest sound one.

    Returns the backup that was used, and the file in `home` that keeps what was replaced.
    """
    with _opened(source.expanduser()) as (path, backup):
        home = make_data_folder(home)
        aside, live = home / f"before-restore-{now():%Y%m%d-%H%M%S-%f}.db", home / FILE_NAME
        if url:
            with closing(Database.open(home, url)) as database:
                _write(database, aside)
                with database.write("restore the backup") as target, backup.read() as session:
                    _copy(session.connection(), target.connection())
            return path, aside
        # Replace the whole file instead of copying rows, since the old database may be too damaged to open.
        incoming = home / f"{FILE_NAME}.restored"
        _write(backup, incoming)
        with _explained(f"replace {live}"):
            for ending in ("", "-journal"):
                if os.path.exists(f"{live}{ending}"):
                    os.replace(f"{live}{ending}", f"{aside}{ending}")
            incoming.replace(live)
        return path, aside if aside.exists() else None


def _write(database: Database, path: Path) -> None:
    partial = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    with _explained(f"write the backup {path}"), TemporaryDirectory() as scratch:
        snapshot = Path(scratch, FILE_NAME)
        with database.read() as source:
            if database.is_sqlite:
                with closing(sqlite3.connect(snapshot)) as file:
                    source.connection().connection.backup(file)
            else:
                Database.open_file(snapshot, lambda target: _copy(source.connection(), target)).close()
        try:
            with snapshot.open("rb") as made, open(partial, "xb", opener=_private) as copy:
                shutil.copyfileobj(made, copy)
                copy.flush()
                os.fsync(copy.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _opened(source: Path) -> Iterator[tuple[Path, Database]]:
    """A copy of the file, or of the folder's newest sound backup, migrated to this version."""
    if not source.is_dir():
        with _migrated_copy(source) as backup:
            yield source, backup
        return
    paths = newest_first(source)
    for path in paths:
        with ExitStack() as stack:
            try:
                backup = stack.enter_context(_migrated_copy(path))
            except DamagedBackup as error:
                logger.warning("%s", error)
                continue
            yield path, backup
            return
    if paths:
        raise InkfillError(f"Every backup in {source} is damaged. Move them away to start with an empty database.")
    raise InkfillError(f"There is no backup in {source}. If one has a name of your own, give the file.")


@contextmanager
def _migrated_copy(path: Path) -> Iterator[Database]:
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, FILE_NAME)
        with _explained(f"read the backup {path}"):
            shutil.copyfile(path, copy)
        if not _is_sound(copy):
            raise DamagedBackup(f"{path} is damaged, or is not an Inkfill backup.")
        try:
            database = Database.open_file(copy)
        except NewerDatabase:
            raise InkfillError(f"The backup {path} is from a newer version of Inkfill. Upgrade Inkfill.") from None
        with closing(database):
            yield database


def _is_sound(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as file:
        try:
            file.execute("SELECT version_num FROM alembic_version, properties, discriminators LIMIT 0")
            ((pages, size),) = file.execute("SELECT * FROM pragma_page_count, pragma_page_size")
            # Check the size too, because SQLite silently reads the missing end of a truncated last page as zeros.
            return pages * size <= path.stat().st_size and file.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            return False


def _copy(source: Connection, target: Connection) -> None:
    """Makes every table of `target` the same as `source`'s, down to which ids have been used."""
    tables = Base.metadata.sorted_tables
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        query = table.select().order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions(_ROWS_AT_ONCE):
            target.execute(table.insert(), [dict(row) for row in rows])
        if (id := table.autoincrement_column) is not None:
            last = max(source.scalar(select(func.max(id))) or 0, DIALECTS[source.dialect.name].last_id(source, table))
            DIALECTS[target.dialect.name].continue_after(target, table, last)


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise InkfillError(f"Could not {action}: {getattr(error, 'strerror', None) or error}.") from None
