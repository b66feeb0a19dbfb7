"""`python app.py` with the real model, from the first keystroke to the history after a kill."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from gradio_client import Client
from playwright.sync_api import expect

from tests.app.servers import free_port, wait_until

DOWNLOAD_PATIENCE = 1800  # seconds, for a machine that does not have the model yet
DRAFT = "We stayed two nights 🙂. The room was ___, and the staff were ___."


@contextmanager
def running(port):
    """The app in its own process, which is killed with no chance to tidy up."""
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [sys.executable, "app.py"],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"GRADIO_SERVER_PORT": str(port), "INKFILL_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
    )
    with process:
        try:
            assert url in process.stdout.readline()
            yield url
        finally:
            process.kill()


def test_type_fill_accept_kill_restart_and_find_the_edit(open_editor):
    port = free_port()
    with running(port) as url:
        editor = open_editor(url)
        editor.type(DRAFT)
        editor.page.get_by_label("Attribute", exact=True).select_option("sentiment:negative")
        wait_until(
            lambda: not httpx.post(f"{url}/inkfill/status", json={}, timeout=None).json()["loading"], DOWNLOAD_PATIENCE
        )
        editor.fill()
        for column in ("Unmodified", "Steered"):
            expect(editor.cards(column)).to_have_count(3)
            assert len(set(editor.cards(column).locator(".passage").all_inner_texts())) == 3
        expect(editor.cards("Steered").first).to_contain_text(re.compile(r"relevance \d+% fluency \d+%"))

        fills = editor.fills("Steered").all_inner_texts()
        text = DRAFT.replace("___", "{}").format(*fills)
        editor.accept("Steered")
        editor.has(text)
        expect(editor.page.get_by_text("Saved in the history")).to_be_visible()
        accepted = {"draft": "It was ___.", "fills": ["the last word"], "attributes": [], "source": "edited"}
        assert Client(url, verbose=False).predict(accepted, api_name="/accept") == {"id": 2}

    with running(port):
        editor.reload()
        editor.has(text)
        editor.click("History")
        expect(editor.page.locator("#edit-list .passage")).to_have_text(["It was the last word.", text])
