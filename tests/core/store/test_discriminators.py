import pytest

from core.errors import InkfillError
from core.store import DiscriminatorInfo


def test_versions_count_from_one_for_each_name_and_one_is_live(store):
    add = store.discriminators.add
    assert add("mood", ["low", "high"], "t5", b"one", "shipped") == 1
    assert add("mood", ["low", "high"], "t5", b"two", "retrained") == 2
    assert add("mood", ["low", "high"], "t5", b"three", "retrained", live=False) == 3
    assert add("field", ["cs"], "t5", b"one", "shipped") == 1
    assert store.discriminators.live() == [
        DiscriminatorInfo("field", ["cs"], "t5", 1, "shipped"),
        DiscriminatorInfo("mood", ["low", "high"], "t5", 2, "retrained"),
    ]
    assert store.discriminators.data("mood", 3) == b"three"


def test_seeding_again_leaves_a_later_version_live(store):
    versions = [store.discriminators.add("mood", ["a"], "t5", data, "x") for data in (b"one", b"two", b"one")]
    assert versions == [1, 2, 1]
    assert store.discriminators.live()[0].version == 2


def test_an_unknown_version(store):
    with pytest.raises(InkfillError, match="mood has no version 1"):
        store.discriminators.data("mood", 1)
