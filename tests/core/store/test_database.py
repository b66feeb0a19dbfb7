import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, select, text

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store, restoring
from core.store.database import FILE_NAME, Database
from core.store.models import Base, PropertyRow

IMPORTS = "from core.base.settings import Settings\nfrom core.store import Store\n"


@pytest.fixture
def spawn(pytestconfig):
    def spawn(code):
        command = [sys.executable, "-u", "-c", IMPORTS + code]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=pytestconfig.rootpath, stdin=pipe, stdout=pipe, text=True)

    return spawn


def test_models_and_migrations_agree(store):
    with store._database.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


@pytest.mark.sqlite_only
def test_the_local_writer_is_stable_and_differs_between_folders(store, tmp_path):
    assert Store.open(Settings()).local_writer == store.local_writer
    assert Store.open(Settings(home=tmp_path / "other 100%?")).local_writer != store.local_writer


def test_processes_that_start_together_share_one_database(spawn, dialect):
    code = (
        "print('ready'); input(); store = Store.open(Settings())\n"
        "from core.store.discriminators import NewVersion\n"
        "store.discriminators.ship(NewVersion('mood', ['a', 'b'], 't5', b'weights'))\n"
        "print(store.local_writer, len(store.discriminators.versions('mood')))"
    )
    children = [spawn(code) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    outputs = {child.communicate()[0] for child in children}
    assert outputs == {f"{Store.open(Settings()).local_writer} 1\n"}


def test_writers_of_two_stores_take_turns_and_a_reader_sees_one_moment(store):
    def count_up(database):
        for _ in range(15):
            with database.write("count") as session:
                row = session.get(PropertyRow, "count") or PropertyRow(key="count", value="0")
                time.sleep(0.001)
                row.value = str(int(row.value) + 1)
                session.add(row)

    with closing(Store.open(Settings())) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(count_up, [store._database, other._database]))
        count = select(PropertyRow.value).filter_by(key="count")
        with store._database.read() as session:
            assert session.scalar(count) == "30"
            counting = pool.submit(count_up, other._database)
            wait([counting], timeout=0.3)
            assert session.scalar(count) == "30"
        counting.result()


def test_a_newer_database_is_refused_and_left_alone(store, home):
    with store._database.write("pretend") as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = [file.read_bytes() for file in home.glob("*")]
    with pytest.raises(InkfillError, match="newer version"):
        Store.open(Settings())
    assert [file.read_bytes() for file in home.glob("*")] == before
    with store._database.read() as session:
        assert session.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_the_first_release_s_database_opens_whole_and_restores_anywhere(dialect, tmp_path):
    old = tmp_path / "old" / FILE_NAME
    old.parent.mkdir()
    with closing(sqlite3.connect(old)) as connection:
        connection.executescript(Path(__file__).with_name("release_0001.sql").read_text("utf-8"))
    restoring.restore(old, Settings())
    for store in (Store.open(Settings()), Store.open(Settings(home=old.parent, database_url=None))):
        [edit], [info] = store.edits.list(store.local_writer), store.drafts.list(store.local_writer)
        assert (edit.id, edit.text, edit.spans, edit.attributes) == (1, "Zoë 🙂 was cold.", [(10, 13)], ["mood:low"])
        draft = store.drafts.get(store.local_writer, info.id)
        assert (draft.name, draft.text, draft.state, draft.revision) == ("Tale", "Twice.", {"named": True}, 2)
        assert store.drafts.original(store.local_writer, info.id) == b"Once."
        assert [(live.name, live.version) for live in store.discriminators.live()] == [("mood", 1)]
        assert store.discriminators.data("mood", 1) == b"weights"
        assert store.edits.add("w", AcceptRequest(draft="A ___.", fills=["b"], source="edited")) == 3  # 2 was deleted
        store.close()


@pytest.mark.parametrize(
    "url",
    ["hunter2", "mysql://me:hunter2@127.0.0.1/db", "postgres://me:a@hunter2@127.0.0.1/db", "postgres://h:hunter2"],
)
def test_a_bad_database_url_is_named_and_not_quoted(url):
    with pytest.raises(InkfillError, match="INKFILL_DATABASE_URL must look like") as caught:
        Store.open(Settings(database_url=url))
    assert "hunter2" not in str(caught.value)


def test_postgres_that_is_down_or_has_no_driver(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = Settings(database_url=f"postgres://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db")
        with pytest.raises(InkfillError, match="^Could not open the database db: .*PostgreSQL server is run") as caught:
            Store.open(settings)
    assert "hunter2" not in str(caught.value)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InkfillError, match=r"pip install .*\[postgres\]"):
        Store.open(settings)


def test_postgres_connections_that_were_cut_are_made_again(postgres_url):
    store, other = (Store.open(Settings(database_url=postgres_url)) for _ in range(2))
    with other._database.read() as session:
        ours = "application_name = current_setting('application_name') AND pid <> pg_backend_pid()"
        assert session.scalar(text(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {ours}"))
    assert store.edits.count(None) == 0
    store.close()
    other.close()


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InkfillError, match="Could not create the data folder.*INKFILL_HOME"):
        Store.open(Settings(home=tmp_path / "file" / "home"))


def test_a_database_that_cannot_be_made(home):
    (home / FILE_NAME).mkdir(parents=True)
    with pytest.raises(InkfillError, match="Could not open the database.*writable"):
        Store.open(Settings())


def test_what_is_not_a_path_makes_no_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TypeError):
        Database.open_file(None)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database(home):
    home.mkdir()
    (home / FILE_NAME).write_text("Notes for chapter one. " * 20)
    with pytest.raises(InkfillError, match="not a database.*`inkfill restore`"):
        Store.open(Settings())


def test_a_full_disk_is_reported_and_stores_nothing(home):
    database = Database.open(home)
    store = Store(database)
    event.listen(database.engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count = 1"))
    with pytest.raises(InkfillError, match="Could not save the edit: database or disk is full") as caught:
        store.edits.add("w", AcceptRequest(draft="secret " * 9000 + "___", fills=["x"], source="edited"))
    assert "secret" not in str(caught.value.__cause__)
    assert store.edits.count(None) == 0
