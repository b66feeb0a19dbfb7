"""Tables in text, with commas, semicolons, tabs or bars between their cells."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from core.base import limits
from core.files.columns import Columns, Top, is_data, names_in
from core.files.rows import FENCE, ROWS_ABOVE_HEADER, BadRow, Line, Record, unescaped, unfenced

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"  # With one column there is nothing to separate, and a comma is part of the text.
_MARKDOWN_RULE = re.compile(r"\s*(:?-{3,}:?)?\s*")
_TOP_CHARACTERS = 100_000
_VALUES_REMEMBERED = 1_000  # for each column

csv.field_size_limit(2 * limits.SAVED_CHARACTERS)  # An exported edit holds a whole draft in one cell.


def delimited(text: str, name: str, columns: Columns) -> Iterator[Record]:
    lines = [line[:_TOP_CHARACTERS] for line in islice(io.StringIO(text, newline=""), ROWS_ABOVE_HEADER + 1)]
    delimiter, top = top_of(text, name)
    if columns.first_row:
        above, header = columns.first_row - 1, columns.given_header(top)
    else:
        readings = [
            (number, names_in(next(csv.reader([line], delimiter=each, skipinitialspace=True), [])))
            for number, line in enumerate(lines, 1)
            for each in _DELIMITERS
        ]
        found = columns.find_header(readings, top)
        (above, header), delimiter = readings[found], _DELIMITERS[found % len(_DELIMITERS)]
    delimiter = delimiter if len(header) > 1 else _ONE_COLUMN
    if any(map(FENCE.fullmatch, lines[:above])):  # Below the header, a fence may be part of a quoted text.
        text = unfenced(text)
    names = columns.renamed(header, max(above, 1), top)
    for number, cells in _without_rules(split_rows(text, name, delimiter, above), delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            advice = f"Put quotes around text that holds {delimiter!r}, and give every column a name."
            raise BadRow(name, number, f"more cells than the header. {advice}")
        if is_data(cells, header):
            yield columns.record(number, zip(names, map(unescaped, cells), strict=False), name)


def top_of(text: str, name: str) -> tuple[str, Top]:
    """The delimiter that gives the most rows of one width, and those rows. Prose has commas, so they lose a tie."""
    start = unfenced(text[:_TOP_CHARACTERS])

    def top(delimiter: str) -> Top:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        ends = [(reader.line_num, cells) for cells in islice(reader, 2 * ROWS_ABOVE_HEADER)]
        rows = [(before[0] + 1, cells) for before, (_, cells) in pairwise([(0, []), *ends]) if "".join(cells).strip()]
        return Top(name, list(_without_rules(rows, delimiter)))

    def even_rows(top: Top) -> float:
        width = top.width
        return sum(len(cells) == width for _, cells in top.rows) / len(top.rows) if width > 1 else 0

    delimiter = max("\t|;,", key=lambda each: even_rows(top(each)))
    delimiter = delimiter if even_rows(top(delimiter)) else _ONE_COLUMN
    return delimiter, top(delimiter)


def split_rows(text: str, name: str, delimiter: str, skip: int = 0) -> Iterable[Line]:
    """The cells of each row below the first `skip` lines."""
    rows: Iterable[Line] = _quoted_rows(text, name, delimiter, skip)
    if delimiter == "\t":
        try:
            rows = list(rows)
        except BadRow:
            # Cells copied from a spreadsheet are not quoted, so a quotation mark that opens dialogue is only text.
            lines = islice(enumerate(io.StringIO(text, newline=""), 1), skip, None)
            plain = [(number, line.split("\t")) for number, line in lines if line.strip()]
            if len({len(cells) for _, cells in plain}) > 1:
                raise
            return plain
    return _unmerged(rows, name, delimiter)


def _quoted_rows(text: str, name: str, delimiter: str, skip: int) -> Iterator[Line]:
    lines = islice(io.StringIO(text, newline=""), skip, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            yield number, cells
            number = skip + 1 + reader.line_num
    except csv.Error as error:
        raise BadRow(name, number, f"{error}. Check the row's quotation marks.") from None


def _unmerged(rows: Iterable[Line], name: str, delimiter: str) -> Iterator[Line]:
    """Refuses a table in which a stray quotation mark seems to have swallowed rows, up to another stray one.

    The sign is a cell with a line end that has the other columns' cells on its two sides. Prose has commas too, so
    unless the delimiter is a tab, one of those cells must also be found in its column in a proper row.
    """
    seen: dict[int, set[str]] = defaultdict(set)
    suspects: list[tuple[int, list[tuple[int, str]]]] = []
    for number, cells in rows:
        yield number, cells
        for place, cell in enumerate(cells):
            if "\n" in cell or "\r" in cell:
                suspects += [(number, each) for each in _swallowed(cell, place, len(cells), delimiter)]
            elif cell and len(seen[place]) < _VALUES_REMEMBERED:
                seen[place].add(cell)
    for number, others in suspects:
        if delimiter == "\t" or any(cell in seen[place] for place, cell in others):
            raise BadRow(
                name,
                number,
                "a quotation mark opens here and closes on a later line, which joins several rows into one. "
                "Close it on this line, or save the table as .xlsx or .jsonl.",
            )


def _swallowed(cell: str, place: int, width: int, delimiter: str) -> Iterator[list[tuple[int, str]]]:
    """For each line end in a cell, the cells around it and their places, if it could be the end of a row."""
    after = width - 1 - place
    lines = [line.split(delimiter) for line in cell.splitlines() if line.strip()]
    for above, below in pairwise(lines) if width > 1 else ():
        if len(above) > after and len(below) > place:
            yield [*enumerate(above[len(above) - after :], place + 1), *enumerate(below[:place])]


def _without_rules(rows: Iterable[Line], delimiter: str) -> Iterable[Line]:
    """Leaves out the row of dashes under the header of a Markdown table."""
    return (row for row in rows if delimiter != "|" or not all(map(_MARKDOWN_RULE.fullmatch, row[1])))
