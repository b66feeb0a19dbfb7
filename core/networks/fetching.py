"""Downloads a chat model in a way that can be watched, stopped and resumed.

The hub's client throws a partly downloaded file away, and one file of a chat model can hold 5 GB. So the client fetches
only the small files. The weights are fetched here, into the same folder of its cache.
"""

import hashlib
import json
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.base.errors import InkfillError
from core.base.waiting import waiting_for
from core.networks.adapter import Adapter
from core.networks.hub import CHAT_FILES, ModelFiles, find

_SMALL_FILES = ["config.json", "tokenizer.json"]
_INDEX = "model.safetensors.index.json"
_PART = ".part"
_CHUNK_BYTES = 2**20
_SHA256_DIGITS = 64


def fetched(name: str, adapter: Adapter | None = None) -> ModelFiles:
    """The model's files, after downloading whatever is missing."""
    if not is_fetched(name):
        with waiting_for(f"Downloading the model {name}. This happens once, and can take a few minutes."):
            deque(fetch(name), maxlen=0)
    return ModelFiles(name, adapter)


def is_fetched(name: str) -> bool:
    """Whether the model is a folder, or all its files are in the hub's cache. No request is made."""
    if Path(name).is_dir():
        return True
    folder = _cached(name)
    return folder is not None and all((folder / each).is_file() for each in [*_SMALL_FILES, *_weight_names(folder)])


def fetched_bytes(name: str) -> int:
    """How much of the weights is on the disk, in whole files and in partial ones."""
    if not (folder := _cached(name)):
        return 0
    return sum(_size(folder / each) or _size(folder / (each + _PART)) for each in _weight_names(folder))


def fetch(name: str) -> Generator[tuple[int, int]]:
    """Yields how many bytes of the weights have arrived, and how many there are. To stop, close the iterator."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

    if is_fetched(name):
        return
    find(name, _SMALL_FILES, CHAT_FILES)  # this explains a wrong name
    with _explaining_failure(name):
        folder = Path(snapshot_download(name, allow_patterns=[*_SMALL_FILES, *CHAT_FILES]))
        urls = {folder / each: hf_hub_url(name, each, revision=folder.name) for each in _weight_names(folder)}
        listed = {path: get_hf_file_metadata(url) for path, url in urls.items()}
        done, total = 0, sum(each.size or 0 for each in listed.values())
        for path, metadata in listed.items():
            yield from ((done + size, total) for size in _fetch_file(urls[path], path, metadata))
            done += _size(path)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, _SMALL_FILES[0])
    except HFValidationError:
        return None
    return Path(config).parent if isinstance(config, str) else None


def _weight_names(folder: Path) -> list[str]:
    """The index is a stranger's file, so a name in it cannot lead out of the folder."""
    if not (folder / _INDEX).is_file():
        return ["model.safetensors"]
    return sorted({Path(each).name for each in json.loads((folder / _INDEX).read_bytes())["weight_map"].values()})


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except InkfillError:
        raise
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InkfillError(
            f"The download of {name} stopped: {reason}. Check the network and the room on the disk. "
            "Trying again goes on from where it stopped."
        ) from None


def _fetch_file(url: str, path: Path, metadata: Any) -> Iterator[int]:
    """Yields how much of the file there is. While another download holds the file, that is the other's progress."""
    part, lock = path.with_name(path.name + _PART), FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)
    while not path.exists():
        yield _size(part)
        try:
            with lock.acquire(timeout=0.5):
                if not path.exists():
                    yield from _append(url, part, metadata.size)
                    _check(part, metadata)
                    part.replace(path)
        except Timeout:
            continue


def _append(url: str, part: Path, size: int) -> Iterator[int]:
    from huggingface_hub import constants, get_session
    from huggingface_hub.utils import build_hf_headers

    if (start := _size(part)) >= size:
        return
    headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        if not response.is_success:
            raise OSError(f"it answered with the status {response.status_code}")
        # A mirror that cannot resume sends the whole file, with another status.
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            for chunk in response.iter_bytes(_CHUNK_BYTES):
                file.write(chunk)
                yield file.tell()


def _check(part: Path, metadata: Any) -> None:
    """The hub tags a large file with its SHA-256."""
    if _size(part) < metadata.size:
        raise OSError("the connection was closed early")
    if len(metadata.etag or "") == _SHA256_DIGITS:
        with part.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != metadata.etag:
            part.unlink()
            raise InkfillError(f"The download of {part.stem} arrived damaged, and was deleted. Try again.")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
