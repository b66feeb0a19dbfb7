"""Keeps a server's backups, on a timer and at shutdown, and knows when its owner should be warned about them."""

import logging
import os
import threading
from pathlib import Path

import psutil

from app.faults import log_fault
from core.base.errors import InkfillError
from core.base.settings import Settings
from core.store import Store

_TEMPORARY = ("tmpfs", "ramfs", "overlay")  # memory, and a container's own disk

logger = logging.getLogger("inkfill")


class Keeper:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.folder = settings.backups
        self._settings, self._store = settings, store
        self._failure = ""
        self._closing = threading.Event()
        self._lock = threading.Lock()

    @property
    def warning(self) -> str:
        """Says why data could be lost at a restart. It is empty when the data is safe."""
        if self._failure:
            return f"The last backup failed. {self._failure}"
        if self._settings.database_url or not is_temporary(self._settings.home):
            return ""
        lost = "This server's disk is temporary, so edits, attributes and ratings will be lost when it restarts."
        if not self.folder:
            return f"{lost} Set INKFILL_BACKUPS to a mounted folder, such as a Space's bucket."
        return f"{lost} INKFILL_BACKUPS is on that disk too: mount a lasting folder." * is_temporary(self.folder)

    def start(self) -> None:
        if self.warning:
            logger.warning("%s", self.warning)
        if self.folder:
            threading.Thread(target=self._keep, name="backups", daemon=True).start()

    def close(self) -> None:
        """Call once requests have stopped, so that the last backup has them all."""
        if not self._closing.is_set():
            self._closing.set()
            self.try_backup()

    def back_up(self) -> Path:
        if not self.folder:
            raise InkfillError("There is no folder for backups. Set INKFILL_BACKUPS and restart Inkfill.")
        with self._lock:
            try:
                path = self._store.backups.add_to(self.folder)
            except InkfillError as error:
                self._failure = str(error)
                raise
            self._failure = ""
            return path

    def _keep(self) -> None:
        self.try_backup()  # at once, so that a folder that cannot be written is noticed at the start
        while not self._closing.wait(60 * self._settings.backup_minutes):
            self.try_backup()

    def try_backup(self) -> None:
        """Makes a backup if there is a folder for backups. A failure is logged, not raised."""
        try:
            if self.folder:
                self.back_up()
        except InkfillError as error:
            logger.error("%s", error)
        except Exception as error:
            self._failure = "The server's log has the details."
            log_fault(error)


def is_temporary(folder: Path) -> bool:
    """Whether a restart would empty the folder. On a Space, that is true of every folder that is not mounted."""
    folder = folder.expanduser().resolve()
    disks = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    mount = next((path for path in (folder, *folder.parents) if path in disks), Path("/"))
    return disks.get(mount) in _TEMPORARY or bool(os.environ.get("SPACE_ID") and mount == Path("/"))
