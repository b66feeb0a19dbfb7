"""Files of texts to score or train on: plain lines, or a table with a `text` column, each optionally gzipped."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.base import limits
from core.base.errors import InkfillError
from core.files import tables
from core.files.delimited import delimited
from core.files.tables import BadRow, ColumnChoice, Columns, Record, decode

_SINGULAR = ("sentence", "example", "review", "comment", "message", "passage", "content", "abstract")
TEXT_NAMES = ("texts", "body", *_SINGULAR, *(f"{name}s" for name in _SINGULAR))
# Excel gives a table with tabs the ending .txt.
_TAB_HEADER = re.compile(r'(?=[^\r\n]*\t)(?:[^\t\r\n]*+\t)*?"?text"?(?:[\t\r\n]|$)', re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    text: str
    label: str | None = None


def read_rows(path: Path, choice: ColumnChoice | None = None) -> list[Row]:
    """Returns the rows that are not empty. The file's suffix gives its format; by default, each line is a text."""
    return parse_rows(read_bytes(path), str(path), choice)


def parse_rows(data: bytes, name: str, choice: ColumnChoice | None = None) -> list[Row]:
    """As `read_rows`, for the content of a file called `name`."""
    columns = Columns(["text"], ["label"], {"text": TEXT_NAMES}, choice)
    if tables.suffix(name) in tables.SUFFIXES:
        rows = [row_of(record, name) for record in tables.records(data, name, columns)]
    elif _TAB_HEADER.match(text := decode(tables.gunzip(data, name), name)) or choice:
        rows = [row_of(record, name) for record in delimited(text, name, columns)]
    else:
        rows = [Row(line) for _, line in lines_of(text, name)]
    if not rows:
        raise InkfillError(f"{name} holds no text.")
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


def lines_of(text: str, name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, stripped, with their numbers."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            tables.check_characters(line, name, number)
            yield number, line.strip()


def row_of(record: Record, name: str) -> Row:
    if not record.cells["text"]:
        raise BadRow(name, record.line, "text is missing or empty. Give it some words, or delete the row.")
    return Row(record.cells["text"], record.cells["label"] or None)
