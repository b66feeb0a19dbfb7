import pytest

from tests.app.servers import FakeServer


@pytest.fixture(scope="session")
def shared_server():
    server = FakeServer().start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def shared_public_server():
    server = FakeServer(public=True).start()
    yield server
    server.stop()


@pytest.fixture
def server(shared_server, store):
    return shared_server.use(store)


@pytest.fixture
def public_server(shared_public_server, store):
    return shared_public_server.use(store)


@pytest.fixture
def own_server():
    """Not yet started, and the test's to stop and start again."""
    server = FakeServer()
    yield server
    server.engine.loaded.set()
    if hasattr(server, "site"):
        server.stop()
