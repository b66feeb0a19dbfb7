"""Tunes the whole process for the command and the server. A program that imports Inkfill is left as it is."""

import atexit
import ctypes
import gc
import os
import platform
import threading
import time
from functools import cache

from core.base.settings import Settings

_M_ARENA_MAX = -8  # from glibc's malloc.h
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_TRIM_SECONDS = 5


def prepare_process(settings: Settings) -> None:
    """Call before torch is imported, since its threads read the environment only once."""
    _collect_less()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # An idle thread sleeps, and leaves its core to others.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # The same for NumPy's threads; 4 is the least.
    if "OMP_NUM_THREADS" not in os.environ:
        from threadpoolctl import threadpool_limits

        from core.networks.device import usable_cores

        # These libraries would start a thread for each of the host's cores, whatever a container's quota is.
        threads = settings.threads or usable_cores()
        os.environ["OMP_NUM_THREADS"] = str(threads)
        threadpool_limits(threads)


@cache
def keep_heap_small() -> None:
    """Call before threads start. glibc gives each a heap of its own, and every heap keeps what a fill once needed.

    Even one heap keeps the gaps between its blocks, which grow as large and small requests mix, so it is trimmed.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        threading.Thread(target=_trim, args=(libc,), name="trim", daemon=True).start()


def _trim(libc: ctypes.CDLL) -> None:
    while True:
        time.sleep(_TRIM_SECONDS)
        libc.malloc_trim(0)


def _collect_less() -> None:
    """Imports make many objects that never die. Searching them for garbage is a sixth of a short command's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
