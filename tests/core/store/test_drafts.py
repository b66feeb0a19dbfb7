from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from core.base import limits
from core.base.errors import InkfillError
from core.store import DraftConflict
from core.store.database import FILE_NAME
from core.store.models import OriginalRow, PieceRow, now
from core.store.versions import Contents


def save(store, lineage, text, name="One", state=None, original=None):
    """`lineage` is written as in "b1 a2"."""
    steps = [[step[0], int(step[1:])] for step in lineage.split()]
    return store.drafts.save("w", "key", steps, Contents(name, text, state or {}), original)


def version_texts(store):
    return [store.drafts.version("w", "key", each.revision).text for each in store.drafts.versions("w", "key")]


@pytest.fixture
def wait(monkeypatch):
    """Moves the store's clock forward."""
    time = [now()]
    for module in ("drafts", "versions"):
        monkeypatch.setattr(f"core.store.{module}.now", lambda: time[0])
    return lambda **amount: time.insert(0, time[0] + timedelta(**amount))


def test_the_text_the_state_and_the_name_share_a_revision(store):
    save(store, "a1", "a", original=b"original")
    second = store.drafts.create("w", "Two")
    save(store, "a2", "b", " Chapter\n1 ", {"note": "Leeds"})
    saved = store.drafts.get("w", "key")
    assert (saved.name, saved.text, saved.state, saved.revision) == ("Chapter 1", "b", {"note": "Leeds"}, 2)
    assert [draft.key for draft in store.drafts.list("w")] == ["key", second.key]
    assert [store.drafts.original("w", draft.id) for draft in (saved, second)] == [b"original", None]


def test_a_save_that_comes_again_or_late_changes_nothing(store):
    save(store, "a1", "first")
    save(store, "a3", "third")
    save(store, "b1 a3", "another tab")
    held = store.drafts.get("w", "key")
    for lineage in ("a1", "a2", "a3", "b1 a3"):
        save(store, lineage, "stale")
    assert store.drafts.get("w", "key") == held and len(store.drafts.list("w")) == 1
    for lineage in ("a4", "c1 a3", "c1"):
        with pytest.raises(DraftConflict):
            save(store, lineage, "blind")


def test_of_saves_from_one_revision_only_one_wins(store):
    save(store, "z1", "")

    def attempt(text):
        try:
            save(store, f"{text}1 z1", text)
        except DraftConflict as conflict:
            return conflict.current.text
        return text

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(attempt, "abcd")) == {store.drafts.get("w", "key").text}


def test_a_draft_stays_in_the_bin_for_thirty_days_and_writing_in_it_takes_it_out(store, wait):
    save(store, "a1", "text", original=b"file")
    store.drafts.bin("w", "key")
    assert not save(store, "a1", "text").revived and store.drafts.list("w") == []
    receipt = save(store, "a2", "more")
    assert receipt.revived and receipt.has_file and len(store.drafts.list("w")) == 1
    store.drafts.bin("w", "key")
    for days, left in ((29, 1), (2, 0)):
        wait(days=days)
        store.drafts.tidy("w")
        assert len(store.drafts.list("w", with_bin=True)) == left


def test_a_version_is_kept_for_a_new_sitting_a_large_cut_and_every_ten_minutes(store, wait):
    long = "word " * 100
    save(store, "a1", "a")
    save(store, "a2", "ab")
    assert version_texts(store) == []
    wait(minutes=11)
    save(store, "a3", "abc")
    save(store, "a4", "abcd")
    save(store, "a5", long)
    save(store, "a6", "oops")
    save(store, "b1 a6", "oops!")
    assert version_texts(store) == ["oops", long, "abc", "ab"]


@pytest.mark.sqlite_only
def test_versions_thin_out_with_age_and_the_first_and_the_newest_stay(store, wait, monkeypatch):
    monkeypatch.setattr(limits, "DRAFT_VERSIONS", 16)
    for number in range(1, 62):
        save(store, f"a{number}", str(number))
        wait(hours=1)
    kept = [int(text) for text in version_texts(store)]
    assert len(kept) == 16 and kept[:10] == list(range(60, 50, -1)) and kept[-1] == 1
    assert any(10 < number < 40 for number in kept)


def test_deleting_for_good_takes_the_original_and_the_versions(store, home, dialect):
    save(store, "a1", "confidential text", original=b"confidential file")
    save(store, "b1 a1", "other")
    store.drafts.delete("w", "key")
    with store._database.read() as session:
        assert session.query(OriginalRow).count() == session.query(PieceRow).count() == 0
    if dialect == "sqlite":
        assert b"confidential" not in (home / FILE_NAME).read_bytes()


def test_another_writer_cannot_reach_a_draft(store):
    draft = store.drafts.create("w", "One")
    for method in ("get", "original", "versions", "bin", "unbin", "delete"):
        with pytest.raises(InkfillError, match="no draft"):
            getattr(store.drafts, method)("other", draft.key)
    store.drafts.save("other", draft.key, [["b", 1], *draft.lineage], Contents("Theirs", "x", {}))
    assert store.drafts.get("w", draft.key) == draft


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
    save(store, "a1", "kept")
    draft = store.drafts.get("w", "key")
    with pytest.raises(InkfillError, match=message):
        save(store, "a2", text, state=state)
    assert store.drafts.get("w", "key") == draft


def test_a_draft_needs_a_name_and_room(store, monkeypatch):
    monkeypatch.setattr(limits, "SAVED_DRAFTS", 1)
    with pytest.raises(InkfillError, match="name"):
        store.drafts.create("w", " ")
    first = store.drafts.create("w", "One")
    with pytest.raises(InkfillError, match="Delete one first"):
        store.drafts.create("w", "Two")
    store.drafts.bin("w", first.key)
    store.drafts.create("w", "Two")
