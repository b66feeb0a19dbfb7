"""Tables as JSON objects, which may be one to a line, spread over several lines, in an array, or within one object."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from core.files.columns import Columns, Top, names_in
from core.files.rows import ROWS_ABOVE_HEADER, BadRow, Record, unfenced

_SPACE = re.compile(r"\s*")


def json_objects(text: str, name: str, columns: Columns) -> Iterator[Record]:
    objects = _objects(unfenced(text), name, columns)
    first = list(islice(objects, ROWS_ABOVE_HEADER))
    keys = list(dict.fromkeys(key for _, fields in first for key in fields))
    rows = [(number, [_cell(fields.get(key)) for key in keys]) for number, fields in first]
    top = Top(name, [(0, keys), *rows], keyed=True)
    headers: dict[tuple[str, ...], list[str]] = {}
    lacking = set(columns.missing([]))
    held: list[Record] = []  # Until every column has been seen, the fault may be in a name and not in a row.
    for number, fields in chain(first, objects):
        if (header := tuple(fields)) not in headers:
            headers[header] = columns.renamed(header, number, top)
            lacking &= set(columns.missing(header))
        cells = dict(zip(headers[header], fields.values(), strict=True))
        for column in columns.wanted:
            if isinstance(cells.get(column), list | dict):
                raise BadRow(name, number, f"{column} must be one name or number, or one text, and not a list.")
        held.append(columns.record(number, ((key, _cell(cell)) for key, cell in cells.items()), name))
        if not lacking:
            yield from held
            held.clear()
    if held:
        raise columns.no_header(first[0][0], list(dict.fromkeys(chain(*headers))), top)


def _objects(text: str, name: str, columns: Columns) -> Iterator[tuple[int, dict[str, object]]]:
    """Labelling tools save a label as a list of one, which stands for its item."""
    values = _json_values(text, name, columns)
    start = list(islice(values, 2))
    if len(start) == 1 and isinstance(whole := start[0][1], dict):
        start = [(start[0][0], row) for row in _rows_in(whole, columns)]
    for number, value in chain(start, values):
        if not isinstance(value, dict):
            raise _not_json(name, number, columns)
        cells = (cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in value.values())
        yield number, dict(zip(names_in(value), cells, strict=True))


def _rows_in(whole: dict[str, Any], columns: Columns) -> list[object]:
    """The rows of a file that is one object: a table in one of the shapes that pandas writes, or else a single row."""
    nested = {key: value for key, value in whole.items() if isinstance(value, list | dict)}
    if len(columns.missing(names_in(whole.keys() - nested.keys()))) < len(columns.missing([])):
        return [whole]
    names, data = whole.get("columns"), whole.get("data")
    if (
        isinstance(names, list)
        and isinstance(data, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in data)
    ):
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    lists = [each for each in nested.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists) == 1:
        return list(lists[0])
    by_row = {key: dict(enumerate(each)) if isinstance(each, list) else each for key, each in nested.items()}
    if not by_row or len(nested) < len(whole):
        return [whole]
    if all(key.isdecimal() for key in whole):
        return list(whole.values())
    rows = next(iter(by_row.values())).keys()
    if any(each.keys() != rows for each in by_row.values()):
        return [whole]
    return [{key: each[row] for key, each in by_row.items()} for row in rows]


def _cell(value: object) -> str:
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
