"""Routes that turn a file into text and back. They store nothing: the page brings the original with each save."""

import json
import re
from pathlib import PurePath
from typing import Literal

from pydantic import Base64Bytes, Field
from starlette.responses import Response

from app.routes.transport import Handler
from app.visit import Visit
from core.base.schema import Input, validate
from core.files.columns import ColumnChoice
from core.files.diff import TextChange
from core.files.documents import open_document, save_document

Choices = dict[str, ColumnChoice]
"""What the user chose in the column picker, by the file's name."""


class File(Input):
    name: str = Field(max_length=1_000)
    data: Base64Bytes


class Change(Input):
    """Offsets count code points of the original's text."""

    start: int
    end: int
    text: str
    by: Literal["writer", "inkfill"]


class Document(Input):
    text: str
    format: Literal["txt", "md", "docx"]
    original: Base64Bytes | None = None
    changes: list[Change] | None = None
    tracked: bool = False


def open_file(_: Visit, data: object) -> object:
    file = validate(File, data)
    # A textarea knows only "\n". Saving takes the line ends from the original.
    text = re.sub(r"\r\n?", "\n", open_document(file.data, file.name))
    return {"text": text, "format": PurePath(file.name).suffix.lower().removeprefix(".")}


def save_file(_: Visit, data: object) -> object:
    document = validate(Document, data)
    notes: list[str] = []
    name = f"draft.{document.format}"
    changes = None
    if document.changes is not None:
        changes = [TextChange(each.start, each.end, each.text, each.by.capitalize()) for each in document.changes]
    content = save_document(
        document.text, name, document.original, changes, tracked=document.tracked, warn=notes.append
    )
    return Response(content, headers={"Inkfill-Notes": json.dumps(notes)}, media_type="application/octet-stream")


HANDLERS: dict[str, Handler] = {"files/open": open_file, "files/save": save_file}
