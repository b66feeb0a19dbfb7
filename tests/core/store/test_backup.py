import errno
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from threading import Event

import pytest
from sqlalchemy import inspect

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store, backup
from core.store.database import FILE_NAME, Database
from core.store.models import Base

SAMPLES = {
    str: "Zoë \0 🙂",
    int: 1,
    float: 0.1,
    bool: True,
    bytes: b"\0\xff",
    datetime: datetime(2026, 1, 2, tzinfo=UTC),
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
    url = Settings().database_url
    return backup.restore(path, Settings().home, url and url.get_secret_value())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bucket" / "backups"


@pytest.fixture
def restarted(tmp_path, folder):
    """What a server finds on a new disk."""
    return lambda name="new disk": Store.open(Settings(home=tmp_path / name, backups=folder, database_url=None))


def test_every_table_comes_back_in_place_and_on_a_new_disk(store, folder, restarted):
    def sample(column):
        kind = getattr(column.type, "impl_instance", column.type).python_type
        return SAMPLES.get(kind, {"json": ["\0", 1.5, None]})

    with store._database.write("fill every table") as session:
        for table in Base.metadata.sorted_tables:
            session.execute(table.insert(), {column.name: sample(column) for column in table.columns})
    before = contents(store._database)
    store.backups.add_to(folder)
    assert all(before.values()) and contents(restarted()._database) == before

    store.drafts.delete(SAMPLES[str], 1)
    replaced = contents(store._database)
    _, aside = restore(folder)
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
def test_old_backups_go_but_another_database_s_and_other_files_stay(store, folder, tmp_path):
    theirs = Store.open(Settings(home=tmp_path / "other")).backups.add_to(folder)
    (notes := folder / "notes.db").touch()
    first = store.backups.add_to(folder, keep=2)
    first.with_name(f".{first.name}.partial").touch()
    ours = [store.backups.add_to(folder, keep=2) for _ in range(3)]
    assert set(folder.iterdir()) == {theirs, notes, *ours[-2:]}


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
    assert restore(folder)[1].read_text() == "damaged " * 50
    assert fills(Store.open(Settings())) == ["kept"]


@pytest.mark.sqlite_only
def test_a_failed_backup_keeps_the_earlier_one(store, folder, home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = store.backups.add_to(folder)
    before = earlier.read_bytes()
    add(store)
    monkeypatch.setattr("os.fsync", full)
    for attempt in (lambda: store.backups.write(earlier), lambda: store.backups.add_to(folder, keep=1)):
        with pytest.raises(InkfillError, match="Could not write the backup .*No space left on device"):
            attempt()
    assert [file.read_bytes() for file in folder.iterdir()] == [before]
    with pytest.raises(InkfillError, match="is the database itself"):
        store.backups.write(home / FILE_NAME)
