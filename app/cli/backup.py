"""`inkfill backup` and `inkfill restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import open_store, print_table, printable, read_settings
from core.base.errors import InkfillError

Place = Annotated[
    Path | None, typer.Argument(metavar="[PATH]", help="A file or a folder; by default the folder INKFILL_BACKUPS.")
]
_NO_PLACE = "Name a file or a folder, or set INKFILL_BACKUPS."


def backup(path: Place = None) -> None:
    """Copy the whole database to one file, and print its path. A server can go on running."""
    if not (place := path or read_settings().backups):
        raise InkfillError(_NO_PLACE)
    place, backups = place.expanduser(), open_store().backups
    if path is None or place.is_dir():
        place = backups.add_to(place, by_hand=True)
    else:
        backups.write(place)
    print(printable(str(place)))


def restore(
    path: Place = None,
    only_list: Annotated[bool, typer.Option("--list", help="List the folder's backups, and restore none.")] = False,
) -> None:
    """Replace the database with a backup. In a terminal you choose one of a folder's; a script gets the newest."""
    from core.store import restoring
    from core.store.backup import folder_for

    settings = read_settings()
    place = (path or folder_for(settings)).expanduser()
    if not (path or settings.backups or place.is_dir()):
        raise InkfillError(_NO_PLACE)
    if only_list:
        _show_choices(place)
        return
    if place.is_dir() and sys.stdin.isatty():
        place = _ask(_show_choices(place))
    done = restoring.restore(place, settings)
    if done.changed:
        _say(f"Restored {done.backup}." + (f" What it replaced is kept in {done.aside}." if done.aside else ""))
        return
    _say(f"Nothing was changed, since the database already holds exactly what {done.backup} does.")
    if place.is_dir():
        _say("To go further back, run `inkfill restore FILE` with one of these:")
        _show_choices(place)


def _show_choices(folder: Path) -> list[Path]:
    from core.store.backup import counts_in, listed

    if not (files := listed(folder)):
        raise InkfillError(f"There is no backup in {folder}. If one has a name of your own, give the file.")
    rows = [("", "Made", "File", "Edits", "Drafts")]
    for number, file in enumerate(files, 1):
        made = f"{file.made_at.astimezone():%Y-%m-%d %H:%M:%S}{' by hand' * file.by_hand}"
        edits, drafts = counts_in(file.path) or ("damaged", "")
        rows.append((str(number), made, str(file.path), str(edits), str(drafts)))
    print_table(rows, names=3)
    return [file.path for file in files]


def _ask(paths: list[Path]) -> Path:
    answer = typer.prompt("Restore which number?", prompt_suffix=" ", type=int)
    if not 1 <= answer <= len(paths):
        raise InkfillError(f"Nothing was restored. Choose a number from 1 to {len(paths)}.")
    return paths[answer - 1]


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
