"""Keeps models that were converted for this CPU in the cache folder, and makes them again if they are damaged."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from core.base.errors import InkfillError
from core.base.waiting import waiting_for

UNUSED_DAYS = 30

_CHECKSUMS = "checksums.json"
_CHUNK_BYTES = 2**20


def is_converted(cache: Path, name: str) -> bool:
    """Whether a conversion was finished. Its files are not checked."""
    return (cache / name / _CHECKSUMS).is_file()


def converted(cache: Path, name: str, convert: Callable[[Path], None], reason: str) -> Path:
    """The folder of a converted model. If it is missing or damaged, `convert` is called to fill an empty one.

    `name` must change whenever the result would. `reason` tells the writer what they are waiting for.
    """
    folder = cache / name
    if not is_sound(folder):
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with waiting_for(reason), FileLock(cache / f"{name}.lock"):
                if not is_sound(folder):  # another process may have converted it meanwhile
                    _drop_unused(cache)
                    _make(folder, convert)
        except OSError as error:
            raise InkfillError(
                f"The converted model cannot be written to {cache}: {error.strerror}. "
                "Set INKFILL_CACHE to a folder with room."
            ) from None
    with suppress(OSError):  # the cache may be read-only
        os.utime(folder / _CHECKSUMS)
    return folder


def _make(folder: Path, convert: Callable[[Path], None]) -> None:
    """The checksums are written last, so what a kill leaves behind counts as damaged and is replaced."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        convert(folder)
        (folder / _CHECKSUMS).write_text(json.dumps(_checksums(folder)), encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def is_sound(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == _checksums(folder))
    except (OSError, ValueError):
        return False


def _checksums(folder: Path) -> dict[str, int]:
    sums = {}
    for path in folder.iterdir():
        if path.name != _CHECKSUMS:
            with path.open("rb") as file:
                sums[path.name] = 0
                while chunk := file.read(_CHUNK_BYTES):
                    sums[path.name] = zlib.crc32(chunk, sums[path.name])
    return sums


def _drop_unused(cache: Path) -> None:
    """Each new adapter brings a new conversion. The time of its checksums is when it was last loaded."""
    for path in cache.glob(f"*/{_CHECKSUMS}"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > UNUSED_DAYS * 86_400:
                shutil.rmtree(path.parent)
