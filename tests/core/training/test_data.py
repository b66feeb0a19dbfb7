from pathlib import Path

import pytest
from pydantic import ValidationError

from core.training.data import Examples, TextSource
from core.training.plan import TrainingPlan

TEXT = " ".join(["word"] * 20)


def masked_words(**rates):
    plan = TrainingPlan(data=[Path("a")], masking=["word"], **rates)
    batches = Examples([TextSource("a", [TEXT], 1)], plan, "seed").draw(64)
    return {len(example.fills) for batch in batches for example in batch}


def test_the_rate_is_fixed_or_drawn_from_its_range():
    assert masked_words(mask_rate=0.1) == {2}
    assert masked_words(mask_rate=0.1, max_mask_rate=0.3) == {3, 4, 5, 6}
    with pytest.raises(ValidationError, match="is below --mask-rate"):
        masked_words(mask_rate=0.3, max_mask_rate=0.1)


def test_a_plan_is_written_as_the_checkpoints_of_version_0_1_0_know_it():
    assert "masking=['word', 'ngram', 'sentence', 'paragraph'], mask_rate=0.2, max_spans=13" in repr(
        TrainingPlan(data=[Path("a")])
    )
    assert "max_mask_rate=0.5" in repr(TrainingPlan(data=[Path("a")], max_mask_rate=0.5))
