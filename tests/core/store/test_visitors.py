import pytest

from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from core.store.models import VisitorRow

ACCEPT = AcceptRequest(draft="It was ___.", fills=["cold"], source="steered", consent=True, token="my token")


def agreed(store):
    with store._database.read() as session:
        return {row.writer: row.agreed_at for row in session.query(VisitorRow)}


def test_the_first_agreement_is_recorded_and_the_token_is_not(store):
    writer = store.visitors.writer("my token")
    with pytest.raises(InkfillError, match="one fill for each blank"):
        store.visitors.accept(writer, ACCEPT.model_copy(update={"fills": []}))
    assert agreed(store) == {}
    edit = store.edits.get(writer, store.visitors.accept(writer, ACCEPT))
    first = agreed(store)
    store.visitors.accept(writer, ACCEPT)
    assert agreed(store) == first and list(first) == [writer]
    assert "my token" not in str(edit.as_json())
    assert store.visitors.writer(writer) != writer != store.visitors.writer("my token 2")


def test_forgetting_takes_all_of_one_writer_s_rows_and_no_other_s(store):
    for writer in ("gone", "stays"):
        store.visitors.accept(writer, ACCEPT)
        store.drafts.create(writer, "Tale", original=b"file")
    store.visitors.forget("gone")
    assert [edit.writer for edit in store.edits.all(None)] == list(agreed(store)) == ["stays"]
    assert (len(store.drafts.list("gone")), len(store.drafts.list("stays"))) == (0, 1)
