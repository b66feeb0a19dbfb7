import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.page.editor import Editor
from tests.app.servers import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def context():
    """One profile for a module, so that Gradio's scripts are fetched and compiled once."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        context = browser.new_context(viewport={"width": 1366, "height": 820}, color_scheme="light")
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE * 1000)
        yield context
        browser.close()


@pytest.fixture
def open_editor(context):
    """Opens a tab on a server. A script error or a request to any other address fails the test."""
    faults = []

    def open_editor(url):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.accept()))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url))
        return Editor(page, url)

    yield open_editor
    for page in context.pages:
        page.close()
    assert not faults


@pytest.fixture
def editor(server, open_editor):
    return open_editor(server.url)
