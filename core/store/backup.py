"""Makes, lists and thins backups. A backup is a closed SQLite file with every table as it was at one moment.

It is made and checked on the local disk, and only copied whole to and from its folder, which may be a mounted bucket.
"""

import filecmp
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from sqlalchemy import Connection, func, select

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.store.database import DIALECTS, FILE_NAME, DamagedDatabase, Database
from core.store.models import Base, now
from core.store.soundness import ROWS_AT_ONCE, check_rows, check_structure
from core.store.sqlite import shows_damage

NEWEST_KEPT = 12
DAYS_KEPT = 7

_TIME = "%Y%m%d-%H%M%S-%f"
# A backup's name holds the time in UTC, a hash that identifies the database, and a mark if it was made by hand.
_NAME = re.compile(r"inkfill-(\d{8}-\d{6}-\d{6})-([0-9a-f]{8})(-kept)?\.db")


@dataclass(frozen=True)
class BackupFile:
    path: Path
    made_at: datetime
    identity: str
    by_hand: bool


class Backups:
    def __init__(self, database: Database, identity: str) -> None:
        self._database = database
        self._identity = sha256(identity.encode()).hexdigest()[:8]

    def write(self, path: Path) -> None:
        """Writes a backup to `path`. If that fails, an earlier file of that name is left as it was."""
        if self._database.is_sqlite and path.resolve() == Path(self._database.engine.url.database or "").resolve():
            raise InkfillError(f"{path} is the database itself. Choose another name for the backup.")
        write_backup(self._database, path)

    def check(self) -> None:
        """Raises DamagedDatabase if a backup made now would not be whole."""
        with explained("check the database"), _snapshot(self._database):
            pass

    def add_to(self, folder: Path, by_hand: bool = False) -> Path:
        """Writes a dated backup into the folder. Only when it has proved whole are earlier ones thinned.

        Backups made by hand, and those of other databases, are left alone.
        """
        path = folder.expanduser() / f"inkfill-{now():{_TIME}}-{self._identity}{'-kept' * by_hand}.db"
        with explained(f"write a backup to {folder}"):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.write(path)
            if not by_hand:
                self._thin(path)
        return path

    def in_folder(self, folder: Path) -> list[BackupFile]:
        """This database's backups, newest first."""
        return [file for file in listed(folder) if file.identity == self._identity]

    def _thin(self, newest: Path) -> None:
        ours = [file for file in self.in_folder(newest.parent) if not file.by_hand]
        for file in thinned_out(ours, now()):
            if file.path != newest:  # It is not the newest by name if the clock has been put back.
                file.path.unlink(missing_ok=True)
        for partial in newest.parent.glob(f".inkfill-*-{self._identity}*.db.*"):  # left by a crash
            if partial.name[1:] < f"inkfill-{now() - timedelta(hours=1):{_TIME}}":
                partial.unlink(missing_ok=True)


def folder_for(settings: Settings) -> Path:
    """Where a server puts backups. Without INKFILL_BACKUPS it makes them only when its owner asks."""
    return (settings.backups or settings.home / "backups").expanduser()


def thinned_out(files: Sequence[BackupFile], time: datetime) -> list[BackupFile]:
    """All but the newest few, the first of each hour for a day, and the first of each day for a week."""
    kept = set(files[:NEWEST_KEPT])
    for period, reach in (("%Y%m%d%H", timedelta(days=1)), ("%Y%m%d", timedelta(days=DAYS_KEPT))):
        firsts = {f"{file.made_at:{period}}": file for file in files}
        kept.update(file for file in firsts.values() if time - file.made_at < reach)
    return [file for file in files if file not in kept]


def listed(folder: Path) -> list[BackupFile]:
    """The dated backups in the folder, newest first."""
    folder, files = folder.expanduser(), []
    with explained(f"read the backups in {folder}"):
        names = sorted(os.listdir(folder), reverse=True) if folder.exists() else []
    for name in filter(None, map(_NAME.fullmatch, names)):
        with suppress(ValueError):
            made_at = datetime.strptime(name[1], _TIME).replace(tzinfo=UTC)
            files.append(BackupFile(folder / name[0], made_at, name[2], bool(name[3])))
    return files


def counts_in(path: Path) -> tuple[int, int] | None:
    """How many edits and drafts a backup holds, or None if that cannot be read. This is no full check."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as file:
        return file.execute("SELECT (SELECT count(*) FROM edits), (SELECT count(*) FROM drafts)").fetchone()
    return None


def write_backup(database: Database, path: Path) -> None:
    with explained(f"write the backup {path}"), _snapshot(database) as snapshot:
        copy_whole(snapshot, path)


def copy_whole(source: Path, path: Path) -> None:
    """Gives the copy its name only once it is on the disk, and has been read back."""
    partial = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    try:
        with source.open("rb") as made, open(partial, "xb", opener=_private) as copy:
            shutil.copyfileobj(made, copy)
            copy.flush()
            os.fsync(copy.fileno())
        if not filecmp.cmp(source, partial, shallow=False):
            raise OSError("the copy is not what was written")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def copy_tables(source: Connection, target: Connection) -> None:
    """Makes every table of `target` the same as `source`'s, down to which ids have been used."""
    tables = Base.metadata.sorted_tables
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        query = table.select().order_by(*table.primary_key).execution_options(yield_per=ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions(ROWS_AT_ONCE):
            target.execute(table.insert(), [dict(row) for row in rows])
        if (id := table.autoincrement_column) is not None:
            last = max(source.scalar(select(func.max(id))) or 0, DIALECTS[source.dialect.name].last_id(source, table))
            DIALECTS[target.dialect.name].continue_after(target, table, last)


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if shows_damage(error):
            raise DamagedDatabase(str(error)) from None
        raise InkfillError(f"Could not {action}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def _snapshot(database: Database) -> Iterator[Path]:
    """A temporary file with the whole database, which has passed the checks."""
    with TemporaryDirectory() as scratch:
        snapshot = Path(scratch, FILE_NAME)
        with database.read() as source:
            if database.is_sqlite:
                with closing(sqlite3.connect(snapshot)) as file:
                    source.connection().connection.backup(file)
            else:
                Database.open_file(snapshot, lambda target: copy_tables(source.connection(), target)).close()
        check_structure(snapshot)
        with closing(Database.as_it_is(snapshot)) as copy:
            check_rows(copy)
        yield snapshot


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
