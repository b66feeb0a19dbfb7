"""`inkfill edits`. Whoever can read the data folder owns it, so these commands see every writer's edits."""

import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli.common import AsJson, one_line, open_store
from core.base.errors import InkfillError
from core.files.edits import Edit, ExportFormat

commands = typer.Typer(help="List, export and delete accepted edits.")

Search = Annotated[str, typer.Option(help="Only edits whose text holds these words, in any order and letter case.")]

_FORMATS: dict[str, ExportFormat] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv"}


@commands.command("list")
def list_edits(
    search: Search = "",
    limit: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest N.")] = None,
    as_json: AsJson = False,
) -> None:
    """List edits, newest first."""
    edits = open_store().edits.all(None, search, limit)
    if as_json:
        print("[", end="")
        for index, edit in enumerate(edits):
            print(", " * bool(index) + json.dumps(edit.as_json()), end="")
        print("]")
        return
    found = False
    for edit in edits:
        print(_summary(edit, search))
        found = True
    if not found:
        print("No edit matches." if search else "No edits yet. Accept a fill in the editor.", file=sys.stderr)


@commands.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .jsonl, .json or .csv.")], search: Search = ""
) -> None:
    """Write every edit, or those that match, to a file."""
    if file.suffix.lower() not in _FORMATS:
        raise InkfillError(f"Cannot tell the format of {file}. End its name in .jsonl, .json or .csv.")
    edits = open_store().edits
    try:
        # An export that fails leaves an earlier file of that name as it was.
        with TemporaryDirectory(dir=file.parent) as folder:
            partial = Path(folder, file.name)
            with partial.open("w", encoding="utf-8", newline="") as stream:
                count = edits.export(None, stream, _FORMATS[file.suffix.lower()], search)
            partial.replace(file)
    except OSError as error:
        raise InkfillError(f"Could not write {file}: {error.strerror}.") from None
    print(one_line(f"Wrote {count:,} edit{'' if count == 1 else 's'} to {file}."), file=sys.stderr)


@commands.command()
def delete(id: Annotated[int, typer.Argument(metavar="ID", help="As `inkfill edits list` shows it.")]) -> None:
    """Delete one edit for good."""
    open_store().edits.delete(None, id)
    print(f"Deleted edit {id}.", file=sys.stderr)


def _summary(edit: Edit, search: str) -> str:
    """Shows the text around the first word of the search, or else around the first fill."""
    words = search.split()
    match = re.search(re.escape(words[0]), edit.text, re.IGNORECASE) if words else None
    start = max(0, min(match.start() if match else edit.spans[0][0], len(edit.text)) - 30)
    text = one_line(("…" if start else "") + edit.text[start : start + 500], 80)
    target = one_line(",".join(edit.attributes)) or "-"
    return f"{edit.id:>4}  {edit.created_at.astimezone():%Y-%m-%d %H:%M}  {edit.source:<10}  {target}  {text}"
