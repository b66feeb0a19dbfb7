"""Files of rows with named columns, as people save them: CSV, TSV, xlsx, JSON Lines or a JSON array, gzipped or not.

Empty rows, a title above the header, a Markdown fence around the table and the letter case of names make no
difference. What cannot be read for certain is refused, with its line.
"""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from core.base import limits
from core.base.errors import InkfillError
from core.files.columns import ColumnChoice, Columns, NoHeader, Top, is_data, names_in
from core.files.delimited import delimited
from core.files.encodings import decode
from core.files.json_rows import json_objects
from core.files.rows import ROWS_ABOVE_HEADER, BadRow, Record, check_characters, suffix, unescaped
from core.files.workbooks import sheets

__all__ = ["BadRow", "ColumnChoice", "Columns", "Record", "check_characters", "decode", "suffix"]

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")


def read_table(
    data: bytes, name: str, required: Sequence[str], optional: Sequence[str] = (), choice: ColumnChoice | None = None
) -> list[Record]:
    """The rows that are not empty. The header must name every `required` column, though its cells may be empty."""
    return list(records(data, name, Columns(required, optional, choice=choice)))


def records(data: bytes, name: str, columns: Columns) -> Iterator[Record]:
    """Yields the same rows as `read_table`, one at a time."""
    if suffix(name) not in SUFFIXES:
        raise InkfillError(f"{name} is not a .csv, .tsv, .xlsx, .jsonl or .json file. Save it as one of those.")
    data = gunzip(data, name)
    if suffix(name) == ".xlsx":
        return _workbook(data, name, columns)
    return (delimited if suffix(name) in (".csv", ".tsv") else json_objects)(decode(data, name), name, columns)


def gunzip(data: bytes, name: str) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(io.BytesIO(data)) as file:
                data = file.read(limits.TEXTS_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InkfillError(f"Could not read {name}: {error}.") from None
    if len(data) > limits.TEXTS_BYTES:
        raise InkfillError(f"{name} is over the limit of {limits.TEXTS_BYTES // 10**6} MB. Split it.")
    return data


def _workbook(data: bytes, name: str, columns: Columns) -> Iterator[Record]:
    """Reads the first sheet that has the columns. If none has, the user is shown the one with the most cells."""
    tops = [(Top(name, list(islice(rows, 2 * ROWS_ABOVE_HEADER))), rows) for rows in sheets(data, name)]
    if not tops:
        raise InkfillError(f"{name} has no sheet of rows.")
    fullest = max(tops, key=lambda each: sum(len(cells) for _, cells in each[0].rows))
    refusals = {}
    for top, rest in [fullest] if columns.first_row else tops:
        if columns.first_row:
            above, header = columns.first_row - 1, columns.given_header(top)
        else:
            readings = [(number, names_in(cells)) for number, cells in top.rows[: ROWS_ABOVE_HEADER + 1]]
            try:
                above, header = readings[columns.find_header(readings, top)]
            except NoHeader as refusal:
                refusals[top is fullest[0]] = refusal
                continue
        names = columns.renamed(header, max(above, 1), top)
        for number, cells in chain(top.rows, rest):
            if number > above and is_data(cells[: len(header)], header):
                yield columns.record(number, zip(names, map(unescaped, cells), strict=False), name)
        return
    raise refusals[True]
