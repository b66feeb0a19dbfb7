"""Every route of the running public server, Gradio's included, as an anonymous visitor and as a second visitor.

Routes are found in the app itself. One that is not named in OPEN must refuse, so a new route is the owner's by default.
"""

import re
import sqlite3
from contextlib import closing

import pytest
from starlette.routing import Mount

from app.routes import HANDLERS
from core.attributes.library import Library
from core.store.database import FILE_NAME
from tests.core.studies.making import Sitter, create

MARK = "unicorn"  # in everything that is someone else's
FIRST = {"X-Inkfill-Visitor": f"{MARK}-token"}
ACCEPTED = {"draft": "It was ___.", "fills": ["fine"], "source": "edited"}
OPEN = re.compile(
    r"site|status|blanks|fill|rewrite|shade|accept|careful-status|read-ahead|(files|drafts|edits|choices|rating)/.*"
    r"|owner/(status|sign-in)|attributes/(list|describe)"
)
BODIES = [
    {},
    {"id": 1},
    {"id": 2},
    {"search": "it"},
    {"format": "jsonl"},
    {"name": "sentiment"},
    {"name": "pilot"},
    {"password": "guess"},
    {"key": "1"},
    {"key": "1", "lineage": [["a", 1]], "name": "x", "text": "x", "state": {}},
    {"draft": "It was ___.", "attributes": ["sentiment:positive"]},
    ACCEPTED,
]


def routes(router, prefix=""):
    """(method, path) pairs. FastAPI keeps an included router whole, and can list what is in it."""
    for route in router.routes:
        if isinstance(route, Mount):
            inside = list(routes(route, prefix + route.path))
            yield from inside or [("GET", f"{prefix}{route.path}/{{path}}")]
        elif hasattr(route, "original_router"):
            yield from routes(route.original_router, prefix)
        else:
            yield from ((method, prefix + route.path) for method in sorted(route.methods) if method != "HEAD")


def dump(home):
    with closing(sqlite3.connect(home / FILE_NAME)) as connection:
        # A visitor who deletes their data leaves a mark, even if they had none.
        return [line for line in connection.iterdump() if not line.startswith('INSERT INTO "deletions"')]


@pytest.mark.parametrize("who", ["anonymous", "second visitor"])
def test_no_route_gives_another_s_data_the_database_or_an_owner_s_action(public_server, store, home, monkeypatch, who):
    server, backend = public_server, public_server.site.backend
    monkeypatch.setattr("app.admission.CALLS_A_MINUTE", 10**9)  # a refusal for haste would hide a leak
    server.use(store)
    monkeypatch.setattr(backend, "library", Library(store))
    owner = server.with_owner(monkeypatch, f"{MARK}-password")
    secret = {"draft": f"It was my {MARK} ___.", "fills": [MARK], "source": "edited", "consent": True}
    assert server.post("accept", secret, headers=FIRST).json() == {"id": 1}
    assert server.post("accept", secret, headers=owner | {"X-Inkfill-Visitor": "owner's"}).json() == {"id": 2}
    store.drafts.create(store.local_writer, MARK, MARK, original=MARK.encode())
    study = create(store)
    rater = Sitter(store, study, f"{MARK}-rater")
    rater.answer(3)
    stranger = {"study": study.link, "token": "0" * 32}
    session = {"session_hash": f"{MARK}-{who}", "fn_index": 0}
    server.http.post("/gradio_api/queue/join", json={"data": [{"draft": secret["draft"]}], **session})
    assert MARK in server.post("edits/list", headers=FIRST).text
    assert MARK in server.post("owner/export", {"format": "jsonl"}, headers=owner).text

    first = store.visitors.writer(FIRST["X-Inkfill-Visitor"])
    # The second visitor has seen the first one's id in a published export, and made up a pass.
    headers = {} if who == "anonymous" else {"X-Inkfill-Visitor": first, "X-Inkfill-Owner": f"{2**32}.{'0' * 64}"}
    private = [MARK, "SQLite format", first, store.local_writer, store.secret, rater.token, owner["X-Inkfill-Owner"]]
    before, found = dump(home), sorted(set(routes(server.site.app)))
    assert {("POST", f"/inkfill/{name}") for name in HANDLERS} | {("GET", "/gradio_api/queue/data")} <= set(found)

    def ask(method, path, body=None):
        text = ""
        with server.http.stream(method, path, json=body, headers=headers | {"Connection": "close"}) as answer:
            if not answer.headers.get("content-type", "").startswith("text/event-stream"):  # those never end
                text = answer.read().decode("latin-1")
        assert [word for word in private if word in text] == [], f"{method} {path}"
        return answer.status_code, text

    names = [FILE_NAME, "fill", str(home / FILE_NAME), "%2e%2e/" * 12 + str(home / FILE_NAME)]
    for method, template in found:
        if (name := template.removeprefix("/inkfill/")) in HANDLERS:
            answers = [ask(method, template, body) for body in [*BODIES, {"study": study.link}, stranger]]
            if not OPEN.fullmatch(name):
                assert all(status == 403 and backend.owner.refusal in text for status, text in answers), name
            assert all(status < 500 for status, _ in answers), name
            continue
        for path in {re.sub(r"\{.*?\}", name, template) for name in names}:
            ask(method, path, {"data": [ACCEPTED]} if method != "GET" else None)
    assert dump(home) == before
    print(f"Called {len(found)} routes.")
    assert MARK in server.post("edits/get", {"id": 1}, headers=FIRST).text
