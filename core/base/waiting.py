"""Reports what a slow start is waiting for, both to the log and to any page that asks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_reasons: list[str] = []


@contextmanager
def waiting_for(reason: str) -> Iterator[None]:
    logging.getLogger("inkfill").info(reason)
    _reasons.append(reason)
    try:
        yield
    finally:
        _reasons.remove(reason)


def current_wait() -> str:
    return "".join(_reasons[-1:])
