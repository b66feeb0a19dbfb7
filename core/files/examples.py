"""What people bring to make an attribute: labelled examples, pages of one voice, or texts to find topics in.

Each comes as a file or as pasted text. Pasted examples often have no header, so the label is taken to be the short part
of each line that comes back on other lines. Where that does not settle it, the line is named and nothing is guessed.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

from core.base.errors import InkfillError
from core.files import tables
from core.files.columns import ColumnChoice, Columns, NoHeader, UnclearColumns
from core.files.delimited import delimited, split_rows
from core.files.json_rows import json_objects
from core.files.rows import BadRow, Line, Record, unfenced, whole_number
from core.files.texts import TEXT_NAMES, Row, lines_of, parse_rows, row_of
from core.files.workbooks import sheets
from core.text.markup import without_placeholders

PASTED = "The pasted text"

_LABEL_NAMES = ("labels", "class", "category", "tag", "target", "tone", "style", "topic", "emotion", "sentiment")
_COLUMNS = Columns(["text", "label"], other_names={"text": TEXT_NAMES, "label": _LABEL_NAMES})
_SEPARATORS = ("\t", ";", "|", ",", ":", " - ", " – ", " — ")
_LABEL = re.compile(r"(?=.{1,40}$)[^\s,;:|]+(?: +[^\s,;:|]+){0,3}(?<![.!?…\"”])")
_JSON = re.compile(r"\s*(\[\s*)?\{")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)]) +")
_HOW = 'Write each example as "label: text", or add a header row that names text and label.'


@dataclass(frozen=True)
class _Reading:
    """One way to split every line into a text and a label. A line that does not split this way has an empty label."""

    separator: str
    records: list[Record]

    @property
    def counts(self) -> Counter[str]:
        return Counter(label.casefold() for record in self.records if (label := record.cells["label"]))

    @property
    def merit(self) -> tuple[int, int]:
        """Ranks readings by the number of lines whose label is repeated, then by the number that have any label."""
        counts = self.counts
        return sum(count for count in counts.values() if count > 1), counts.total()


def read_examples(data: bytes, name: str, choice: ColumnChoice | None = None) -> list[Row]:
    """Returns a file's labelled rows. Workbooks and JSON are read as tables, and other files as pasted text."""
    suffix = tables.suffix(name)
    if suffix in (".xlsx", ".jsonl", ".ndjson", ".json"):
        try:
            records = list(tables.records(data, name, replace(_COLUMNS, choice=choice)))
        except NoHeader as no_header:
            if choice or suffix != ".xlsx":
                raise
            records = _sheet_without_header(data, name, no_header)
        return _labelled(records, name)
    if suffix == ".docx":
        raise InkfillError(f"{name} cannot hold labelled examples. Save them as .csv or .xlsx, or paste them.")
    return pasted_examples(tables.decode(tables.gunzip(data, name), name), name, choice)


def pasted_examples(text: str, name: str = PASTED, choice: ColumnChoice | None = None) -> list[Row]:
    """A table with a header, JSON, two columns from a spreadsheet, or lines such as "label: text" or "text, label"."""
    columns = replace(_COLUMNS, choice=choice)
    if _JSON.match(unfenced(text)):
        return _labelled(list(json_objects(text, name, columns)), name)
    try:
        records = list(delimited(text, name, columns))
    except NoHeader as no_header:
        if choice:
            raise
        records = _without_header(unfenced(text), name, no_header)
    return _labelled(records, name)


def read_texts(data: bytes, name: str, choice: ColumnChoice | None = None) -> list[str]:
    """Texts without labels: a table's `text` column, or else each line, which is a paragraph in a document."""
    if tables.suffix(name) == ".docx":
        return pasted_texts(_document(data, name), name)
    return [row.text for row in parse_rows(data, name, choice)]


def pasted_texts(text: str, name: str = PASTED) -> list[str]:
    return [line for _, line in lines_of(text, name)]


def read_pages(data: bytes, name: str, choice: ColumnChoice | None = None) -> list[str]:
    """Running prose: a whole document, or each text of a table."""
    if tables.suffix(name) in tables.SUFFIXES:
        return read_texts(data, name, choice)
    return pasted_pages(_document(data, name), name)


def pasted_pages(text: str, name: str = PASTED) -> list[str]:
    if not pasted_texts(text, name):
        raise InkfillError(f"{name} holds no text.")
    return [re.sub(r"\r\n?", "\n", text)]


def keywords_in(text: str) -> list[str]:
    return [keyword.strip() for keyword in re.split(r"[,;\t\r\n]", text) if keyword.strip()]


def _document(data: bytes, name: str) -> str:
    from core.files.documents import open_document

    return without_placeholders(open_document(tables.gunzip(data, name), re.sub(r"(?i)\.gz$", "", name)))


def _labelled(records: list[Record], name: str) -> list[Row]:
    if not records:
        raise InkfillError(f"{name} holds no example.")
    rows = [row_of(record, name) for record in records]
    if lacking := [record.line for record in records if not record.cells["label"]]:
        others = f" {len(lacking) - 1:,} more after it lack one too." if len(lacking) > 1 else ""
        raise BadRow(name, lacking[0], f"the label is missing. Give the text one, or delete the row.{others}")
    return [Row(row.text, _tidy(row.label or "")) for row in rows]


def _tidy(label: str) -> str:
    """Normalises a label, so that a stray full stop, full-width letters or 1.0 for 1 make no separate label."""
    return whole_number(unicodedata.normalize("NFKC", label)).removesuffix(".") or label


def _without_header(text: str, name: str, no_header: NoHeader) -> list[Record]:
    lines = list(lines_of(text, name))
    if not lines:
        return []
    if {"text", "label"} & {cell.strip(' "') for cell in re.split("[,;\t|]", lines[0][1].lower())}:
        raise no_header
    readings = [reading for separator in _SEPARATORS for reading in _readings(text, lines, separator, name)]
    best = max(readings, key=lambda reading: reading.merit)
    widths = {len(cells) for _, cells in _cells(text, best.separator, name)}
    if len(widths) == 1 and min(widths) > 2 and len(lines) > 2:
        raise no_header
    return _best_reading(readings, name, no_header)


def _sheet_without_header(data: bytes, name: str, no_header: NoHeader) -> list[Record]:
    """Reads a sheet of just two columns as if it had been pasted."""
    found = [rows for sheet in sheets(tables.gunzip(data, name), name) if (rows := list(sheet))]
    pairs = [(number, [cell for cell in cells if cell.strip()]) for rows in found for number, cells in rows]
    if len(found) != 1 or no_header.preview.found or any(len(cells) != 2 for _, cells in pairs):
        raise no_header
    sides = [[_example(number, *cells[::step]) for number, cells in pairs] for step in (1, -1)]
    return _best_reading([_Reading("", side) for side in sides], name, no_header)


def _best_reading(readings: list[_Reading], name: str, no_header: NoHeader) -> list[Record]:
    def unclear(line: int, cause: str) -> BadRow:
        """The user can choose the columns, if the lines are a table."""
        is_table = any(len(cells) > 1 for _, cells in no_header.preview.rows) and (
            len({len(cells) for _, cells in no_header.preview.rows[-3:]}) == 1
        )
        if not is_table:
            return BadRow(name, line, f"{cause} {_HOW}")
        return UnclearColumns(line, f"{cause} {no_header.advice}", no_header.preview)

    best = max(readings, key=lambda reading: reading.merit)
    counts, first = best.counts, best.records[0]
    if 2 * counts.total() <= len(best.records):
        raise unclear(first.line, "no labels were found.")
    if any(each.merit == best.merit and each.records != best.records for each in readings):
        raise unclear(first.line, "it is not clear which part is the label.")
    for record in best.records:
        label = record.cells["label"]
        if not label and record is first:
            raise unclear(record.line, "the label is missing, or this line is a title or a header.")
        if not label:
            raise BadRow(name, record.line, "the label is missing. Add it as on the other lines, or delete the line.")
        if counts[label.casefold()] == 1 and best.merit[0]:
            cause = f"no other line has the label {label!r}."
            if record is first:
                raise unclear(record.line, f"{cause} If it is a header, its names are not known.")
            raise BadRow(name, record.line, f"{cause} Check its label.")
    return best.records


def _readings(text: str, lines: list[tuple[int, str]], separator: str, name: str) -> list[_Reading]:
    """Returns two readings of the lines: one with the label first, and one with the label last."""
    rows = _cells(text, separator, name)
    if rows and all(len(cells) <= 2 for _, cells in rows) and separator != ":":
        pairs = [(number, [*cells, ""][:2]) for number, cells in rows]
        sides = [pairs, [(number, pair[::-1]) for number, pair in pairs]]
    else:
        lines = [(number, _BULLET.sub("", line)) for number, line in lines]
        sides = [
            [(number, [*line.partition(separator)[::2]]) for number, line in lines],
            [(number, [*line.rpartition(separator)[::-2]]) for number, line in lines],
        ]
    return [_Reading(separator, [_example(number, *pair) for number, pair in side]) for side in sides]


def _cells(text: str, separator: str, name: str) -> list[Line]:
    """The cells that are not empty, if the text is a well-formed table with this separator."""
    try:
        rows = list(split_rows(text, name, separator)) if len(separator) == 1 else []
    except BadRow:
        return []
    return [(number, cells) for number, row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]


def _example(line: int, label: str, text: str) -> Record:
    label, text = label.strip(), text.strip()
    if text and _LABEL.fullmatch(label):
        return Record(line, {"text": text, "label": label})
    return Record(line, {"text": text or label, "label": ""})
