"""Writes a file so that a killed process leaves either the old content or the new, and never a part of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write to, and renames it to `path` if the block succeeds. Use one writer at a time."""
    partial = path.with_name(f"{path.name}.partial")
    yield partial
    partial.replace(path)
