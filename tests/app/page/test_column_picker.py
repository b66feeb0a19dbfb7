"""Choosing a table's columns on the Attributes and Studies pages, in Chromium."""

from playwright.sync_api import expect

from tests.app.attribute_fakes import PASTED, with_workshop
from tests.app.page.studying import click, new_page, upload  # noqa: F401


def test_examples_without_a_header(server, store, monkeypatch, new_page):  # noqa: F811
    with_workshop(server, store, monkeypatch)
    rows = [[*line.split(": ", 1), f"<b>{number}"] for number, line in enumerate(PASTED.splitlines())]
    page = new_page()
    page.goto(f"{server.url}/attributes#/examples")
    form = page.get_by_role("form", name="New from examples")
    form.get_by_label("Name", exact=True).fill("Place")
    form.locator("[type=file]").set_input_files(upload("", rows))
    click(form, "Create")
    picker = page.get_by_role("dialog", name="Choose the columns")
    expect(picker).to_contain_text("<b>0")
    page.keyboard.press("Escape")
    expect(form.get_by_role("alert")).to_contain_text("no column is called text or label")

    click(form, "Create")
    picker.get_by_label("Column 2").select_option("text")
    click(picker, "Use these columns")
    expect(picker.get_by_role("alert")).to_have_text("Choose a column for label.")
    picker.get_by_label("Column 1").select_option("label")
    click(picker, "Use these columns")
    expect(page.get_by_role("heading", level=1)).to_have_text("place")


def test_ratings_with_other_names(server, new_page):  # noqa: F811
    page = new_page()
    page.goto(f"{server.url}/studies")
    page.locator("#show-import").click()
    page.locator("#import [name=study]").fill("Old")
    rows = [[1, "ours", "ann", "fluency", 4], [2, "ours.", "ann", "fluency", 2]]
    page.locator("#import [name=ratings]").set_input_files(upload("Story system rater criterion Stars", rows))
    click(page.locator("#import"), "Import")
    picker = page.get_by_role("dialog", name="Choose the columns")
    expect(picker.get_by_label("Column 2")).to_have_value("system")
    picker.get_by_label("Column 1").select_option("item")
    picker.get_by_label("Column 5").select_option("rating")
    click(picker, "Use these columns")
    expect(page.locator("#message")).to_contain_text("added 2 ratings. These systems differ so little")
