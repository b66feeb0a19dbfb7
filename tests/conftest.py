import os
from uuid import uuid4

import pytest
from hypothesis import settings
from sqlalchemy import make_url

from core.base.settings import Settings
from core.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# What describes the machine stays; a developer's own database, backups and limits must not reach the tests.
KEPT_SETTINGS = ("cache", "device", "threads")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """For `-n 2 --dist loadgroup`: a file stays on one worker, and those that use the real model share one."""
    if config.pluginmanager.hasplugin("xdist"):
        real = {item.path for item in items if "engine" in item.fixturenames or "real_model" in item.path.name}
        for item in items:
            item.add_marker(pytest.mark.xdist_group("real-model" if item.path in real else item.path.stem))


@pytest.fixture(autouse=True, scope="session")
def session_home(tmp_path_factory):
    """Keeps fixtures that outlive one test out of the user's data folder too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in set(Settings.model_fields).difference(KEPT_SETTINGS):
            patch.delenv(f"INKFILL_{name.upper()}", raising=False)
        patch.setenv("INKFILL_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A new data folder for each test. INKFILL_CACHE stays shared, since converting the model takes a while."""
    folder = tmp_path / "home"
    monkeypatch.setenv("INKFILL_HOME", str(folder))
    return folder


@pytest.fixture
def postgres_url():
    """An empty schema on the server at TEST_POSTGRES_URL. Without one, the test is skipped."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("TEST_POSTGRES_URL is not set")
    import psycopg

    schema = f"test_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        options = {"options": f"-csearch_path={schema}", "application_name": schema}
        yield make_url(server).update_query_dict(options).render_as_string(hide_password=False)
        connection.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name=%s", [schema])
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def dialect(request, monkeypatch):
    """The database that `Settings()` names: SQLite, unless the test is parametrized, as all of the store's are."""
    name = getattr(request, "param", "sqlite")
    if name == "postgres":
        monkeypatch.setenv("INKFILL_DATABASE_URL", request.getfixturevalue("postgres_url"))
    return name


@pytest.fixture
def store(home, dialect):
    store = Store.open(Settings())
    yield store
    store.close()
