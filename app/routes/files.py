"""Routes that turn a file into text and back. They store nothing: the page brings the original with each save."""

import re
from pathlib import PurePath
from typing import Literal

from pydantic import Base64Bytes, Field
from starlette.responses import Response

from app.routes.transport import Handler
from app.visit import Visit
from core.base.schema import Input, validate
from core.files.documents import open_document, save_document


class File(Input):
    name: str = Field(max_length=1_000)
    data: Base64Bytes


class Document(Input):
    text: str
    format: Literal["txt", "md", "docx"]
    original: Base64Bytes | None = None


def open_file(_: Visit, data: object) -> object:
    file = validate(File, data)
    # A textarea knows only "\n". Saving takes the line ends from the original.
    text = re.sub(r"\r\n?", "\n", open_document(file.data, file.name))
    return {"text": text, "format": PurePath(file.name).suffix.lower().removeprefix(".")}


def save_file(_: Visit, data: object) -> object:
    document = validate(Document, data)
    content = save_document(document.text, f"draft.{document.format}", document.original)
    return Response(content, media_type="application/octet-stream")


HANDLERS: dict[str, Handler] = {"files/open": open_file, "files/save": save_file}
