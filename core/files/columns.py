"""Works out which column of a table is which, from its header or from the user's choice."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten

from pydantic import Field

from core.base.errors import InkfillError
from core.base.schema import Input
from core.files.rows import ROWS_ABOVE_HEADER, BadRow, Line, Record, check_characters

_SHOWN_ROWS = 6  # below the header
_SHOWN_CHARACTERS = 80
_LISTED_COLUMNS = 12


class ColumnChoice(Input):
    """What the user says about a table whose columns are unclear."""

    columns: dict[str, str] = Field(default={}, max_length=50)
    """Maps what a column holds, such as "text", to its name in the file. An empty name means that there is none."""
    first_row: int | None = Field(default=None, ge=1, le=ROWS_ABOVE_HEADER + 2)
    """The line where the data begin. With it, a column may be given by its number, from 1."""


@dataclass(frozen=True)
class Preview:
    """The top of a table, for the user to choose columns from."""

    file: str
    rows: list[Line]
    required: Sequence[str]
    optional: Sequence[str]
    found: dict[str, int]
    """The columns that are known by their names, with their numbers."""
    first_row: int | None
    """Where the data seem to begin. It is None for JSON, where the first of `rows` lists the fields."""


class UnclearColumns(BadRow):
    def __init__(self, line: int, cause: str, preview: Preview) -> None:
        super().__init__(preview.file, line, cause)
        self.preview = preview


class NoHeader(UnclearColumns):
    """No row names the required columns."""

    def __init__(self, line: int, cause: str, advice: str, preview: Preview) -> None:
        super().__init__(line, f"{cause} {advice}".strip(), preview)
        self.advice = advice


@dataclass(frozen=True)
class Top:
    """The first rows of a table that are not empty."""

    file: str
    rows: list[Line]
    keyed: bool = False
    """Whether the first row lists the fields of JSON objects."""

    @property
    def width(self) -> int:
        """The number of cells in most rows. A title has fewer."""
        widths = Counter(len(cells) for _, cells in self.rows)
        return max(widths, key=lambda width: (widths[width], width), default=0)

    @property
    def head(self) -> Line:
        """The first row that is not a title."""
        filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in self.rows]
        least = 0 if self.keyed else min(2, max(filled, default=0))
        return next((row for row, count in zip(self.rows, filled, strict=True) if count >= least), (1, []))


@dataclass(frozen=True)
class Columns:
    """The columns to look for in a header. One of `other_names` is used only if the column's own name is missing."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    other_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    choice: ColumnChoice | None = None

    def __post_init__(self) -> None:
        if unknown := [column for column in self._chosen if column not in self.wanted]:
            raise InkfillError(f"There is no use for a column of {unknown[0]} here, only {', '.join(self.wanted)}.")

    @property
    def wanted(self) -> list[str]:
        return [*self.required, *self.optional]

    @property
    def first_row(self) -> int | None:
        return self.choice.first_row if self.choice else None

    @property
    def _chosen(self) -> dict[str, str]:
        return self.choice.columns if self.choice else {}

    def missing(self, header: Sequence[str], others: bool = True) -> list[str]:
        needed = [*self.required, *(each for each in self.optional if self._chosen.get(each))]
        return [column for column in needed if not self._places(column, header, others)]

    def find_header(self, readings: Sequence[Line], top: Top) -> int:
        """Returns the index of the first of these rows of names that has all the required columns."""
        if any(name.isdecimal() for name in self._chosen.values()):
            raise self.unclear(top.head[0], "a column is given by its number, so say where the data begin.", top)
        for others in (False, True):
            for place, (_, names) in enumerate(readings):
                if not self.missing(names, others):
                    return place
        line, nearest = min(readings, key=lambda reading: len(self.missing(reading[1])), default=(1, []))
        raise self.no_header(line, nearest, top)

    def given_header(self, top: Top) -> list[str]:
        """The names in the row above the one where the user says that the data begin. Some or all may be empty."""
        start = self.first_row or 1
        above = [cells for line, cells in top.rows if line < start]
        header = names_in(above[-1]) if above else []
        header += [""] * (Top(top.file, top.rows[len(above) :]).width - len(header))
        if self.missing(header):
            raise self.no_header(start, header, top)
        return header

    def renamed(self, header: Sequence[str], line: int, top: Top) -> list[str]:
        """The header with each wanted column under its own name."""
        own: dict[int, str] = {}
        for column in self.wanted:
            places = self._places(column, header)
            if len(found := dict.fromkeys(header[place] for place in places)) > 1:
                raise self.unclear(line, f"the {column} could be {' or '.join(found)}. Call one column {column}.", top)
            if len(places) > 1:
                raise self.unclear(line, f"two columns are both called {header[places[0]]}. Rename one.", top)
            if places and own.setdefault(places[0], column) != column:
                raise self.unclear(line, f"one column cannot be both the {own[places[0]]} and the {column}.", top)
        return [own.get(place, "" if name in self.wanted else name) for place, name in enumerate(header)]

    def record(self, line: int, cells: Iterable[tuple[str, str]], file: str) -> Record:
        named = dict.fromkeys(self.wanted, "") | {column: cell.strip() for column, cell in cells if column}
        check_characters("".join(named[column] for column in self.wanted), file, line)
        return Record(line, named)

    def no_header(self, line: int, names: Sequence[str], top: Top) -> NoHeader:
        missing = self.missing(names)
        asked = " or ".join(self._chosen.get(column) or column for column in missing)
        cause = f"no object has a field called {asked}." if top.keyed else f"no column is called {asked}."
        advice = []
        if cells := top.head[1]:
            listed = (f"{number} “{_short(cell, 30)}”" for number, cell in enumerate(cells[:_LISTED_COLUMNS], 1))
            more = ", …" * (len(cells) > _LISTED_COLUMNS)
            advice.append(f"The {'fields are' if top.keyed else 'columns begin with'} {', '.join(listed)}{more}.")
        if len(cells) == 1 and len(self.missing(names_in(re.split("[,;\t]", cells[0])))) < len(missing):
            advice.append("Each row is in a single cell. Split it, as a spreadsheet's Text to Columns does.")
        elif self._chosen.keys().isdisjoint(missing):
            place = "Every object" if top.keyed else "A header row"
            advice.append(f"{place} should name {' and '.join(missing)}.")
        return NoHeader(line, cause, " ".join(advice), self._preview(top))

    def unclear(self, line: int, cause: str, top: Top) -> UnclearColumns:
        return UnclearColumns(line, cause, self._preview(top))

    def _places(self, column: str, header: Sequence[str], others: bool = True) -> list[int]:
        if (chosen := self._chosen.get(column)) is None:
            also = self.other_names.get(column, ()) if others else ()
            places = [at for at, name in enumerate(header) if name == column]
            taken = {at for each in self._chosen for at in self._places(each, header)}
            return [at for at in places or (at for at, name in enumerate(header) if name in also) if at not in taken]
        numbered = self.first_row and chosen.isdecimal()
        known_as = [str(at) for at in range(1, len(header) + 1)] if numbered else header
        return [at for at, name in enumerate(known_as) if chosen and [name] == names_in([chosen])]

    def _preview(self, top: Top) -> Preview:
        line, cells = top.head
        below = [row for row in top.rows if row[0] > line] if not top.keyed else top.rows[1:]
        plain = Columns(self.required, self.optional, self.other_names)
        places = {column: plain._places(column, names_in(cells)) for column in self.wanted}
        has_header = any(places.values()) or _stands_out(cells, [row[1] for row in below])
        first_row = None if top.keyed else below[0][0] if has_header and below else line
        shown = top.rows[: len(top.rows) - len(below) + _SHOWN_ROWS]
        rows = [(number, [_short(cell, _SHOWN_CHARACTERS) for cell in row]) for number, row in shown]
        found = {column: each[0] + 1 for column, each in places.items() if len(each) == 1}
        return Preview(top.file, rows, self.required, self.optional, found, first_row)


def names_in(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lstrip("\ufeff").strip('"').strip().lower() for cell in cells]


def is_data(cells: list[str], header: list[str]) -> bool:
    """Whether a row is neither empty nor a repeat of the header, as found in files that were joined together."""
    return any(cell.strip() for cell in cells) and names_in(cells) != header


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row looks like a header: it has a word above numbers, or its own value above ones that recur."""
    for place, cell in enumerate(first):
        values = [row[place].strip() for row in below if place < len(row)]
        numbers = all(value.replace(".", "").isdecimal() for value in values)
        recurring = not numbers and 2 * len(set(values)) <= len(values) and cell.strip() not in values
        if values and (recurring or (numbers and not cell.strip().replace(".", "").isdecimal())):
            return True
    return False


def _short(cell: str, width: int) -> str:
    return shorten(cell[: 4 * width], width, placeholder="…").removeprefix("…") or cell[:width].strip()
