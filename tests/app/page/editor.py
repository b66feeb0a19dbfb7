"""The page as a writer uses it."""

import re

from playwright.sync_api import expect

from tests.app.servers import wait_until


def units(text):
    """The length that a browser gives `text`."""
    return len(text.encode("utf-16-le")) // 2


class Editor:
    """`faults` collects script errors, native dialogs, and requests to any other address."""

    def __init__(self, page, url):
        self.faults = faults = []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.accept()))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url))
        self.page = page
        self.box = page.get_by_label("Draft", exact=True)
        self.panel = page.locator("#panel")
        self.alert = page.get_by_role("alert")
        self.activity = page.locator("#activity")
        page.goto(url)
        expect(self.box).to_be_enabled()

    def reload(self):
        self.page.reload()
        expect(self.box).to_be_enabled()

    def clear(self):
        """Back to an empty draft and the default settings."""
        self.page.evaluate("""async () => {
            const load = (name) => import(`./inkfill/web/${name}.js`);
            const [{switchTo}, {hush}, {site}] = await Promise.all(["autosave", "messages", "server"].map(load));
            document.querySelector("#inkfill dialog[open]")?.close();
            for (const details of document.querySelectorAll("#inkfill details")) details.open = false;
            document.querySelector("#shade:checked")?.click();
            document.querySelector("#search").value = "";
            await switchTo(() => ({state: {settings: {...site.defaults, avoid: "", seed: ""}}}));
            hush();
        }""")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def click(self, name, within=None):
        self.button(name, within).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def paste(self, text):
        """Through the real clipboard."""
        self.box.focus()
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        before = self.box.input_value()
        self.press("ControlOrMeta+v")
        expect(self.box).not_to_have_value(before)

    def select(self, words):
        start = units(self.box.input_value().split(words)[0])
        self.box.evaluate("(box, span) => (box.focus(), box.setSelectionRange(...span))", [start, start + units(words)])

    def caret_after(self, words):
        self.select(words)
        self.press("ArrowRight")

    def selection(self):
        return self.box.evaluate("box => [box.selectionStart, box.selectionEnd]")

    def choose(self, attribute):
        self.page.get_by_label("Attribute", exact=True).select_option(attribute)

    def fill(self, text=None):
        if text is not None:
            self.box.fill(text)
        self.click("Fill blanks")
        self.finished()

    def finished(self):
        expect(self.activity).to_have_text(re.compile("^(Filled|Found)"))

    def cards(self, column):
        return self.page.get_by_role("region", name=column, exact=True).get_by_role("article")

    def fills(self, column, rank=0):
        return self.cards(column).nth(rank).locator("mark")

    def alternatives(self, column):
        return self.panel.get_by_role("list", name=f"{column} alternatives").locator(".words")

    def accept(self, column, rank=0):
        self.click("Accept", self.cards(column).nth(rank))

    def has(self, text):
        expect(self.box).to_have_value(text)

    def saved(self):
        expect(self.page.locator("#saved")).to_have_text(re.compile("^Saved"))

    def open_file(self, name, data):
        with self.page.expect_file_chooser() as chooser:
            self.click("Open…")
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})

    def download(self, button):
        with self.page.expect_download() as download:
            self.click(button)
        return download.value

    def until(self, condition):
        return wait_until(condition, pause=lambda seconds: self.page.wait_for_timeout(seconds * 1000))

    def stored_edits(self, store, count=1):
        """The store's edits, newest first, once there are `count`."""
        self.until(lambda: store.edits.count(None) == count)
        return store.edits.list(None)
