"""Tables as JSON objects, which may be one to a line, spread over several lines, or in an array."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice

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
    for number, fields in chain(first, objects):
        if (header := tuple(fields)) not in headers:
            headers[header] = columns.renamed(header, number, top)
        cells = dict(zip(headers[header], fields.values(), strict=True))
        for column in columns.wanted:
            if isinstance(cells.get(column), list | dict):
                raise BadRow(name, number, f"{column} must be one name or number, or one text, and not a list.")
        yield columns.record(number, ((key, _cell(cell)) for key, cell in cells.items()), name)
    if first and columns.missing(seen := list(dict.fromkeys(chain(*headers)))):
        raise columns.no_header(first[0][0], seen, top)


def _objects(text: str, name: str, columns: Columns) -> Iterator[tuple[int, dict[str, object]]]:
    """Labelling tools save a label as a list of one, which stands for its item."""
    for number, value in _json_values(text, name, columns):
        if not isinstance(value, dict):
            raise _not_json(name, number, columns)
        cells = (cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in value.values())
        yield number, dict(zip(names_in(value), cells, strict=True))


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
