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
    path = shutil.which(os.environ.get("CHROMIUM") or "chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        context = browser.new_context(viewport={"width": 1366, "height": 820}, color_scheme="light")
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE * 1000)
        yield context
        browser.close()


@pytest.fixture
def open_editor(context):
    """Opens a new tab on a server."""
    editors = []

    def open_editor(url):
        editors.append(Editor(context.new_page(), url))
        return editors[-1]

    yield open_editor
    for editor in editors:
        editor.page.close()
    assert not [fault for editor in editors for fault in editor.faults]


@pytest.fixture
def new_editor(server, open_editor):
    """For a test that reloads, leaves or resizes its tab."""
    return open_editor(server.url)


@pytest.fixture(scope="module")
def spare_editors(context):
    return []


@pytest.fixture
def editor(server, context, spare_editors):
    """An empty draft in a tab that tests hand on, since loading the page costs more than most of them do."""
    editor = spare_editors.pop() if spare_editors else Editor(context.new_page(), server.url)
    editor.page.bring_to_front()
    editor.box.focus()
    yield editor
    assert not editor.faults
    editor.clear()
    spare_editors.append(editor)
