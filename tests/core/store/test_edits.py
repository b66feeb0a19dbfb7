import csv
import io
import json
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from core.base.errors import InkfillError
from core.files.edits import AcceptRequest, write_edits
from core.store import pieces
from core.store.database import FILE_NAME
from core.store.models import PieceRow
from scripts.bench_history import accept_at, prose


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


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_streamed_json_export_is_what_writing_it_at_once_gives(store, count):
    for _ in range(count):
        add(store)
    edits, file = store.edits.list(None), io.StringIO()
    assert write_edits(edits, file, "json") == count
    assert file.getvalue() == json.dumps([edit.as_json() for edit in edits], indent=1)


def test_a_search_finds_words_in_any_order_and_an_export_follows_it(store):
    both = add(store, f"The lighthouse stood. {prose(Random(0), 3000)} A zebra was ___.")
    add(store, "The lighthouse was ___.")
    assert [edit.id for edit in store.edits.list("w", " ZEBRA  lighthouse")] == [both]
    assert (store.edits.count("w", "lighthouse"), store.edits.count("w", "zebra unicorn")) == (2, 0)
    assert store.edits.export("w", io.StringIO(), "jsonl", "zebra") == 1
    with pytest.raises(InkfillError, match="over 50 words"):
        store.edits.list("w", " ".join(map(str, range(51))))


def test_an_accept_that_is_sent_again_is_stored_once_and_stays_deleted(store):
    request = AcceptRequest(draft="It was ___.", fills=["cold"], source="steered", key="k-1")
    first = store.edits.add("w", request)
    assert store.edits.add("w", request) == first != store.edits.add("other", request)
    store.edits.delete("w", first)
    with pytest.raises(InkfillError, match="deleted since"):
        store.edits.add("w", request)
    assert store.edits.count("w") == 0


def stored_characters(store):
    with store._database.read() as session:
        return session.scalar(select(func.sum(func.length(PieceRow.text)))) or 0


@pytest.mark.parametrize("kind", ["prose", "no full stops", "one sentence repeated"])
def test_accepts_share_their_draft_and_its_notebook_and_each_comes_back_whole(store, kind):
    random = Random(1)
    text = {"one sentence repeated": "The tide came in. " * 3000}.get(kind) or prose(random, 10_000)
    text, note = text.replace(".", "").replace("\n", " ") if kind == "no full stops" else text, prose(random, 8000)
    requests, sizes = [], []
    for _ in range(6):
        request, text = accept_at(random, text, note)
        requests.append((store.edits.add("w", request), request, text))
        sizes.append(stored_characters(store))
    assert (sizes[-1] - sizes[0]) / 5 < 15_000 < len(text) / 3
    for id, request, text in requests:
        edit = store.edits.get("w", id)
        assert (edit.draft, edit.text, edit.settings["note"]) == (request.draft, text, note)
        store.edits.delete("w", id)
    assert stored_characters(store) == 0


@given(st.lists(st.tuples(st.text(" .\na🙂", max_size=9), st.integers(1, 900)), max_size=8))
def test_pieces_make_up_the_text_and_split_no_word(runs):
    text = "".join(words * count for words, count in runs)
    parts = list(pieces.cut(text))
    assert "".join(parts) == text and all(part[-1].isspace() for part in parts[:-1])
