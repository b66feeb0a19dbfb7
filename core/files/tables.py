"""Files of rows with named columns, as people save them: CSV, TSV, xlsx, JSON Lines or a JSON array, gzipped or not.

Empty rows, a title above the header, a Markdown fence around the table and the letter case of names make no
difference. What cannot be read for certain is refused, with its line.
"""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from core.base import limits
from core.base.errors import InkfillError
from core.files.workbooks import sheets

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")
FENCE = re.compile(r"\s*```[\w-]*\s*")

_ROWS_ABOVE_HEADER = 20
_DELIMITERS = ",;\t|"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_MARKDOWN_RULE = re.compile(r"\s*(:?-{3,}:?)?\s*")
_SPACE = re.compile(r"\s*")

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Record:
    line: int  # The line where the record starts in a text file, or its row in a sheet.
    # The keys are column names in lower case. An optional column that the file lacks has an empty cell.
    cells: dict[str, str]


class BadRow(InkfillError):
    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(f"{name}, {'row' if suffix(name) == '.xlsx' else 'line'} {line}: {cause}")
        self.source, self.line = name, line


class NoHeader(BadRow):
    """No row names the required columns."""


@dataclass(frozen=True)
class Columns:
    """The columns to look for in a header. One of `other_names` is used only if the column's own name is missing."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    other_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def wanted(self) -> list[str]:
        return [*self.required, *self.optional]

    def missing(self, names: Sequence[str], others: bool = True) -> list[str]:
        also = self.other_names if others else {}
        return [column for column in self.required if {column, *also.get(column, ())}.isdisjoint(names)]

    def renamed(self, names: Sequence[str], name: str, line: int) -> list[str]:
        own = {}
        for column in self.wanted:
            found = [n for n in names if n == column] or [n for n in names if n in self.other_names.get(column, ())]
            if len(set(found)) > 1:
                raise BadRow(name, line, f"the {column} could be {' or '.join(found)}. Call one column {column}.")
            if len(found) > 1:
                raise BadRow(name, line, f"two columns are both called {found[0]}. Rename one.")
            own.update(dict.fromkeys(found, column))
        return [own.get(each, each) for each in names]


def read_table(data: bytes, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> list[Record]:
    """The rows that are not empty. The header must name every `required` column, though its cells may be empty."""
    return list(records(data, name, Columns(required, optional)))


def records(data: bytes, name: str, columns: Columns) -> Iterator[Record]:
    """Yields the same rows as `read_table`, one at a time."""
    if suffix(name) not in SUFFIXES:
        raise InkfillError(f"{name} is not a .csv, .tsv, .xlsx, .jsonl or .json file. Save it as one of those.")
    data = gunzip(data, name)
    if suffix(name) == ".xlsx":
        return _workbook(data, name, columns)
    return (delimited if suffix(name) in (".csv", ".tsv") else json_objects)(decode(data, name), name, columns)


def suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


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


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InkfillError(f"{name} is not UTF-8 text. Save it as UTF-8 and try again.") from None


def check_characters(text: str, name: str, line: int) -> None:
    if _NOT_TEXT.search(text):
        raise BadRow(name, line, "a character is broken or null. Save the file as UTF-8 text.")


def unfenced(text: str) -> str:
    """Empties every line outside ``` fences, keeping line numbers as they were. A text without fences is unchanged."""
    if "```" not in text:
        return text
    lines = list(io.StringIO(text, newline=""))
    fences = [bool(FENCE.fullmatch(line)) for line in lines]
    if not any(fences[: _ROWS_ABOVE_HEADER + 1]):
        return text
    inside = False
    for number, fence in enumerate(fences):
        inside ^= fence
        if fence or not inside:
            lines[number] = "\r\n"
    return "".join(lines)


def delimited(text: str, name: str, columns: Columns) -> Iterator[Record]:
    top = list(islice(io.StringIO(text, newline=""), _ROWS_ABOVE_HEADER + 1))
    readings = [(number, _split(line, each)) for number, line in enumerate(top, 1) for each in _DELIMITERS]
    found = _find_header(readings, name, columns)
    above, header = readings[found]
    # With one column there is nothing to separate, and a comma is part of the text.
    delimiter = _DELIMITERS[found % len(_DELIMITERS)] if len(header) > 1 else "\x1f"
    if any(map(FENCE.fullmatch, top[:above])):  # Below the header, a fence may be part of a quoted text.
        text = unfenced(text)
    lines: Iterable[Line] = split_rows(text, name, delimiter, above)
    if delimiter == "|":
        lines = (line for line in lines if not all(map(_MARKDOWN_RULE.fullmatch, line[1])))
    names = columns.renamed(header, name, above)
    for number, cells in lines:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise BadRow(name, number, f"more cells than the header. Put quotes around text that holds {delimiter!r}.")
        if _is_data(cells, header):
            yield _record(number, zip(names, cells, strict=False), name, columns)


def split_rows(text: str, name: str, delimiter: str, skip: int = 0) -> Iterable[Line]:
    """The cells of each row below the first `skip` lines."""
    rows = _quoted_rows(text, name, delimiter, skip)
    if delimiter != "\t":
        return rows
    try:
        return list(rows)
    except BadRow:
        # Cells copied from a spreadsheet are not quoted, so a quotation mark that opens dialogue is only text.
        lines = islice(enumerate(io.StringIO(text, newline=""), 1), skip, None)
        plain = [(number, line.split("\t")) for number, line in lines if line.strip()]
        if len({len(cells) for _, cells in plain}) > 1:
            raise
        return plain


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


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
    return _names(cells)


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lstrip("\ufeff").strip('"').strip().lower() for cell in cells]


def _is_data(cells: list[str], header: list[str]) -> bool:
    """Whether a row is neither empty nor a repeat of the header, as found in files that were joined together."""
    return any(cell.strip() for cell in cells) and _names(cells) != header


def _find_header(readings: Sequence[Line], name: str, columns: Columns) -> int:
    """Returns the index of the first reading that names all the required columns."""
    for others in (False, True):
        for place, (_, names) in enumerate(readings):
            if not columns.missing(names, others):
                return place
    line, nearest = min(readings, key=lambda reading: len(columns.missing(reading[1])), default=(1, []))
    missing = " or ".join(columns.missing(nearest))
    raise NoHeader(name, line, f"no column is called {missing}. Add a header row that names {_all(columns)}.")


def _all(columns: Columns) -> str:
    *others, last = columns.required
    return f"{', '.join(others)} and {last}" if others else "one"


def _workbook(data: bytes, name: str, columns: Columns) -> Iterator[Record]:
    refusals = []
    for rows in sheets(data, name):
        top = list(islice(rows, _ROWS_ABOVE_HEADER + 1))
        try:
            found = _find_header([(number, _names(cells)) for number, cells in top], name, columns)
        except NoHeader as refusal:
            refusals.append(refusal)
            continue
        header = _names(top[found][1])
        names = columns.renamed(header, name, top[found][0])
        for part in (top[found + 1 :], rows):
            for number, cells in part:
                if _is_data(cells[: len(header)], header):
                    yield _record(number, zip(names, cells, strict=False), name, columns)
        return
    raise refusals[0] if refusals else InkfillError(f"{name} has no sheet of rows.")


def json_objects(text: str, name: str, columns: Columns) -> Iterator[Record]:
    """Reads records from JSON objects, which may be one to a line, spread over several lines, or in an array."""
    seen: set[str] = set()
    first = None
    for number, value in _json_values(unfenced(text), name, columns):
        if not isinstance(value, dict):
            raise _not_json(name, number, columns)
        fields = dict(zip(_names(value), value.values(), strict=True))
        cells = dict(zip(columns.renamed(list(fields), name, number), fields.values(), strict=True))
        seen.update(cells)
        first = first or number
        for column in columns.wanted:
            if isinstance(cells.get(column), list | dict):
                raise BadRow(name, number, f"{column} must be one name or number, or one text, and not a list.")
        yield _record(number, ((key, _json_cell(cell)) for key, cell in cells.items()), name, columns)
    if first and (missing := columns.missing(list(seen))):
        raise NoHeader(name, first, f"no object has a field called {' or '.join(missing)}. Add it, or rename one.")


def _json_cell(value: object) -> str:
    return "" if value is None else json.dumps(value) if isinstance(value, list | dict) else str(value)


def _json_values(text: str, name: str, columns: Columns) -> Iterator[tuple[int, object]]:
    text = io.StringIO(text, newline=None).read()
    decoder = json.JSONDecoder()

    def after_space(at: int) -> int:
        space = _SPACE.match(text, at)
        return space.end() if space else at

    at, counted, line = after_space(0), 0, 1
    in_array = text.startswith("[", at)
    at = after_space(at + in_array)
    while at < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if in_array and text[at] == "]":
            in_array, at = False, after_space(at + 1)
            continue
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            raise _not_json(name, line, columns) from None
        yield line, value
        at = after_space(at)
        at = after_space(at + text.startswith(",", at))
    if in_array:
        raise BadRow(name, line, "the array is not closed with ]. The file may have been cut short.")


def _not_json(name: str, line: int, columns: Columns) -> BadRow:
    example = json.dumps(dict.fromkeys(columns.required, "..."))
    return BadRow(name, line, f"write one JSON object a line, such as {example}, or an array of them.")


def _record(line: int, cells: Iterable[tuple[str, str]], name: str, columns: Columns) -> Record:
    named = dict.fromkeys(columns.wanted, "") | {column: cell.strip() for column, cell in cells if column}
    check_characters("".join(named[column] for column in columns.wanted), name, line)
    return Record(line, named)
