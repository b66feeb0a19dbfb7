"""Answers the page's routes from a real store, one JSON line at a time, for tests that run the page's code in Node."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from app.refusals import refusal
from app.routes import HANDLERS
from app.routes.transport import json_response
from app.visit import Visit
from core.base.errors import InkfillError
from core.base.settings import Settings
from core.store import Store


def answer(store, writer, route, body):
    if route == "fills":
        return [edit.fills[0] for edit in store.edits.all(writer)]
    return HANDLERS[route](Visit(SimpleNamespace(public=False, local=lambda: (store, writer)), {}), body)


with TemporaryDirectory() as folder:
    store = Store.open(Settings(home=Path(folder), database_url=None, backups=None))
    for line in sys.stdin:
        try:
            reply = {"value": answer(store, *json.loads(line))}
        except InkfillError as error:
            reply = refusal(error)
        print(json_response(reply).body.decode(), flush=True)
    store.close()
