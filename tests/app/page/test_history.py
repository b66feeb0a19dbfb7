"""The History dialog, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from core.files.edits import AcceptRequest


def add(store, draft):
    return store.edits.add(store.local_writer, AcceptRequest(draft=draft, fills=["cold"], source="edited"))


def test_a_search_shows_its_words_and_the_export_holds_only_the_matches(editor, store):
    match = add(store, "A zebra grazed. " + "The tide came in. " * 40 + "It was ___.")
    add(store, "The soup was ___.")
    editor.click("History")
    editor.page.locator("#search").fill("cold ZEBRA")
    expect(editor.page.locator("#edit-list .found strong")).to_have_text("zebra")
    lines = editor.download("Export matches as JSONL").path().read_text("utf-8").splitlines()
    assert [json.loads(line)["id"] for line in lines] == [match]


@pytest.mark.parametrize("buttons", [["Restore"], ["Delete", "Delete for good"]], ids=["restore", "delete"])
def test_a_row_that_was_deleted_elsewhere_goes_without_an_error(editor, store, buttons):
    add(store, "The soup was ___.")
    deleted = add(store, "The room was ___.")
    editor.click("History")
    rows = editor.page.locator("#edit-list li")
    expect(rows).to_have_count(2)
    store.edits.delete(None, deleted)
    for name in buttons:
        editor.click(name, rows.first)
    expect(rows.locator(".passage")).to_have_text(["The soup was cold."])
    expect(editor.page.get_by_text("There is no edit")).to_have_count(0)
