import pytest
from hypothesis import settings

from core.settings import Settings
from core.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def session_home(tmp_path_factory):
    """Keeps fixtures that outlive one test out of the user's data folder too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INKFILL_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A new data folder for each test. INKFILL_CACHE stays shared, since converting the model takes a while."""
    folder = tmp_path / "home"
    monkeypatch.setenv("INKFILL_HOME", str(folder))
    return folder


@pytest.fixture
def store(home):
    store = Store.open(Settings())
    yield store
    store.close()
