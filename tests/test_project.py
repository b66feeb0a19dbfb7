import re
import runpy

import inkfill
from core import limits
from core.schema import BlankOptions, FillRequest
from core.settings import Settings


def test_requirements_txt_is_current(pytestconfig):
    script = runpy.run_path(str(pytestconfig.rootpath / "scripts" / "requirements.py"))
    written = (pytestconfig.rootpath / "requirements.txt").read_text()
    assert written == script["requirements"](), "run: python scripts/requirements.py"


def test_core_imports_neither_gradio_nor_app(pytestconfig):
    pattern = re.compile(r"^\s*(from|import) (gradio|app)\b", re.MULTILINE)
    files = (pytestconfig.rootpath / "core").rglob("*.py")
    assert [file.name for file in files if pattern.search(file.read_text(encoding="utf-8"))] == []


def test_the_reference_covers_the_public_surface_and_the_size_limits(pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "reference.md").read_text(encoding="utf-8")
    expected = [f"`{name}`" for name in (*FillRequest.model_fields, *BlankOptions.model_fields, *inkfill.__all__)]
    expected += [f"`INKFILL_{name.upper()}`" for name in Settings.model_fields]
    expected += [f"| {limit:,} " for limit in (limits.DRAFT_CHARACTERS, limits.BLANKS, limits.SAVED_CHARACTERS)]
    assert [text for text in expected if text not in reference] == []
