"""The store behind a real PgBouncer in transaction mode, where each transaction may get another connection."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest
from sqlalchemy import make_url

from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store
from core.store.database import Database
from core.store.health import examine
from tests.app.servers import free_port

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
WRITERS, ROUNDS = 6, 15


@pytest.fixture
def pooled_url():
    """An empty database, reached through four pooled connections, of which two servers' locks take two."""
    if not (PGBOUNCER and (server := os.environ.get("TEST_POSTGRES_URL"))):
        pytest.skip("it needs TEST_POSTGRES_URL and pgbouncer")
    import psycopg

    url, name, port = make_url(server), f"test_{uuid4().hex}", free_port()
    with psycopg.connect(server, autocommit=True) as direct, TemporaryDirectory() as folder:
        direct.execute(f"CREATE DATABASE {name}")
        os.chmod(folder, 0o755)
        config = Path(folder, "pgbouncer.ini")
        config.write_text(
            f"[databases]\n{name} = host={url.host} port={url.port} user={url.username} password={url.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nlog_connections = 0\nlog_disconnections = 0\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        with subprocess.Popen([PGBOUNCER, config], user=user, stderr=subprocess.PIPE, text=True) as pooler:
            try:
                assert any("process up" in line for line in pooler.stderr)
                yield f"postgresql://anyone@127.0.0.1:{port}/{name}"
            finally:
                pooler.kill()
        direct.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_replicas_migrate_write_read_and_back_up_through_a_transaction_pooler(pooled_url, tmp_path):
    def write(number):
        store = replicas[number % 2]
        for round in range(ROUNDS):
            store.edits.add(store.local_writer, AcceptRequest(draft="It was ___.", fills=["kept"], source="edited"))
            assert store.edits.count(store.local_writer) > round

    with ThreadPoolExecutor(WRITERS) as pool:
        replicas = list(pool.map(Store.open, [Settings(database_url=pooled_url)] * 2))
        locks = [store.presence() for store in replicas]
        list(pool.map(write, range(WRITERS)))
    for lock in locks:
        lock.close()
    assert examine(replicas[0]).startswith("PostgreSQL")
    replicas[0].backups.write(tmp_path / "backup.db")
    copy = Store(Database.open_file(tmp_path / "backup.db"))
    for store in (*replicas, copy):
        assert store.edits.count(None) == WRITERS * ROUNDS
        store.close()
