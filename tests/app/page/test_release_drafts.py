"""What release 0b54480 left in a browser opens whole. tests/release/README.md describes the files."""

import json
import shutil
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from core.base.settings import Settings
from core.store import Store
from tests.app.page.editor import Editor
from tests.app.servers import PATIENCE
from tests.release.browser import exports

RELEASE = Path(__file__).parents[2] / "release"
FILL_BROWSER = """async ({local_storage, drafts, originals}) => {
    Object.assign(localStorage, local_storage);
    if (!drafts) return;
    const request = indexedDB.open("inkfill", 1);
    request.onupgradeneeded = () => {
        const store = request.result.createObjectStore("drafts", {keyPath: "id", autoIncrement: true});
        for (const draft of drafts) store.put(draft);
        const files = request.result.createObjectStore("originals");
        for (const [key, file] of originals) files.put(file, key);
    };
    await new Promise((resolve) => (request.onsuccess = resolve));
    request.result.close();
}"""


@pytest.mark.parametrize("mode", ["public", "local"])
def test_a_browser_s_drafts_and_unsaved_work_export_as_they_did(request, context, tmp_path, home, mode):
    stored = json.loads((RELEASE / "browser.json").read_text())[mode]
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    shutil.copytree(tmp_path / "stored" / "home", home)
    server = request.getfixturevalue("shared_public_server" if mode == "public" else "shared_server")
    with closing(Store.open(Settings())) as store, context.browser.new_page() as page:
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{server.use(store).url}/health")
        page.evaluate(FILL_BROWSER, stored)
        editor = Editor(page, server.url)
        assert exports(editor) == stored["exports"]
        assert not editor.faults and "inkfill.unsaved" not in page.evaluate("Object.keys(localStorage).join()")
