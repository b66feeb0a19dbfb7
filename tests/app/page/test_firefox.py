"""The editor's main flow in the system's own Firefox. Playwright needs a patched Firefox, so Puppeteer drives it."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
@pytest.mark.skipif(not (ROOT / "node_modules/puppeteer-core").exists(), reason="Puppeteer is missing: run npm install")
def test_write_on_while_fills_come_then_accept_undo_rewrite_and_reload(server, store):
    subprocess.run(["node", ROOT / "tests/web/firefox.js", FIREFOX, server.url], check=True)
    assert [edit.fills for edit in store.edits.list(None)] == [["snug"], ["lovely", "bright"]]
