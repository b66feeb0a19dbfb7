"""The cells of an .xlsx file, as the text that was typed into them."""

import datetime
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from core.base.errors import InkfillError
from core.files.archives import unpack

_MOST_ROWS = 1_048_576  # Excel's own limit
_MOST_COLUMNS = 256
# zipfile, the XML parsers (whose errors are SyntaxErrors) and openpyxl each fail in their own way on a damaged file.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
)


def sheets(data: bytes, name: str) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """For each visible sheet in order, its rows that are not empty, with their numbers."""
    import openpyxl

    with _reading(name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The warnings are about styles and extensions, which hold no text.
        book = openpyxl.load_workbook(unpack(data, name), read_only=True, data_only=True, keep_links=False)
    return (_rows(sheet, name) for sheet in book.worksheets if sheet.sheet_state == "visible")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise InkfillError(f"{name} cannot be read as a workbook. Save it again as .xlsx, with no password.") from None


def _rows(sheet: Any, name: str) -> Iterator[tuple[int, list[str]]]:
    # Both bounds are given, since some programs state a sheet's size wrongly.
    with _reading(name):
        for number, row in enumerate(sheet.iter_rows(1, _MOST_ROWS, 1, _MOST_COLUMNS, values_only=True), 1):
            if row.count(None) < len(row):
                last = max(place for place, value in enumerate(row) if value is not None)
                yield number, [_typed(value) for value in row[: last + 1]]


def _typed(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that a spreadsheet keeps
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # Excel's escape for the first half of a Windows line end
    return "" if value is None else str(value)
