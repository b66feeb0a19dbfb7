import runpy

import inkfill
from core.base import limits
from core.base.schema import BlankOptions, FillRequest
from core.base.settings import Settings


def test_requirements_txt_is_current(pytestconfig):
    script = runpy.run_path(str(pytestconfig.rootpath / "scripts" / "requirements.py"))
    written = (pytestconfig.rootpath / "requirements.txt").read_text()
    assert written == script["requirements"](), "run: python scripts/requirements.py"


def test_core_has_no_loose_module(pytestconfig):
    assert [file.name for file in (pytestconfig.rootpath / "core").glob("*.py")] == ["__init__.py"]


def test_the_reference_covers_the_public_surface_and_the_size_limits(pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "reference.md").read_text(encoding="utf-8")
    expected = [f"`{name}`" for name in (*FillRequest.model_fields, *BlankOptions.model_fields, *inkfill.__all__)]
    expected += [f"`INKFILL_{name.upper()}`" for name in Settings.model_fields]
    expected += [f"| {limit:,} " for limit in (limits.DRAFT_CHARACTERS, limits.BLANKS, limits.SAVED_CHARACTERS)]
    assert [text for text in expected if text not in reference] == []
