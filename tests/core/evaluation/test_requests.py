from pathlib import Path

import pytest

import core.evaluation
from core.base.schema import FillRequest
from core.evaluation.careful import Planted
from core.evaluation.keep_rate import Case
from core.text.draft import check_blanks, find_blanks

FOLDER = Path(core.evaluation.__file__).parent / "requests"
PAIRED = [name + use for name in ("instructions", "notebook", "planted") for use in ("", "-tuning")]


@pytest.mark.parametrize("name", ["tuning", "tones", *PAIRED])
def test_every_row_is_a_valid_request_whose_draft_parses(name):
    lines = (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for line in lines:
        case = (Planted if name.startswith("planted") else Case).model_validate_json(line)
        draft = FillRequest(**case.request).draft
        if case.group == "rewrite":
            assert not find_blanks(draft)
            assert all(kept in draft for kept in case.expect)
        else:
            check_blanks(draft, find_blanks(draft))
