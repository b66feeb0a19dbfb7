"""The options that say which column of a table is which."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from core.base.errors import InkfillError
from core.base.schema import validate
from core.files.columns import ColumnChoice, Preview, UnclearColumns

Column = Annotated[
    list[str] | None,
    typer.Option(metavar="WHAT=NAME", help="The file's own name for a column, as in text=reviews. Repeatable."),
]
FirstRow = Annotated[
    int | None,
    typer.Option(metavar="N", help="The line where the data begin. With it, --column takes numbers, as in text=2."),
]


@contextmanager
def choosing(column: list[str] | None, first_row: int | None) -> Iterator[ColumnChoice | None]:
    """Yields the choice to read files with. If their columns are unclear, the error goes on to name these options."""
    pairs = [each.partition("=") for each in column or ()]
    if not all(equals for _, equals, _ in pairs):
        raise InkfillError("Write --column as WHAT=NAME, as in: --column text=reviews")
    chosen = {"columns": {what.strip().lower(): name.strip() for what, _, name in pairs}, "first_row": first_row}
    try:
        yield validate(ColumnChoice, chosen) if pairs or first_row is not None else None
    except UnclearColumns as error:
        options = _options(error.preview, numbered=any(name.strip().isdecimal() for _, _, name in pairs))
        raise InkfillError(f"{error} To choose the columns, add: {options}") from None


def _options(preview: Preview, numbered: bool) -> str:
    open_columns = [each for each in preview.required if each not in preview.found] or preview.required
    if preview.first_row is None:
        return " ".join(f"--column {each}=FIELD" for each in open_columns)
    by_name = not numbered and any(line < preview.first_row for line, _ in preview.rows)
    value, rows = ("NAME", "") if by_name else ("NUMBER", f" --first-row {preview.first_row}")
    return " ".join(f"--column {each}={value}" for each in open_columns) + rows
