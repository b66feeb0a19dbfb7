"""Routes for accepting, and for the history of one writer's accepted edits."""

import re
import time
from collections.abc import Iterator

from starlette.responses import Response, StreamingResponse

from app.admission import SECONDS_OF_A_CALL
from app.routes.transport import Handler
from app.visit import Visit
from core.base.errors import InkfillError
from core.base.schema import Input, validate
from core.files.edits import Edit, ExportFormat, export_parts
from core.store import Store

PAGE = 30
SHOWN_FILLS = 4
SHOWN_WORDS = 3
CONTEXT = 70  # characters on each side of a fill or a word


class Identified(Input):
    id: int


class EditSearchRequest(Input):
    search: str = ""
    before: int | None = None


class EditExportRequest(Input):
    format: ExportFormat
    search: str = ""


def list_edits(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    query = validate(EditSearchRequest, data)
    edits = store.edits.all(writer, query.search, PAGE + 1, query.before)
    rows = [
        {
            "id": edit.id,
            "created_at": edit.created_at,
            "source": edit.source,
            "attributes": edit.attributes,
            "pieces": (pieces := excerpt(edit)),
            "found": found(edit.text, query.search, "".join(pieces)),
        }
        for edit in edits
    ]
    return {"edits": rows[:PAGE], "more": len(rows) > PAGE}


def get(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    edit = store.edits.get(writer, validate(Identified, data).id)
    return {"draft": edit.draft, "text": edit.text}


def delete(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    store.edits.delete(writer, validate(Identified, data).id)
    return {}


def export(visit: Visit, data: object) -> object:
    return exported(visit, *visit.as_writer(), data)


def count(visit: Visit, _: object) -> object:
    store, writer = visit.as_writer()
    return {"count": store.edits.count(writer)}


def retention(visit: Visit, _: object) -> object:
    """Says how long a deleted edit can remain in this server's backups."""
    return {"days": visit.backend.keeper.days_kept}


def forget(visit: Visit, _: object) -> object:
    if not visit.backend.public:
        raise InkfillError("This Inkfill is not public, so it has no visitors. Delete edits under History.")
    store, writer = visit.as_writer()
    store.visitors.forget(writer)
    return {}


def exported(visit: Visit, store: Store, writer: str | None, data: object) -> Response:
    asked = validate(EditExportRequest, data)
    parts = export_parts(store.edits.all(writer, asked.search), asked.format)
    return StreamingResponse(parts if visit.is_owner else _charged(visit, parts), media_type="application/octet-stream")


def _charged(visit: Visit, parts: Iterator[str]) -> Iterator[str]:
    """A stream is made after its handler has returned, so its time is charged to the visitor here."""
    started = time.thread_time()
    for part in parts:
        visit.backend.admission.calls.charge(visit.sender, (time.thread_time() - started) / SECONDS_OF_A_CALL)
        yield part
        started = time.thread_time()  # Each part may be made in another thread.


def found(text: str, search: str, shown: str) -> list[list[str]]:
    """For each word of the search that `shown` lacks, returns its first use as [before, word, after]."""
    places: list[list[str]] = []
    for word in search.split():
        pattern = re.compile(re.escape(word), re.IGNORECASE)
        if len(places) < SHOWN_WORDS and not pattern.search(shown) and (match := pattern.search(text)):
            before, after = text[: match.start()], text[match.end() :]
            before = before if len(before) <= CONTEXT else f"…{_tail(before)}"
            places.append([before, match[0], after if len(after) <= CONTEXT else f"{_head(after)}…"])
            shown += "\n" + "".join(places[-1])
    return places


def excerpt(edit: Edit) -> list[str]:
    """Returns the first fills with a little text around them, as a list that alternates context and fill."""
    spans = edit.spans[:SHOWN_FILLS]
    end = edit.spans[SHOWN_FILLS][0] if len(edit.spans) > SHOWN_FILLS else len(edit.draft)
    edges = [0, *(offset for span in spans for offset in span), end]
    first, *between, last = (edit.draft[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
    pieces = [first if len(first) <= CONTEXT else f"…{_tail(first)}"]
    for fill, gap in zip(edit.fills, between, strict=False):
        pieces += [fill, gap if len(gap) <= 2 * CONTEXT else f"{_head(gap)} … {_tail(gap)}"]
    whole = len(last) <= CONTEXT and end == len(edit.draft)
    return [*pieces, edit.fills[len(between)], last if whole else f"{_head(last)}…"]


def _head(text: str) -> str:
    return text[:CONTEXT].rsplit(" ", 1)[0].rstrip()


def _tail(text: str) -> str:
    return text[-CONTEXT:].split(" ", 1)[-1].lstrip()


HANDLERS: dict[str, Handler] = {
    "accept": Visit.accept,
    "edits/list": list_edits,
    "edits/get": get,
    "edits/delete": delete,
    "edits/export": export,
    "edits/count": count,
    "edits/retention": retention,
    "edits/forget": forget,
}
