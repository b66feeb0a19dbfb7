"""Inkfill's public Python names. The packages `app`, `core` and `assets` are private and may change."""

# ruff: noqa: E402 (the names are checked before they are imported)
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path


def _check_name(name: str) -> None:
    """Python has one package of each name, so a program's own `core` or `assets` and Inkfill's hide each other."""
    ours, spec = Path(__file__).resolve().with_name(name), find_spec(name)
    advice = "Rename yours, or use Inkfill through its command or its HTTP API."
    if spec and spec.origin and Path(spec.origin).resolve().parent != ours:
        raise ImportError(f"Inkfill needs its own package called {name}, but {spec.origin} hides it. {advice}")
    theirs = Path(*sys.path[:1], name).resolve()
    if theirs != ours and not (theirs / "__init__.py").exists() and any(theirs.glob("*.py")):
        warnings.warn(f"Inkfill's package called {name} hides the modules in {theirs}. {advice}", stacklevel=3)


_check_name("core")
_check_name("assets")

from core.base.errors import InkfillError
from core.base.schema import BlankOptions, Candidate, FillRequest, FillResult, GradientOptions, Progress
from core.base.settings import Settings
from core.engine.engine import Engine

__all__ = [
    "BlankOptions",
    "Candidate",
    "Engine",
    "FillRequest",
    "FillResult",
    "GradientOptions",
    "InkfillError",
    "Progress",
    "Settings",
]
