"""Inkfill's public Python names. The packages `app`, `core` and `assets` are private and may change."""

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
