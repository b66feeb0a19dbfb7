import errno
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from random import Random
from threading import Event

import pytest
from sqlalchemy import inspect

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store, backup, restoring
from core.store.database import FILE_NAME, DamagedDatabase, Database
from core.store.models import Base, digest
from scripts.bench_history import prose

SAMPLES = {
    str: "Zoë \0 🙂",
    int: 1,
    float: 0.1,
    bool: True,
    bytes: b"\0\xff",
    datetime: datetime(2026, 1, 2, tzinfo=UTC),
}
# A backup checks these columns against others.
AGREEING = {
    "pieces.digest": digest(SAMPLES[str], SAMPLES[str]),
    "drafts.digest": digest(SAMPLES[str]),
    "draft_originals.digest": digest(SAMPLES[bytes]),
    "discriminators.sha256": sha256(SAMPLES[bytes]).hexdigest(),
}


def add(store, fill="cold"):
    return store.edits.add("w", AcceptRequest(draft="It was ___.", fills=[fill], source="steered"))


def fills(store):
    return [edit.fills[0] for edit in store.edits.all(None)]


def contents(database):
    with database.read() as session:
        assert set(inspect(session.connection()).get_table_names()) == {*Base.metadata.tables, "alembic_version"}
        return {
            table.name: session.execute(table.select().order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
        }


def restore(path):
    return restoring.restore(path, Settings())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bucket" / "backups"


@pytest.fixture
def restarted(tmp_path, folder):
    """What a server finds on a new disk."""
    return lambda name="new disk": Store.open(Settings(home=tmp_path / name, backups=folder, database_url=None))


def test_every_table_comes_back_in_place_and_on_a_new_disk(store, folder, restarted):
    def sample(column):
        if column.name.endswith("_pieces") or str(column) in AGREEING:
            return AGREEING.get(str(column), "1")
        kind = getattr(column.type, "impl_instance", column.type).python_type
        return SAMPLES.get(kind, {"json": ["\0", 1.5, None]})

    with store._database.write("fill every table") as session:
        for table in Base.metadata.sorted_tables:
            session.execute(table.insert(), {column.name: sample(column) for column in table.columns})
    before = contents(store._database)
    store.backups.add_to(folder)
    assert all(before.values()) and contents(restarted()._database) == before

    store.drafts.unbin(SAMPLES[str], 1)
    replaced = contents(store._database)
    aside = restore(folder).aside
    assert contents(Store.open(Settings())._database) == before
    assert contents(Database.open_file(aside)) == replaced != before


def test_a_new_database_starts_from_the_backup_and_an_old_one_does_not(dialect, folder, restarted):
    first = restarted()
    kept, deleted = add(first, "kept"), add(first)
    first.edits.delete(None, deleted)
    first.backups.add_to(folder)

    second = Store.open(Settings(backups=folder))
    assert (second.edits.get(None, kept).fills, second.secret) == (["kept"], first.secret)
    assert add(second, "later") > deleted
    assert fills(Store.open(Settings(backups=folder))) == ["later", "kept"]


def test_a_backup_made_during_writes_is_of_one_moment(store, tmp_path):
    def write():
        while not done.is_set():
            store.drafts.create("w", "With a file", original=b"file")

    done = Event()
    with ThreadPoolExecutor(1) as pool:
        store.drafts.create("w", "With a file", original=b"file")
        writing = pool.submit(write)
        try:
            store.backups.write(tmp_path / "copy.db")
        finally:
            done.set()
        writing.result()
    copied = contents(Database.open_file(tmp_path / "copy.db"))
    assert len(copied["drafts"]) == len(copied["draft_originals"]) > 0


@pytest.mark.sqlite_only
def test_old_backups_go_but_those_made_by_hand_another_database_s_and_other_files_stay(
    store, folder, tmp_path, monkeypatch
):
    theirs = Store.open(Settings(home=tmp_path / "other")).backups.add_to(folder)
    (notes := folder / "notes.db").touch()
    by_hand, first = store.backups.add_to(folder, by_hand=True), store.backups.add_to(folder)
    first.with_name(f".{first.name}.partial").touch()
    monkeypatch.setattr(backup, "NEWEST_KEPT", 1)
    monkeypatch.setattr(backup, "now", lambda: datetime.now(UTC) + timedelta(days=8))
    last = store.backups.add_to(folder)
    assert set(folder.iterdir()) == {theirs, notes, by_hand, last}


def test_backups_every_five_minutes_are_thinned_over_a_week(tmp_path):
    files, time = [], datetime(2026, 1, 1, tzinfo=UTC)
    for _ in range(10 * 24 * 12):
        time += timedelta(minutes=5)
        files.insert(0, backup.BackupFile(tmp_path, time, "", by_hand=False))
        gone = backup.thinned_out(files, time)
        files = [file for file in files if file not in gone]
    hours = [(time - file.made_at) / timedelta(hours=1) for file in files]
    assert hours[11] < 1 and len(files) <= 12 + 24 + 7
    assert set(range(24)) <= set(hours) and 6 * 24 <= hours[-1] < 7 * 24


@pytest.mark.sqlite_only
def test_whichever_page_is_zeroed_no_damaged_backup_is_made(store, home, tmp_path):
    random = Random(0)
    add(store, prose(random, 800)[:5000])
    store.drafts.create("w", "Tale", prose(random, 2000), {"note": prose(random, 1000)}, random.randbytes(9000))
    sound, whole = (home / FILE_NAME).read_bytes(), contents(store._database)
    refused = 0
    for start in range(0, len(sound), 4096):
        (tmp_path / FILE_NAME).write_bytes(sound[:start] + bytes(4096) + sound[start + 4096 :])
        with closing(Database.as_it_is(tmp_path / FILE_NAME)) as database:
            try:
                backup.Backups(database, "w").check()
            except DamagedDatabase:
                refused += 1
            else:
                assert contents(database) == whole
    assert refused > 0.9 * len(sound) / 4096


@pytest.mark.sqlite_only
@pytest.mark.parametrize("damage", [lambda data: bytes(100) + data[100:], lambda data: data[: len(data) // 2]])
def test_a_start_on_a_damaged_database_names_the_remedy(store, home, damage):
    store.close()
    (home / FILE_NAME).write_bytes(damage((home / FILE_NAME).read_bytes()))
    with pytest.raises(InkfillError, match="is damaged .* `inkfill restore`"):
        Store.open(Settings())


def test_a_restore_refuses_beside_a_server_and_says_when_it_changes_nothing(store, folder):
    store.backups.add_to(folder)
    assert not restore(folder).changed
    add(store, "kept")
    with closing(store.presence()), closing(store.presence()), pytest.raises(InkfillError, match="Stop every server"):
        restore(folder)
    add(store, "more")
    assert fills(store) == ["more", "kept"]
    assert restore(folder).changed and fills(Store.open(Settings())) == []


@pytest.mark.parametrize("way", ["new disk", "restore", "restore of a file from elsewhere"])
def test_deletions_survive_going_back_to_an_earlier_backup(dialect, folder, restarted, tmp_path, monkeypatch, way):
    if way != "restore of a file from elsewhere":
        monkeypatch.setenv("INKFILL_BACKUPS", str(folder))
    store = Store.open(Settings())
    store.visitors.accept("visitor", AcceptRequest(draft="My secret ___.", fills=["one"], source="edited"))
    add(store, "kept")
    edit, draft = add(store, "secret two"), store.drafts.create("w", "Secret", "secret three")
    path = store.backups.add_to(folder)
    store.visitors.forget("visitor")
    store.edits.delete("w", edit)
    store.drafts.delete("w", draft.key)
    store.deletions.end_pass("a pass")
    store.close()
    if way != "new disk":
        add(Store.open(Settings()), "rolled back")
        restore(path)
    store = restarted() if way == "new disk" else Store.open(Settings())
    assert fills(store) == ["kept"] and store.drafts.list("w") == [] and store.deletions.pass_has_ended("a pass")
    assert "secret " not in str(contents(store._database))


@pytest.mark.sqlite_only
def test_what_a_visitor_stores_after_deleting_their_data_is_kept(folder, restarted):
    store, request = restarted("first disk"), AcceptRequest(draft="It was ___.", fills=["later"], source="edited")
    store.visitors.forget("visitor")
    store.visitors.accept("visitor", request)
    store.backups.add_to(folder)
    second = restarted("second disk")
    assert fills(second) == ["later"]
    store.visitors.forget("visitor")  # The first server has not yet stopped.
    second.deletions.reconcile()
    assert fills(second) == fills(restarted("third disk")) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize("kept", [0, 50, 20_000, -1], ids=["empty", "header", "half", "all but a byte"])
def test_a_damaged_backup_is_passed_over(store, folder, restarted, kept, caplog):
    add(store, "older")
    older = store.backups.add_to(folder)
    add(store, "newer")
    newer = store.backups.add_to(folder)
    newer.write_bytes(newer.read_bytes()[:kept])
    assert fills(restarted()) == ["older"]
    assert f"{newer} is damaged" in caplog.text

    sound = older.read_bytes()
    older.write_text("Notes for chapter one. " * 20)
    with pytest.raises(InkfillError, match="Every backup in .* is damaged"):
        restarted("third disk")
    older.write_bytes(sound)
    assert fills(restarted("third disk")) == ["older"]


def test_what_cannot_be_restored_changes_nothing(store, tmp_path):
    store.backups.write(tmp_path / "newer.db")
    for name, statement in (("newer", "UPDATE alembic_version SET version_num = '9'"), ("alien", "CREATE TABLE t (x)")):
        with closing(sqlite3.connect(tmp_path / f"{name}.db")) as connection, connection:
            connection.execute(statement)
    add(store, "kept")
    messages = {"newer.db": "from a newer version", "alien.db": "not an Inkfill", "none.db": "No such", "": "no backup"}
    for name, message in messages.items():
        with pytest.raises(InkfillError, match=message):
            restore(tmp_path / name)
    assert fills(Store.open(Settings())) == ["kept"]


@pytest.mark.sqlite_only
def test_a_database_too_damaged_to_open_can_be_replaced(store, folder, home):
    add(store, "kept")
    store.backups.add_to(folder)
    (home / FILE_NAME).write_text("damaged " * 50)
    assert restore(folder).aside.read_text() == "damaged " * 50
    assert fills(Store.open(Settings())) == ["kept"]


@pytest.mark.sqlite_only
def test_a_failed_backup_keeps_the_earlier_one(store, folder, home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = store.backups.add_to(folder)
    before = earlier.read_bytes()
    add(store)
    monkeypatch.setattr("os.fsync", full)
    for attempt in (lambda: store.backups.write(earlier), lambda: store.backups.add_to(folder)):
        with pytest.raises(InkfillError, match="Could not write the backup .*No space left on device"):
            attempt()
    assert [file.read_bytes() for file in folder.iterdir()] == [before]
    with pytest.raises(InkfillError, match="is the database itself"):
        store.backups.write(home / FILE_NAME)
