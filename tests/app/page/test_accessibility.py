"""axe-core's rules on every page, in light and dark, at 320 px and at desktop width.

With SCREENSHOTS set to a folder, each view that is checked is also saved there as a picture.
"""

import os
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.app.attribute_fakes import accept_edits, with_workshop
from tests.app.page import studying
from tests.app.page.studying import at, click, practise
from tests.core.studies.making import Sitter, create

AXE = Path(__file__).parents[3] / "node_modules" / "axe-core" / "axe.min.js"
pytestmark = pytest.mark.skipif(not AXE.exists(), reason="axe-core is missing: run npm install")

SERIOUS = """async () => {
    const {violations} = await axe.run({resultTypes: ["violations"]});
    const faults = violations
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .flatMap(({id, nodes}) => nodes.map(({target, failureSummary}) => `${id} at ${target}: ${failureSummary}`));
    const {scrollWidth, clientWidth} = document.documentElement;
    if (scrollWidth > clientWidth) faults.push("the page scrolls sideways");
    for (const button of document.querySelectorAll("button:not(table *)")) {
        if (button.getBoundingClientRect().right > clientWidth) faults.push(`cut off: ${button.textContent}`);
    }
    return faults;
}"""
SHOWN_SCHEME = """() => {
    const {color} = getComputedStyle(document.querySelector("#inkfill") ?? document.body);
    return color.match(/\\d+/)[0] > 128 ? "dark" : "light";
}"""

new_page = studying.new_page


def serious_faults(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8"))
    return page.evaluate(SERIOUS)


@pytest.fixture
def check():
    """Checks what a tab shows in each of the four ways. The faults are reported together when the test ends."""
    found = []

    def check(page, view):
        for width, scheme in product((320, 1366), ("dark", "light")):
            page.set_viewport_size({"width": width, "height": 820})
            page.emulate_media(color_scheme=scheme)
            page.wait_for_function(f"({SHOWN_SCHEME})() === '{scheme}'")
            found.extend(f"{view}, {scheme}, {width} px: {fault}" for fault in serious_faults(page))
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{view}-{width}-{scheme}.png"), full_page=True)

    yield check
    assert not found, "\n".join(found)


def test_the_check_finds_a_planted_fault(new_page):
    page = new_page()
    page.set_content('<html lang="en"><title>Planted</title><button style="width: 200vw"></button>')
    assert [fault.split()[0] for fault in serious_faults(page)] == ["button-name", "the", "cut"]


def test_the_editor(new_editor, check):
    editor, page = new_editor, new_editor.page
    editor.fill("The room was ___, and the staff were ___.")
    for section in page.locator(".extras summary").all():
        section.click()
    check(page, "fills")
    editor.fills("Steered").first.click()
    check(page, "blank")
    editor.press("Escape")
    editor.accept("Steered")

    editor.clear()
    editor.box.fill("We paid 40 for a damp room. The meal was cold.")
    page.get_by_label("Shade sentences").check()
    editor.click("Blend…")
    editor.click("Rewrite")
    editor.finished()
    check(page, "rewrite")
    for dialog in ("Drafts", "History", "Save as…", "Help"):
        editor.click(dialog)
        expect(page.get_by_role("dialog")).to_be_visible()
        check(page, dialog.split()[0].lower())
        editor.press("Escape")


def test_a_visitors_editor(public_server, open_editor, check):
    editor = open_editor(public_server.url)
    editor.fill("The room was ___.")
    editor.accept("Steered")
    expect(editor.button("Keep my edits")).to_be_visible()
    editor.click("Fill blanks")
    expect(editor.alert).to_be_visible()
    check(editor.page, "consent")
    editor.click("Your data")
    expect(editor.page.get_by_role("dialog")).to_be_visible()
    check(editor.page, "your-data")


def test_the_attributes_page(server, store, monkeypatch, new_page, check):
    accept_edits(store, "sentiment", each=1)
    page = new_page()
    page.goto(f"{with_workshop(server, store, monkeypatch).url}/attributes")
    expect(page.get_by_role("article")).to_contain_text("held-out examples")
    check(page, "attribute")
    page.get_by_role("link", name="New from examples").click()
    expect(page.get_by_role("form", name="New from examples")).to_be_visible()
    check(page, "new-attribute")
    page.get_by_role("link", name="What writers do").click()
    expect(page.locator("#usage")).to_be_visible()
    check(page, "choices")


def test_the_pages_of_a_study(server, store, new_page, check):
    study = create(store)
    Sitter(store, study, "Ann").rate_all()
    page = new_page()
    page.goto(f"{server.url}/studies")
    expect(page.get_by_role("link", name="pilot")).to_be_visible()
    check(page, "studies")
    click(page, "New study")
    expect(page.get_by_label("Raters for each")).to_be_visible()
    check(page, "new-study")
    page.goto(f"{server.url}/studies#study=pilot")
    expect(page.get_by_role("row", name="Ann")).to_be_visible()
    check(page, "report")

    page.goto(server.url + study.path)
    page.get_by_label("Your rater id").fill("Bea")
    check(page, "joining")
    click(page, "I agree")
    practise(page, "3 3")
    at(page, "1 of 8")
    check(page, "rating")
