"""What the browser tests of studies share."""

import csv
import io
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.app.servers import PATIENCE


@pytest.fixture
def new_page(context):
    """Opens a tab. With options for a browser profile, the tab is on another device, which shares no storage."""
    faults = []
    with ExitStack() as opened:

        def new_page(**device):
            profile = opened.enter_context(context.browser.new_context(**device)) if device else context
            page = opened.enter_context(profile.new_page())
            page.set_default_timeout(PATIENCE * 1000)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            return page

        yield new_page
    assert not faults


def upload(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(), *rows])
    return {"name": "rows.csv", "mimeType": "text/csv", "buffer": text.getvalue().encode()}


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def at(page, count):
    expect(page.locator("#count")).to_have_text(count)


def practise(page, keys):
    expect(page.get_by_role("heading", name="Instructions")).to_be_focused()
    press(page, "Enter")
    expect(page.locator("#count")).to_contain_text("Practice")
    press(page, f"{keys} Enter")
    expect(page.locator(".remark").first).to_be_visible()
    press(page, "Enter")
