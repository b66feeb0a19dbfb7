"""What the careful model still needs on this machine, and fetching it while other requests go on."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from time import monotonic
from typing import NamedTuple

import psutil

from core.base.errors import InkfillError, Stopped
from core.base.schema import CAREFUL_MODEL
from core.base.settings import Settings
from core.engine.engine import Engine
from core.infillers.registry import identify
from core.networks.chat.runtime import QUANTISED_TYPES
from core.networks.converted import is_converted
from core.networks.device import choose_device, on_zero_gpu
from core.networks.fetching import fetch, fetched_bytes, is_fetched
from core.networks.hub import ModelFiles

# These sizes are those of the default checkpoint. They are stated before any request is made to the hub.
DOWNLOAD_BYTES = 6_170_000_000
CONVERTED_BYTES = 3_650_000_000
MEMORY_BYTES = 5_500_000_000
GPU_BYTES = 8_000_000_000

_REPORT_SECONDS = 0.25
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class Step(NamedTuple):
    """How far a long job has got. A total of 0 means that this part of it cannot be measured."""

    done: int
    total: int
    said: str


@dataclass(frozen=True)
class Needs:
    download_bytes: int = 0
    disk_bytes: int = 0
    """The room that the rest of the download and the conversion will take."""
    problem: str = ""
    """A sentence that says why this machine cannot fetch the model now."""


def is_at_hand(model: str, settings: Settings) -> bool:
    """Whether a chat model can be loaded with nothing to download or convert. No request is made."""
    from core.networks.chat.onnx_runtime import converted_name

    if not is_fetched(checkpoint := identify(model).base):
        return False
    files = ModelFiles(checkpoint)
    converts = files.config["model_type"] in QUANTISED_TYPES and not gpu_holds_it(settings)
    return not converts or is_converted(settings.cache, converted_name(files))


def gpu_holds_it(settings: Settings) -> bool:
    if on_zero_gpu():
        return True
    if (device := choose_device(settings)) == "cpu":
        return False
    import torch

    room = torch.cuda.get_device_properties(0).total_memory if device == "cuda" else torch.mps.recommended_max_memory()
    return bool(room >= GPU_BYTES)


def careful_needs(settings: Settings) -> Needs:
    from huggingface_hub import constants

    if is_at_hand(CAREFUL_MODEL, settings):
        return Needs()
    checkpoint, on_cpu = identify(CAREFUL_MODEL).base, not gpu_holds_it(settings)
    download = 0 if is_fetched(checkpoint) else max(1, DOWNLOAD_BYTES - fetched_bytes(checkpoint))
    conversion = CONVERTED_BYTES if on_cpu else 0
    problem = _disk_problem([(Path(constants.HF_HUB_CACHE), download), (settings.cache, conversion)])
    if on_cpu and (free := _free_memory()) < MEMORY_BYTES:
        problem = f"Careful needs about {_gigabytes(MEMORY_BYTES)} of memory, and only {_gigabytes(free)} is free."
    return Needs(download, download + conversion, problem)


def fetch_careful(engine: Engine, settings: Settings, stop: Event) -> Iterator[Step]:
    """Downloads, converts and loads it. A stopped download resumes next time. A conversion that has begun runs on."""
    if problem := careful_needs(settings).problem:
        raise InkfillError(problem)
    reported = -_REPORT_SECONDS
    with closing(fetch(identify(CAREFUL_MODEL).base)) as progress:
        for done, total in progress:
            if stop.is_set():
                raise Stopped
            if done == total or monotonic() - reported >= _REPORT_SECONDS:
                reported = monotonic()
                yield Step(done, total, f"Downloading Careful: {_gigabytes(done)} of {_gigabytes(total)}.")
    yield Step(0, 0, "Preparing Careful for this computer. This happens once, and can take a few minutes.")
    if stop.is_set():
        raise Stopped
    engine.load(CAREFUL_MODEL)
    yield Step(1, 1, "Careful is ready.")


def _disk_problem(wanted: list[tuple[Path, int]]) -> str:
    """Folders on one disk share its room."""
    totals: Counter[int] = Counter()
    places = {}
    for folder, size in wanted:
        path = folder.expanduser().absolute()
        existing = next(each for each in (path, *path.parents) if each.exists())
        totals[disk := existing.stat().st_dev] += size
        places[disk] = existing
    for disk, size in totals.items():
        if (free := shutil.disk_usage(places[disk]).free) < size:
            return f"Careful needs {_gigabytes(size)} of disk, and only {_gigabytes(free)} is free."
    return ""


def _free_memory() -> int:
    """A container sees the whole machine's memory, but may use no more than its own limit."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # the file holds "max" where there is no limit
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"
