from concurrent.futures import ThreadPoolExecutor

import pytest

from core.base import limits
from core.base.errors import InkfillError
from core.store import DraftConflict
from core.store.database import FILE_NAME
from core.store.models import OriginalRow


def test_create_save_rename_and_list(store):
    first = store.drafts.create("w", "One", "a", {"note": "Leeds"}, b"original")
    second = store.drafts.create("w", "Two")
    store.drafts.rename("w", first.id, " Chapter\n1 ")
    assert store.drafts.save("w", first.id, first.revision, "b") == 2
    saved = store.drafts.get("w", first.id)
    assert (saved.name, saved.text, saved.state, saved.revision) == ("Chapter 1", "b", {"note": "Leeds"}, 2)
    assert [draft.id for draft in store.drafts.list("w")] == [first.id, second.id]
    assert [store.drafts.original("w", draft.id) for draft in (first, second)] == [b"original", None]


def test_deleting_takes_the_original_too(store, home, dialect):
    store.drafts.delete("w", store.drafts.create("w", "One", original=b"confidential").id)
    assert store.drafts.list("w") == []
    with store._database.read() as session:
        assert session.query(OriginalRow).count() == 0
    if dialect == "sqlite":
        assert b"confidential" not in (home / FILE_NAME).read_bytes()


def test_of_saves_from_one_revision_only_one_wins(store):
    id = store.drafts.create("w", "One").id

    def save(text):
        try:
            store.drafts.save("w", id, 1, text)
        except DraftConflict as conflict:
            return conflict.current.text
        return text

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save, "abcd")) == {store.drafts.get("w", id).text}


@pytest.mark.parametrize(
    ("method", "arguments"), [("get", ()), ("original", ()), ("delete", ()), ("rename", ("x",)), ("save", (1, "x"))]
)
def test_another_writer_cannot_reach_a_draft(store, method, arguments):
    id = store.drafts.create("w", "One").id
    with pytest.raises(InkfillError, match="no draft"):
        getattr(store.drafts, method)("other", id, *arguments)
    assert store.drafts.list("other") == []


@pytest.mark.parametrize(
    ("text", "state", "message"),
    [
        ("x" * (limits.SAVED_CHARACTERS + 1), {}, "at most 2,000,000"),
        ("half \ud83d", {}, "broken character"),
        ("x", {"big": "x" * limits.SAVED_JSON_CHARACTERS}, "over the limit"),
        ("x", {"slider": float("nan")}, "JSON"),
    ],
    ids=["long", "surrogate", "large state", "not JSON"],
)
def test_a_refused_save_keeps_the_last_one(store, text, state, message):
    draft = store.drafts.create("w", "One", "kept")
    with pytest.raises(InkfillError, match=message):
        store.drafts.save("w", draft.id, 1, text, state)
    assert store.drafts.get("w", draft.id) == draft


def test_a_draft_needs_a_name_and_room(store, monkeypatch):
    monkeypatch.setattr(limits, "SAVED_DRAFTS", 1)
    with pytest.raises(InkfillError, match="name"):
        store.drafts.create("w", " ")
    store.drafts.create("w", "One")
    with pytest.raises(InkfillError, match="Delete one first"):
        store.drafts.create("w", "Two")
