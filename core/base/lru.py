"""A cache whose values are computed in batches, which `functools.lru_cache` cannot do."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakSet

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class LRU(Generic[Key, Value]):
    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._lock = Lock()  # it is not held while values are computed
        _caches.add(self)

    def fetch(self, keys: Sequence[Key], compute: Callable[[list[Key]], Sequence[Value]]) -> list[Value]:
        """The value of each key. `compute` is called at most once, with the distinct keys that are missing."""
        with self._lock:
            found = {key: self._values[key] for key in keys if key in self._values}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(missing, compute(missing), strict=True))
        with self._lock:
            for key, value in found.items():
                self._put(key, value)
        return [found[key] for key in keys]

    def _put(self, key: Key, value: Value) -> None:
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > self._size:
            self._values.popitem(last=False)


_caches: WeakSet[LRU[Any, Any]] = WeakSet()


def empty_caches() -> None:
    """Empties every cache, so that a benchmark or a test can have the same work done again."""
    for cache in _caches:
        cache._values.clear()
