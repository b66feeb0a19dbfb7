"""Makes browser.json by writing in the page of release 0b54480, in Chromium. README.md says how to run it."""

import json
import os
import shutil
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import docx
from browser import exports
from playwright.sync_api import expect, sync_playwright

from tests.app.page.editor import Editor
from tests.app.servers import FakeServer

HERE = Path(__file__).resolve().parent
READ_DATABASE = """async () => {
    const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await answer(indexedDB.open("inkfill"));
    const read = (name, how) => answer(database.transaction(name).objectStore(name)[how]());
    const originals = [await read("originals", "getAllKeys"), await read("originals", "getAll")];
    return {drafts: await read("drafts", "getAll"), originals: originals[0].map((key, at) => [key, originals[1][at]])};
}"""
TYPE_AND_CLOSE = """(box, words) => {
    box.setRangeText(words, box.value.length, box.value.length, "end");
    box.dispatchEvent(new InputEvent("input", {inputType: "insertText"}));
    dispatchEvent(new Event("pagehide"));
    return {...localStorage};
}"""


def word_file():
    document, file = docx.Document(), BytesIO()
    document.add_paragraph("The ferry left ").add_run("late that night.").bold = True
    document.save(file)
    return file.getvalue()


def as_visitor(editor):
    editor.open_file("crossing.docx", word_file())
    editor.has("The ferry left late that night.")
    editor.open_file("notes.txt", b"One\r\nTwo\r\n")
    editor.has("One\nTwo\n")
    editor.click("New")
    editor.has("")
    editor.page.get_by_label("Title").fill("Café notes 🌧")
    editor.page.get_by_label("Relevance").fill("0.9")
    editor.box.fill("“Naïve,” she said. It was ___. 🌧")
    editor.saved()
    database = editor.page.evaluate(READ_DATABASE)
    return database | {"local_storage": editor.box.evaluate(TYPE_AND_CLOSE, " Typed last.")}


def as_local_writer(editor):
    """Leaves unsaved a change to a stored draft, and a draft that the server has never seen."""
    stored = editor.box.evaluate(TYPE_AND_CLOSE, "Typed last.")
    editor.click("New")
    editor.has("")
    [(key, record)] = [
        item for item in editor.box.evaluate(TYPE_AND_CLOSE, "Never sent.").items() if "unsaved" in item[0]
    ]
    return {"local_storage": stored | {f"{key}1": record}}  # as if from a second tab


def make(folder):
    with tarfile.open(HERE / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    os.environ["INKFILL_HOME"] = str(folder / "home")
    fixture = {}
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, write in (("public", as_visitor), ("local", as_local_writer)):
            server = FakeServer(public=name == "public").start()
            editor = Editor(browser.new_page(), server.url)
            fixture[name] = write(editor) | {"exports": exports(editor)}
            server.stop()
    (HERE / "browser.json").write_text(json.dumps(fixture, indent=1) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make(Path(scratch))
