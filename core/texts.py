"""Files of texts to score or train on: plain lines, JSON Lines, CSV or TSV, each optionally gzipped."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from core import limits
from core.errors import InkfillError

_ROWS_ABOVE_HEADER = 20
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    text: str
    label: str | None = None


class _BadLine(Exception):
    """Its arguments are a line number and what is wrong there."""


def read_rows(path: Path) -> list[Row]:
    """The rows in order, without the empty ones. The name gives the format; any other name means a text a line."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    reader = {".jsonl": _json_rows, ".ndjson": _json_rows, ".json": _json_rows, ".csv": _table, ".tsv": _table}
    try:
        rows = list(reader.get(suffix, _plain_rows)(decode(read_bytes(path), str(path))))
    except _BadLine as error:
        raise InkfillError(f"{path}, line {error.args[0]}: {error.args[1]}") from None
    if not rows:
        raise InkfillError(f"{path} holds no text.")
    return rows


def read_bytes(path: Path, most_bytes: int = limits.TEXTS_BYTES) -> bytes:
    """The file's content, decompressed if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InkfillError(f"Could not read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(data) > most_bytes:
        raise InkfillError(f"{path} is over the limit of {most_bytes // 10**6} MB. Split it.")
    return data


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InkfillError(f"{name} is not UTF-8 text. Save it as UTF-8 and try again.") from None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip())


def _plain_rows(text: str) -> Iterator[Row]:
    return (_row(number, line, None) for number, line in _lines(text))


def _json_rows(text: str) -> Iterator[Row]:
    for number, line in _lines(text):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise _BadLine(number, 'write one JSON object a line, such as {"text": "..."}.')
        fields = {key.strip().lower(): value for key, value in record.items()}
        yield _row(number, fields.get("text"), fields.get("label"))


def _table(text: str) -> Iterator[Row]:
    delimiter, above, header = _find_header(text)
    lines = islice(io.StringIO(text, newline=""), above + 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = above + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise _BadLine(number, f"more cells than the header. Put quotes around text that holds {delimiter!r}.")
            if any(cell.strip() for cell in cells) and [cell.strip().lower() for cell in cells] != header:
                record = dict(zip(header, cells, strict=False))
                yield _row(number, record.get("text"), record.get("label"))
            number = above + 2 + reader.line_num
    except csv.Error as error:
        raise _BadLine(number, f"{error}. Check the row's quotation marks.") from None


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, the number of lines above the header, and its cells. The header is the row that names `text`."""
    for above, line in enumerate(islice(io.StringIO(text, newline=""), _ROWS_ABOVE_HEADER + 1)):
        for delimiter in ",;\t|":
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "text" not in header:
                continue
            if header.count("text") > 1 or header.count("label") > 1:
                raise _BadLine(above + 1, "two columns are both called text, or label. Rename one.")
            # With one column there is nothing to separate, and a comma is part of the text.
            return delimiter if len(header) > 1 else "\x1f", above, header
    raise _BadLine(1, "no column is called text. Add a header row that names one.")


def _row(number: int, text: object, label: object) -> Row:
    if not isinstance(text, str) or not text.strip():
        raise _BadLine(number, "text is missing or empty. Give it some words, or delete the row.")
    if isinstance(label, list | dict):
        raise _BadLine(number, "label must be one name or number.")
    row = Row(text.strip(), None if label is None else str(label).strip() or None)
    if _NOT_TEXT.search(f"{row.text}{row.label}"):
        raise _BadLine(number, "a character is broken or null. Save the file as UTF-8 text.")
    return row
