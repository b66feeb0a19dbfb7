"""`inkfill backup` and `inkfill restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import open_store, printable, read_settings
from core.base.errors import InkfillError

Place = Annotated[
    Path | None, typer.Argument(metavar="[PATH]", help="A file or a folder; by default the folder INKFILL_BACKUPS.")
]


def backup(path: Place = None) -> None:
    """Copy the whole database to one file, and print its path. A server can go on running."""
    place = _chosen(path)
    backups = open_store().backups
    if path is None or place.is_dir():
        place = backups.add_to(place, keep=None)
    else:
        backups.write(place)
    print(printable(str(place)))


def restore(path: Place = None) -> None:
    """Replace the database with a backup, or a folder's newest. Stop every server first."""
    from core.store import backup

    settings = read_settings()
    url = settings.database_url.get_secret_value() if settings.database_url else None
    used, aside = backup.restore(_chosen(path), settings.home, url)
    print(printable(f"Restored {used}." + (f" What it replaced is kept in {aside}." if aside else "")), file=sys.stderr)


def _chosen(path: Path | None) -> Path:
    if place := path or read_settings().backups:
        return place.expanduser()
    raise InkfillError("Name a file or a folder, or set INKFILL_BACKUPS.")
