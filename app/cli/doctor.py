"""`inkfill doctor`: what a bug report needs to know about this computer. It prints no password and no draft."""

import platform
import shutil
from collections.abc import Callable
from contextlib import closing
from importlib import metadata
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from app.cli import common
from app.cli.common import AsJson, one_line, print_json
from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.base.settings import Settings

_PACKAGES = ("torch", "transformers", "onnxruntime", "huggingface_hub", "gradio", "numpy", "pydantic", "sqlalchemy")
_DRAFT = "The room was ___, and the staff were ___."
_LEAST_FREE_BYTES = 200_000_000


def doctor(
    no_fill: Annotated[
        bool, typer.Option("--no-fill", help="Leave out the timed fill, which downloads the model if need be.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check this computer and the data, and print a report to paste into a bug report."""
    settings, report, problems = common.read_settings(), {}, []
    for name, check in _CHECKS.items():
        if check is _fill and no_fill:
            continue
        try:
            finding = check(settings)
        except Exception as error:  # One broken part must not hide the others.
            kind = "" if isinstance(error, InkfillError) else f"{type(error).__name__}: "
            finding = f"PROBLEM: {kind}{error}"
            problems.append(name)
        report[name] = one_line(_without_home(finding))
        if not as_json:
            print(f"{name:10}{report[name]}")
    if as_json:
        print_json(report | {"problems": problems})
    if problems:
        raise InkfillError(f"There is a problem with: {', '.join(problems)}.")


def _inkfill(_: Settings) -> str:
    return f"{_version('inkfill')} on Python {platform.python_version()}, {platform.platform()}"


def _packages(_: Settings) -> str:
    return ", ".join(f"{name} {_version(name)}" for name in _PACKAGES)


def _settings(settings: Settings) -> str:
    """Only the names are given, since a value may be a password or a private address."""
    return ", ".join(f"INKFILL_{name.upper()}" for name in sorted(settings.model_fields_set)) or "all defaults"


def _device(settings: Settings) -> str:
    from core.networks.device import proved_device

    device = proved_device(settings)
    return f"{device.name}{f' in {device.precision}' * (device.name != 'cpu')}. {device.detail}"


def _threads(settings: Settings) -> str:
    import psutil

    from core.networks.device import usable_cores

    usable = usable_cores()
    return f"{settings.threads or usable}; this process may use {usable} of {psutil.cpu_count()} processors"


def _memory(_: Settings) -> str:
    import psutil

    memory = psutil.virtual_memory()
    return f"{_gigabytes(memory.available)} free of {_gigabytes(memory.total)}"


def _disk(settings: Settings) -> str:
    from huggingface_hub.constants import HF_HUB_CACHE

    parts, full = [], False
    folders = {"data": settings.home, "converted models": settings.cache, "downloads": Path(HF_HUB_CACHE)}
    for use, folder in folders.items():
        path = folder.expanduser().absolute()
        free = shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free
        parts.append(f"{_gigabytes(free)} free for {use} in {path}")
        full |= free < _LEAST_FREE_BYTES
    if full:
        raise InkfillError(f"A disk is nearly full: {'; '.join(parts)}")
    return "; ".join(parts)


def _models(_: Settings) -> str:
    """Only the models that Inkfill names are listed, since the cache also holds those of other programs."""
    from huggingface_hub import CacheNotFound, scan_cache_dir

    from core.infillers.registry import FAMILIES

    ours = {family.base for family in FAMILIES.values()}
    try:
        sizes = {repo.repo_id: repo.size_on_disk for repo in scan_cache_dir().repos if repo.repo_id in ours}
    except CacheNotFound:
        sizes = {}
    return ", ".join(f"{name} ({_gigabytes(size)})" for name, size in sorted(sizes.items())) or "none downloaded yet"


def _converted(settings: Settings) -> str:
    from core.networks.converted import is_sound

    folders = [path for path in settings.cache.glob("*") if path.is_dir()]
    size = sum(path.stat().st_size for folder in folders for path in folder.iterdir())
    damaged = sum(not is_sound(folder) for folder in folders)
    state = f"{damaged} damaged or unfinished, to be made again when needed" if damaged else "none damaged"
    return f"{len(folders)} parts of models, {_gigabytes(size)}, {state}"


def _database(settings: Settings) -> str:
    from core.store import Store
    from core.store.health import examine

    with closing(Store.open(settings)) as store:
        return examine(store)


def _fill(_: Settings) -> str:
    """The second fill is the one that is timed, since the first also builds tables of the vocabulary."""
    started, engine = perf_counter(), common.open_engine()
    engine.fill(FillRequest(draft="The meal was ___.", attributes=["sentiment:negative"], seed=0))
    loaded = perf_counter()
    result = engine.fill(FillRequest(draft=_DRAFT, attributes=["sentiment:negative"], seed=0))
    return (
        f"{perf_counter() - loaded:.2f} s for two blanks in both columns, after {loaded - started:.1f} s to start, "
        f'with {result.versions["runtime"]}: "{result.steered[0].text}"'
    )


_CHECKS: dict[str, Callable[[Settings], str]] = {
    check.__name__.removeprefix("_"): check
    for check in (
        _inkfill,
        _packages,
        _settings,
        _device,
        _threads,
        _memory,
        _disk,
        _models,
        _converted,
        _database,
        _fill,
    )
}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"


def _without_home(text: str) -> str:
    """The home folder's path usually holds the user's name."""
    home = Path.home()
    return text.replace(str(home), "~") if home.name else text
