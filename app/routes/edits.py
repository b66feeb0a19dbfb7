"""Routes for accepting, and for the history of one writer's accepted edits."""

from io import StringIO

from starlette.responses import Response

from app.routes.drafts import Identified
from app.routes.transport import Handler
from app.visit import Visit
from core.base.errors import InkfillError
from core.base.schema import Input, validate
from core.files.edits import Edit, ExportFormat
from core.store import Store

PAGE = 30
SHOWN_FILLS = 4
CONTEXT = 70  # characters on each side of a fill


class EditSearchRequest(Input):
    search: str = ""
    before: int | None = None


class EditExportRequest(Input):
    format: ExportFormat


def list_edits(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    query = validate(EditSearchRequest, data)
    edits = store.edits.list(writer, query.search, PAGE + 1, query.before)
    rows = [
        {
            "id": edit.id,
            "created_at": edit.created_at,
            "source": edit.source,
            "attributes": edit.attributes,
            "pieces": excerpt(edit),
        }
        for edit in edits[:PAGE]
    ]
    return {"edits": rows, "more": len(edits) > PAGE}


def get(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    edit = store.edits.get(writer, validate(Identified, data).id)
    return {"draft": edit.draft, "text": edit.text}


def delete(visit: Visit, data: object) -> object:
    store, writer = visit.as_writer()
    store.edits.delete(writer, validate(Identified, data).id)
    return {}


def export(visit: Visit, data: object) -> object:
    return exported(*visit.as_writer(), data)


def count(visit: Visit, _: object) -> object:
    store, writer = visit.as_writer()
    return {"count": store.edits.count(writer)}


def forget(visit: Visit, _: object) -> object:
    if not visit.backend.public:
        raise InkfillError("This Inkfill is not public, so it has no visitors. Delete edits under History.")
    store, writer = visit.as_writer()
    store.visitors.forget(writer)
    return {}


def exported(store: Store, writer: str | None, data: object) -> Response:
    file = StringIO(newline="")
    store.edits.export(writer, file, validate(EditExportRequest, data).format)
    return Response(file.getvalue(), media_type="application/octet-stream")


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
    "edits/forget": forget,
}
