"""What people bring to make an attribute: labelled examples, pages of one voice, or texts to find topics in.

Each comes as a file or as pasted text. Pasted examples often have no header, so the label is taken to be the short part
of each line that comes back on other lines. Where that does not settle it, the line is named and nothing is guessed.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from core.base.errors import InkfillError
from core.files import tables
from core.files.tables import BadRow, Columns, NoHeader, Record
from core.files.texts import TEXT_NAMES, Row, lines_of, parse_rows, row_of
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


def read_examples(data: bytes, name: str) -> list[Row]:
    """Returns a file's labelled rows. Workbooks and JSON are read as tables, and other files as pasted text."""
    suffix = tables.suffix(name)
    if suffix in (".xlsx", ".jsonl", ".ndjson", ".json"):
        return _labelled(list(tables.records(data, name, _COLUMNS)), name)
    if data.startswith((b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0")):
        raise InkfillError(f"{name} cannot hold labelled examples. Save them as .csv or .xlsx, or paste them.")
    return pasted_examples(tables.decode(tables.gunzip(data, name), name), name)


def pasted_examples(text: str, name: str = PASTED) -> list[Row]:
    """A table with a header, JSON, two columns from a spreadsheet, or lines such as "label: text" or "text, label"."""
    if _JSON.match(tables.unfenced(text)):
        return _labelled(list(tables.json_objects(text, name, _COLUMNS)), name)
    try:
        records = list(tables.delimited(text, name, _COLUMNS))
    except NoHeader as no_header:
        records = _without_header(tables.unfenced(text), name, no_header)
    return _labelled(records, name)


def read_texts(data: bytes, name: str) -> list[str]:
    """Texts without labels: a table's `text` column, or else each line, which is a paragraph in a document."""
    if tables.suffix(name) == ".docx":
        return pasted_texts(_document(data, name), name)
    return [row.text for row in parse_rows(data, name)]


def pasted_texts(text: str, name: str = PASTED) -> list[str]:
    return [line for _, line in lines_of(text, name)]


def read_pages(data: bytes, name: str) -> list[str]:
    """Running prose: a whole document, or each text of a table."""
    if tables.suffix(name) in tables.SUFFIXES:
        return read_texts(data, name)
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
    """Normalises a label, so that a stray full stop or full-width letters do not make it a separate label."""
    return unicodedata.normalize("NFKC", label).removesuffix(".") or label


def _without_header(text: str, name: str, no_header: NoHeader) -> list[Record]:
    lines = list(lines_of(text, name))
    if not lines:
        return []
    if {"text", "label"} & {cell.strip(' "') for cell in re.split("[,;\t|]", lines[0][1].lower())}:
        raise no_header
    readings = [reading for separator in _SEPARATORS for reading in _readings(text, lines, separator, name)]
    best = max(readings, key=lambda reading: reading.merit)
    counts, first = best.counts, best.records[0]
    if 2 * counts.total() <= len(best.records):
        raise BadRow(name, first.line, f"no labels were found. {_HOW}")
    if any(each.merit == best.merit and each.records != best.records for each in readings):
        raise BadRow(name, first.line, f"it is not clear which part is the label. {_HOW}")
    widths = {len(cells) for _, cells in _cells(text, best.separator, name)}
    if len(widths) == 1 and min(widths) > 2 and len(lines) > 2:
        raise no_header
    for record in best.records:
        label = record.cells["label"]
        if not label:
            raise BadRow(name, record.line, "the label is missing. Add it as on the other lines, or delete the line.")
        if counts[label.casefold()] == 1 and best.merit[0]:
            cause = "If it is a header, call its columns text and label" if record is first else "Check its label"
            raise BadRow(name, record.line, f"no other line has the label {label!r}. {cause}.")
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


def _cells(text: str, separator: str, name: str) -> list[tables.Line]:
    """The cells that are not empty, if the text is a well-formed table with this separator."""
    try:
        rows = list(tables.split_rows(text, name, separator)) if len(separator) == 1 else []
    except BadRow:
        return []
    return [(number, cells) for number, row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]


def _example(line: int, label: str, text: str) -> Record:
    label, text = label.strip(), text.strip()
    if text and _LABEL.fullmatch(label):
        return Record(line, {"text": text, "label": label})
    return Record(line, {"text": text or label, "label": ""})
