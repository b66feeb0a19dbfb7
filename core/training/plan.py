"""What a training run is asked to do."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from core.base.schema import DEFAULT_MODEL, Input
from core.files.columns import ColumnChoice
from core.training.masking import MAX_HOLES, USUAL, Masking

LORA_LEARNING_RATE = 1e-3
FULL_LEARNING_RATE = 2e-4


class TrainingPlan(Input):
    model: str = DEFAULT_MODEL
    data: list[Path] = Field(min_length=1)
    share: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] = []
    valid: list[Path] = []
    masking: list[Masking] = Field(default=USUAL, min_length=1)
    mask_rate: float = Field(default=0.2, gt=0, lt=1)
    max_mask_rate: float | None = Field(default=None, gt=0, lt=1)
    max_spans: int = Field(default=MAX_HOLES, ge=1, le=MAX_HOLES)
    full: bool = False
    tokens: int = Field(default=100_000, ge=1)
    learning_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    validations: int = Field(default=8, ge=1)
    validation_examples: int = Field(default=96, ge=1, le=100_000)
    patience: int = Field(default=3, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**63)
    columns: ColumnChoice | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _a_share_a_file(self) -> Self:
        if self.share and len(self.share) != len(self.data):
            raise ValueError(f"give one --share for each of the {len(self.data)} data files, or none")
        return self

    @model_validator(mode="after")
    def _ordered_rates(self) -> Self:
        if self.max_mask_rate and self.max_mask_rate < self.mask_rate:
            raise ValueError("--max-mask-rate is below --mask-rate")
        return self

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        """Leaves an unset `max_mask_rate` out of the repr.

        A checkpoint identifies its run by the repr, and those written by version 0.1.0 lack that field.
        """
        return [pair for pair in super().__repr_args__() if pair != ("max_mask_rate", None)]

    @property
    def peak_learning_rate(self) -> float:
        return self.learning_rate or (FULL_LEARNING_RATE if self.full else LORA_LEARNING_RATE)
