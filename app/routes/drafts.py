"""Routes for named drafts, in local mode. assets/web/shelf.js states what each answers."""

from base64 import b64encode
from dataclasses import asdict
from typing import Any

from pydantic import Base64Bytes

from app.routes.transport import Handler
from app.visit import Visit
from core.base.schema import Input, validate
from core.store import drafts as store_drafts


class Identified(Input):
    id: int


class Contents(Input):
    name: str
    text: str
    state: dict[str, Any]


class NewDraft(Contents):
    original: Base64Bytes | None = None


class ChangedDraft(Identified, Contents):
    revision: int


def list_drafts(visit: Visit, _: object) -> object:
    store, writer = visit.backend.local()
    return [asdict(info) for info in store.drafts.list(writer)]


def get(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    return asdict(store.drafts.get(writer, validate(Identified, data).id))


def create(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    draft = validate(NewDraft, data)
    return asdict(store.drafts.create(writer, draft.name, draft.text, draft.state, draft.original))


def save(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    draft = validate(ChangedDraft, data)
    if not (held := {info.id: info for info in store.drafts.list(writer)}.get(draft.id)):
        return {"conflict": None}
    if held.revision != draft.revision:
        return {"conflict": asdict(store.drafts.get(writer, draft.id))}
    lineage = [[held.lineage[0][0], held.lineage[0][1] + 1]]
    store.drafts.save(writer, held.key, lineage, store_drafts.Contents(draft.name, draft.text, draft.state))
    return {"revision": held.revision + 1}


def delete(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    store.drafts.delete(writer, validate(Identified, data).id)
    return {}


def original(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    file = store.drafts.original(writer, validate(Identified, data).id)
    return None if file is None else b64encode(file).decode()


HANDLERS: dict[str, Handler] = {
    "drafts/list": list_drafts,
    "drafts/get": get,
    "drafts/create": create,
    "drafts/save": save,
    "drafts/delete": delete,
    "drafts/original": original,
}
