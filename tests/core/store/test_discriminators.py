import pytest

from core.base.errors import InkfillError
from core.store.discriminators import NewVersion


def mood(data):
    return NewVersion("mood", ["low", "high"], "t5", data)


def live(store):
    return {info.name: (info.version, info.origin, info.replaced) for info in store.discriminators.live()}


def test_versions_count_from_one_for_each_name_and_one_is_live(store):
    add = store.discriminators.add
    assert add(mood(b"one"), "created", None) == 1
    assert add(mood(b"two"), "retrained", 1) == 2
    assert add(NewVersion("field", ["cs"], "t5", b"one"), "created", None) == 1
    store.discriminators.make_live("mood", 1)
    assert add(mood(b"three"), "retrained", 1) == 3
    assert live(store) == {"field": (1, "created", None), "mood": (3, "retrained", 1)}
    assert store.discriminators.data("mood", 2) == b"two"
    assert add(mood(b"two"), "retrained", 3) == 2
    assert [info.version for info in store.discriminators.versions("mood")] == [1, 2, 3]


@pytest.mark.parametrize("replacing", [None, 2])
def test_work_that_began_on_another_live_version_is_not_stored(store, replacing):
    store.discriminators.add(mood(b"one"), "created", None)
    with pytest.raises(InkfillError, match="changed meanwhile"):
        store.discriminators.add(mood(b"two"), "retrained", replacing)
    assert len(store.discriminators.versions("mood")) == 1


def test_a_new_shipped_version_replaces_a_shipped_one_but_not_the_users(store):
    for data in (b"one", b"two", b"one"):
        store.discriminators.ship(mood(data))
    assert live(store) == {"mood": (2, "shipped", 1)}
    store.discriminators.add(mood(b"mine"), "retrained", 2)
    store.discriminators.ship(mood(b"newer"))
    assert live(store) == {"mood": (3, "retrained", 2)}
    assert store.discriminators.data("mood", 4) == b"newer"


def test_an_unknown_version(store):
    for action in (store.discriminators.data, store.discriminators.make_live):
        with pytest.raises(InkfillError, match="mood has no version 1"):
            action("mood", 1)
