import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from core.store.database import FILE_NAME


def add(store, draft="It was ___.", fill="cold", writer="w"):
    return store.edits.add(writer, AcceptRequest(draft=draft, fills=[fill], attributes=["a:b"], source="steered"))


def test_an_edit_comes_back_whole(store):
    edit = store.edits.get("w", add(store, "Zoë 🙂\r\nwas ___."))
    assert (edit.draft, edit.spans, edit.fills) == ("Zoë 🙂\r\nwas ___.", [(11, 14)], ["cold"])
    assert (edit.text, edit.source, edit.attributes, edit.shown) == ("Zoë 🙂\r\nwas cold.", "steered", ["a:b"], None)
    assert abs(datetime.now(UTC) - edit.created_at) < timedelta(hours=1)


def test_writers_are_kept_apart_and_the_owner_sees_all(store):
    mine, theirs = add(store), add(store, writer="other")
    assert [edit.id for edit in store.edits.list("w")] == [mine]
    assert [edit.id for edit in store.edits.list(None)] == [theirs, mine]
    for method in (store.edits.get, store.edits.delete):
        for id in (theirs, 10**30):
            with pytest.raises(InkfillError, match="no edit"):
                method("w", id)


def test_search_is_literal_in_any_letter_case(store):
    for fill in ("ÉCLAIR", "100%", "a_b", "axb", "'; DROP TABLE edits; --"):
        add(store, fill=fill)
    for search, fill in (("éclair", "ÉCLAIR"), ("%", "100%"), ("A_B", "a_b"), ("'; drop", "'; DROP TABLE edits; --")):
        assert [edit.fills for edit in store.edits.list("w", search)] == [[fill]]
        assert store.edits.count("w", search) == 1


def test_paging_misses_nothing(store):
    ids = [add(store) for _ in range(55)][::-1]
    assert [edit.id for edit in store.edits.list("w", limit=3, before=ids[1])] == ids[2:5]
    assert [edit.id for edit in store.edits.all("w")] == ids


def test_any_character_is_kept_and_found(store):
    fill = "a\0b \uffff0 \uffff\0 \\u0000"
    edit = store.edits.get("w", add(store, fill=fill))
    assert (edit.fills, edit.text) == ([fill], f"It was {fill}.")
    assert store.edits.count("w", "A\0B") == 1


def test_the_id_of_a_deleted_edit_is_not_reused(store):
    id = add(store)
    store.edits.delete("w", id)
    assert add(store) > id


@pytest.mark.sqlite_only
def test_a_deleted_edit_leaves_the_file(store, home):
    store.edits.delete("w", add(store, fill="confidential"))
    assert b"confidential" not in (home / FILE_NAME).read_bytes()


def test_exports(store):
    add(store, '=1+1, "so"\n___')
    lines, table = io.StringIO(newline=""), io.StringIO(newline="")
    assert store.edits.export("w", lines, "jsonl") == store.edits.export("w", table, "csv") == 1
    assert json.loads(lines.getvalue())["text"] == '=1+1, "so"\ncold'
    [row] = csv.DictReader(io.StringIO(table.getvalue().removeprefix("\ufeff"), newline=""))
    assert (row["id"], row["text"], row["fills"]) == ("1", '\'=1+1, "so"\ncold', '["cold"]')
