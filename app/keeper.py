"""Looks after a running server's database: backups, checks for damage, the bin, and warnings to the owner."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from app.faults import log_fault
from core.base.errors import InkfillError
from core.base.settings import Settings
from core.store import Store
from core.store.backup import DAYS_KEPT, NEWEST_KEPT, BackupFile, folder_for
from core.store.database import DamagedDatabase

CHORE_SECONDS = 3600
_TEMPORARY = ("tmpfs", "ramfs", "overlay")  # memory, and a container's own disk

logger = logging.getLogger("inkfill")


class Keeper:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.automatic = settings.backups is not None
        self.folder = folder_for(settings)
        self.damage = ""
        """What the last check found wrong with the database."""
        self._settings, self._store = settings, store
        self._failure = ""
        self._presence = store.presence()
        self._closing = threading.Event()
        self._lock = threading.Lock()

    @property
    def warning(self) -> str:
        """Says why data could be lost. It is empty when the data is safe."""
        if self.damage:
            return f"{self.damage} Until then no backup is made, and the earlier ones are kept."
        if self._failure:
            return f"The last backup failed. {self._failure}"
        if self._settings.database_url or not is_temporary(self._settings.home):
            return ""
        lost = "This server's disk is temporary, so edits, attributes and ratings will be lost when it restarts."
        if not self.automatic:
            return f"{lost} Set INKFILL_BACKUPS to a mounted folder, such as a Space's bucket."
        return f"{lost} INKFILL_BACKUPS is on that disk too: mount a lasting folder." * is_temporary(self.folder)

    @property
    def days_kept(self) -> int:
        """The age by which a running server has deleted an automatic backup, or 0 if it makes none."""
        interval = self._settings.backup_minutes / (24 * 60)
        return math.ceil(max(DAYS_KEPT + interval, NEWEST_KEPT * interval)) * self.automatic

    def start(self) -> None:
        if self.warning:
            logger.warning("%s", self.warning)
        threading.Thread(target=self._keep, name="keeper", daemon=True).start()

    def close(self) -> None:
        """Call once requests have stopped, so that the last backup has them all."""
        if not self._closing.is_set():
            self._closing.set()
            self.try_backup()
            with self._lock:
                self._presence.close()

    def files(self) -> list[BackupFile]:
        return self._store.backups.in_folder(self.folder)

    def back_up(self, by_hand: bool = False) -> Path:
        with self._lock:
            try:
                path = self._store.backups.add_to(self.folder, by_hand)
                self._store.deletions.reconcile()
            except DamagedDatabase as error:
                self.damage = str(error)
                raise
            except Exception as error:
                self._failure = str(error) if isinstance(error, InkfillError) else "The server's log has the details."
                raise
            self.damage = self._failure = ""
            return path

    def try_backup(self) -> None:
        """Makes a backup if there is a folder for backups. A failure is logged, not raised."""
        if self.automatic:
            _logging_failure(self.back_up)

    def _keep(self) -> None:
        """The first round is at once, so that damage, or a folder that cannot be written, is noticed at the start."""
        chores_due = time.monotonic()
        while True:
            self.try_backup()
            _logging_failure(self._renew_presence)
            if time.monotonic() >= chores_due:
                chores_due = time.monotonic() + CHORE_SECONDS
                _logging_failure(self._do_chores)
            if self._closing.wait(60 * self._settings.backup_minutes):
                return

    def _renew_presence(self) -> None:
        """A restart of PostgreSQL ends the lock that keeps a restore away, so it is taken afresh."""
        with self._lock:
            if not self._closing.is_set():
                earlier, self._presence = self._presence, self._store.presence()
                earlier.close()

    def _do_chores(self) -> None:
        with self._lock:
            if self._closing.is_set():
                return
            if not (self.automatic or self._settings.database_url):  # Otherwise each backup is a check.
                try:
                    self._store.backups.check()
                except DamagedDatabase as error:
                    self.damage = str(error)
                    raise
            if not self.damage:
                self._store.drafts.tidy(self._store.local_writer)


def _logging_failure(work: Callable[[], object]) -> None:
    try:
        work()
    except InkfillError as error:
        logger.error("%s", error)
    except Exception as error:
        log_fault(error)


def is_temporary(folder: Path) -> bool:
    """Whether a restart would empty the folder. On a Space, that is true of every folder that is not mounted."""
    folder = folder.expanduser().resolve()
    disks = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    mount = next((path for path in (folder, *folder.parents) if path in disks), Path("/"))
    return disks.get(mount) in _TEMPORARY or bool(os.environ.get("SPACE_ID") and mount == Path("/"))
