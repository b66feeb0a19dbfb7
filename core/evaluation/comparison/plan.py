"""What an evaluation is asked to do, with its defaults and limits."""

from pathlib import Path

from pydantic import Field

from core.base.schema import Input
from core.evaluation.comparison.tasks import WORDS
from core.files.columns import ColumnChoice

MOST_TEXTS = 5_000
MOST_SYSTEMS = 30


class ComparisonPlan(Input):
    data: Path
    systems: list[str] = Field(min_length=1, max_length=MOST_SYSTEMS)
    task: str = WORDS
    attribute: str | None = None
    limit: int = Field(default=200, ge=1, le=MOST_TEXTS)
    mask_rate: float = Field(default=0.5, gt=0, lt=1)
    sentences: int | None = Field(default=None, ge=1)
    judge_data: Path | None = None
    ablations: bool = False
    sweeps: list[str] = []
    columns: ColumnChoice | None = None
    seed: int = Field(default=0, ge=0, lt=2**62)
