"""Starts a new database from a backup, or replaces a database with one. Deletions made since then are repeated."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.store import deletions
from core.store.backup import copy_tables, copy_whole, explained, listed, write_backup
from core.store.database import FILE_NAME, DamagedDatabase, Database, NewerDatabase, make_data_folder
from core.store.deletions import Deletion
from core.store.models import now
from core.store.presence import Presence
from core.store.soundness import check_rows, check_structure, contents_hash

logger = logging.getLogger("inkfill")


class DamagedBackup(InkfillError):
    pass


@dataclass(frozen=True)
class Restored:
    backup: Path
    changed: bool
    """False if the database already held exactly what the backup does."""
    aside: Path | None = None
    """The file in the data folder that keeps what was replaced."""


def seed_from(folder: Path, connection: Connection) -> None:
    """Fills a new database from the folder's newest sound backup, if it has any."""
    if listed(folder):
        with _opened(folder.expanduser(), deletions.in_folder(folder)) as (path, backup), backup.read() as source:
            copy_tables(source.connection(), connection)
        logger.info("Restored the backup %s.", path)


def restore(source: Path, settings: Settings) -> Restored:
    """Replaces the database with a backup, or with a folder's newest sound one. It refuses beside a running server."""
    source, home = source.expanduser(), make_data_folder(settings.home)
    aside = home / f"before-restore-{now():%Y%m%d-%H%M%S-%f}.db"
    folders = (source if source.is_dir() else source.parent, home, settings.backups)
    with ExitStack() as stack:
        if url := settings.database_url:
            live = stack.enter_context(closing(Database.open(home, url.get_secret_value())))
        else:
            live = stack.enter_context(closing(Database.as_it_is(home / FILE_NAME)))
        stack.enter_context(closing(Presence(live if url else home, alone=True)))
        deleted = {each for folder in folders if folder for each in deletions.in_folder(folder)}
        exists, held = bool(url) or (home / FILE_NAME).exists(), None
        # The database may be too damaged to read, or from a version that has other tables.
        with suppress(InkfillError):
            if exists:
                with live.read() as session:
                    deleted |= deletions.in_database(session)
                if not url:
                    check_structure(home / FILE_NAME)
                held = contents_hash(live)
        path, backup = stack.enter_context(_opened(source, deleted))
        if held and held == contents_hash(backup):
            return Restored(path, changed=False)
        if url:
            write_backup(live, aside)
            with live.write("restore the backup") as target, backup.read() as session:
                copy_tables(session.connection(), target.connection())
        else:
            live.close()
            _replace_file(home / FILE_NAME, Path(backup.engine.url.database or ""), aside)
        return Restored(path, changed=True, aside=aside if exists else None)


def _replace_file(live: Path, incoming: Path, aside: Path) -> None:
    """Replaces the file and not its rows, since it may be too damaged to open. At no moment is there no database."""
    with explained(f"replace {live}"):
        if live.exists():
            copy_whole(live, aside)
        if os.path.exists(f"{live}-journal"):
            os.replace(f"{live}-journal", f"{aside}-journal")
        copy_whole(incoming, live)


@contextmanager
def _opened(source: Path, deleted: set[Deletion]) -> Iterator[tuple[Path, Database]]:
    """A copy of the file, or of the folder's newest sound backup, migrated and without what has been deleted."""
    paths = [file.path for file in listed(source)] if source.is_dir() else [source]
    for path in paths:
        with ExitStack() as stack:
            try:
                backup = stack.enter_context(_migrated_copy(path))
            except DamagedBackup as error:
                if path == source:
                    raise
                logger.warning("%s", error)
                continue
            with backup.write("repeat earlier deletions") as session:
                deletions.repeat(session, deleted)
            yield path, backup
            return
    if paths:
        raise InkfillError(f"Every backup in {source} is damaged. Move them away to start with an empty database.")
    raise InkfillError(f"There is no backup in {source}. If one has a name of your own, give the file.")


@contextmanager
def _migrated_copy(path: Path) -> Iterator[Database]:
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        copy = Path(scratch, FILE_NAME)
        with explained(f"read the backup {path}"):
            shutil.copyfile(path, copy)
        try:
            check_structure(copy)
            database = stack.enter_context(closing(Database.open_file(copy)))
            check_rows(database)
        except DamagedDatabase:
            raise DamagedBackup(f"{path} is damaged, or is not an Inkfill backup.") from None
        except NewerDatabase:
            raise InkfillError(f"The backup {path} is from a newer version of Inkfill. Upgrade Inkfill.") from None
        yield database
