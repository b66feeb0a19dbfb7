"""Routes for named drafts, in local mode. assets/web/keeping/shelf-server.js states what each answers."""

from base64 import b64encode
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, Base64Bytes, Field

from app.routes.transport import Handler
from app.visit import Visit
from core.base.schema import Input, validate
from core.files.edits import Key, shallow
from core.store import DraftConflict
from core.store.drafts import Drafts
from core.store.versions import Contents


class Keyed(Input):
    key: Key


class Version(Keyed):
    revision: int


class Save(Keyed):
    lineage: list[tuple[Key, int]] = Field(min_length=1, max_length=100)
    name: str
    text: str
    state: Annotated[dict[str, Any], AfterValidator(shallow)]
    original: Base64Bytes | None = None


def list_drafts(visit: Visit, _: object) -> object:
    store, writer = visit.backend.local()
    return [vars(info) for info in store.drafts.list(writer, with_bin=True)]


def save(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    draft = validate(Save, data)
    contents = Contents(draft.name, draft.text, draft.state)
    try:
        return vars(store.drafts.save(writer, draft.key, draft.lineage, contents, draft.original))
    except DraftConflict as conflict:
        return {"conflict": vars(conflict.current)}


def version(visit: Visit, data: object) -> object:
    store, writer = visit.backend.local()
    asked = validate(Version, data)
    return store.drafts.version(writer, asked.key, asked.revision)._asdict()


def _by_key(method: Callable[[Drafts, str, str], Any], answer: Callable[[Any], object] = lambda _: {}) -> Handler:
    def handler(visit: Visit, data: object) -> object:
        store, writer = visit.backend.local()
        return answer(method(store.drafts, writer, validate(Keyed, data).key))

    return handler


HANDLERS: dict[str, Handler] = {
    "drafts/list": list_drafts,
    "drafts/get": _by_key(Drafts.get, vars),
    "drafts/save": save,
    "drafts/original": _by_key(Drafts.original, lambda file: None if file is None else b64encode(file).decode()),
    "drafts/versions": _by_key(Drafts.versions, lambda versions: [vars(each) for each in versions]),
    "drafts/version": version,
    "drafts/bin": _by_key(Drafts.bin),
    "drafts/unbin": _by_key(Drafts.unbin),
    "drafts/delete": _by_key(Drafts.delete),
}
