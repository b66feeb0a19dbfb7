"""Defines the record of an accepted edit, checks requests to accept one, and exports edits."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from io import StringIO
from typing import Annotated, Any, Literal, TextIO

from pydantic import Field, StringConstraints, field_validator

from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import Draft, Fill, FillResult, Input, Term
from core.files.rows import escaped
from core.text.draft import check_blanks, find_blanks, splice
from core.text.sentences import Span

Source = Literal["steered", "unmodified", "edited"]
ExportFormat = Literal["jsonl", "json", "csv"]
SavedText = Annotated[str, StringConstraints(max_length=limits.SAVED_CHARACTERS)]
Key = Annotated[str, StringConstraints(pattern=r"^[\w-]+$", max_length=limits.TERM_CHARACTERS)]
"""A random name that a client gives to something that it sends, so that sending it again does no harm."""

_CSV_COLUMNS = ("id", "created_at", "writer", "source", "attributes", "fills", "draft", "text")


class AcceptRequest(Input):
    """The argument of /accept."""

    draft: Draft
    fills: list[Fill] = Field(max_length=limits.BLANKS)
    attributes: list[Term] = Field(default=[], max_length=limits.ATTRIBUTES)
    source: Source
    result: FillResult | None = None
    """The result that the writer saw. It says where the blanks are, since a rewrite's draft has no typed blanks."""
    text: SavedText | None = None
    """The whole text, where the writer also changed words outside the blanks."""
    consent: bool = False
    token: Term | None = None
    """The visitor's token. A public server needs it and `consent`, and stores neither with the edit."""
    key: Key | None = None
    """An accept with a key that this writer has used before is not stored again."""

    @field_validator("result")
    @classmethod
    def _is_shallow(cls, result: FillResult | None) -> FillResult | None:
        if result:
            shallow([result.settings, result.versions])
        return result


@dataclass(frozen=True)
class NewEdit:
    draft: str
    spans: list[Span]
    fills: list[str]
    text: str
    source: Source
    attributes: list[str]
    shown: dict[str, Any] | None
    """The result's blanks, candidates and notes. A candidate's text is left out: its fills and the draft give it."""
    settings: dict[str, Any]
    versions: dict[str, Any]


@dataclass(frozen=True)
class Edit(NewEdit):
    id: int
    writer: str
    created_at: datetime

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id} | vars(self) | {"created_at": self.created_at.isoformat(timespec="seconds")}


def check_accept(request: AcceptRequest) -> NewEdit:
    """The edit that `request` stands for, or an InkfillError where its parts do not agree."""
    spans, result = _spans(request), request.result
    if len(request.fills) != len(spans):
        raise InkfillError(
            f"Give one fill for each blank: the draft has {len(spans)}, and fills has {len(request.fills)}."
        )
    spliced = splice(request.draft, spans, request.fills)
    if request.source != "edited":
        if request.text not in (None, spliced):
            raise InkfillError('text is not the draft with its fills. Leave it out, or set source to "edited".')
        if not all(fill.strip() for fill in request.fills):
            raise InkfillError('A fill is empty. Give it words, or set source to "edited".')
    return NewEdit(
        draft=request.draft,
        spans=spans,
        fills=request.fills,
        text=spliced if request.text is None else request.text,
        source=request.source,
        attributes=request.attributes,
        shown=_shown(result) if result else None,
        settings={"seed": result.seed} | result.settings if result else {},
        versions=result.versions if result else {},
    )


def shallow(value: Any) -> Any:
    """Validates JSON of any shape that is to be stored: it must not be nested too deeply to be read again."""
    level = [value]
    for _ in range(limits.SAVED_JSON_DEPTH):
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [child for children in nested for child in children]):
            return value
    raise ValueError(f"its JSON is nested more than {limits.SAVED_JSON_DEPTH} deep")


def export_parts(edits: Iterable[Edit], format: ExportFormat) -> Iterator[str]:
    """Yields the text of an export bit by bit: its start, each edit, and its end."""
    # Without the byte order mark, Excel does not read the file as UTF-8.
    yield {"csv": f"\ufeff{_csv_line(_CSV_COLUMNS)}", "json": "[", "jsonl": ""}[format]
    comma = ""
    for edit in edits:
        record = edit.as_json()
        if format == "csv":
            yield _csv_line(spreadsheet_cell(record[column]) for column in _CSV_COLUMNS)
        elif format == "json":
            yield comma + json.dumps([record], indent=1)[1:-2]
        else:
            yield json.dumps(record) + "\n"
        comma = ","
    yield "" if format != "json" else "\n]" if comma else "]"


def write_edits(edits: Iterable[Edit], file: TextIO, format: ExportFormat) -> int:
    """Writes to a UTF-8 file opened with newline="", and returns the number of edits."""
    parts = 0
    for part in export_parts(edits, format):
        file.write(part)
        parts += 1
    return parts - 2


def spreadsheet_cell(value: object) -> str:
    return escaped(json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value))


def _csv_line(cells: Iterable[str]) -> str:
    line = StringIO(newline="")
    csv.writer(line).writerow(cells)
    return line.getvalue()


def _spans(request: AcceptRequest) -> list[Span]:
    if request.result is None:
        blanks = find_blanks(request.draft)
        check_blanks(request.draft, blanks)
        return [(blank.start, blank.end) for blank in blanks]
    if request.result.draft != request.draft:
        raise InkfillError("The result is for another draft. Send the draft that was filled, or leave the result out.")
    spans = [(blank.start, blank.end) for blank in request.result.blanks]
    if not spans:
        raise InkfillError("The result has no blank, so there is nothing to accept.")
    offsets = [0, *(offset for span in spans for offset in span), len(request.draft)]
    if offsets != sorted(offsets):
        raise InkfillError("The result's blanks overlap or lie outside the draft. Send the result as it was returned.")
    return spans


def _shown(result: FillResult) -> dict[str, Any]:
    no_text = {"__all__": {"text"}}
    shown = result.model_dump(exclude={"unmodified": no_text, "steered": no_text})
    return {key: shown[key] for key in ("blanks", "unmodified", "steered", "notes")}
