"""Defines the record of an accepted edit, checks requests to accept one, and exports edits."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TextIO

from pydantic import Field, StringConstraints

from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import Draft, Fill, FillResult, Input, Term
from core.text.draft import check_blanks, find_blanks, splice
from core.text.sentences import Span

Source = Literal["steered", "unmodified", "edited"]
ExportFormat = Literal["jsonl", "json", "csv"]
SavedText = Annotated[str, StringConstraints(max_length=limits.SAVED_CHARACTERS)]

_CSV_COLUMNS = ("id", "created_at", "writer", "source", "attributes", "fills", "draft", "text")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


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
        return {"id": self.id} | asdict(self) | {"created_at": self.created_at.isoformat(timespec="seconds")}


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


def write_edits(edits: Iterable[Edit], file: TextIO, format: ExportFormat) -> int:
    """Write to a UTF-8 file opened with newline="", and return the number of edits."""
    records = (edit.as_json() for edit in edits)
    if format == "json":
        everything = list(records)
        json.dump(everything, file, indent=1)
        return len(everything)
    table = csv.writer(file)
    if format == "csv":
        file.write("\ufeff")  # without the mark, Excel does not read the file as UTF-8
        table.writerow(_CSV_COLUMNS)
    count = 0
    for record in records:
        if format == "csv":
            table.writerow(spreadsheet_cell(record[column]) for column in _CSV_COLUMNS)
        else:
            file.write(json.dumps(record) + "\n")
        count += 1
    return count


def spreadsheet_cell(value: object) -> str:
    """A leading apostrophe stops a spreadsheet from running the writer's text as a formula."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")) else text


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
