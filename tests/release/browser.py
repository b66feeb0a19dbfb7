"""Reads out a browser's drafts through the page. The release ran this to record the answers, and a test runs it now."""

from io import BytesIO

import docx
from playwright.sync_api import expect


def exports(editor):
    """Maps each draft's name to its relevance setting and to what Save as gives for it."""
    found, titles = {}, editor.page.locator("#draft-list .title")
    editor.click("Drafts")
    expect(titles.first).to_be_visible()
    for name in titles.all_text_contents():
        editor.click(name)
        expect(titles.first).to_be_hidden()
        files = []
        for format in ("Plain text (.txt)", "Word (.docx)"):
            editor.click("Save as…")
            files.append(editor.download(format).path().read_bytes())
        paragraphs = docx.Document(BytesIO(files[1])).paragraphs
        bold = [run.text for paragraph in paragraphs for run in paragraph.runs if run.bold]
        found[name] = {"txt": files[0].decode(), "docx": [each.text for each in paragraphs], "bold": bold}
        found[name]["relevance"] = editor.page.locator("#relevance").input_value()
        editor.click("Drafts")
    return found
