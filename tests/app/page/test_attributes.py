"""In Chromium: the Attributes page on the real workshop, and the editor's blends. They share one load of the editor."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.app import fake_engine
from tests.app.attribute_fakes import EXAMPLES, PASTED, TEXTS, accept_edits, with_workshop

ROOM = "The room was ___, and the staff were ___."
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def open_page(context):
    pages, faults = [], []

    def open_page(server):
        pages.append(page := context.new_page())
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith((server.url, "blob:")) or faults.append(sent.url))
        page.goto(f"{server.url}/attributes")
        expect(page.get_by_role("article")).to_contain_text("held-out examples")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def click(place, name, role="button"):
    place.get_by_role(role, name=name, exact=True).click()


def start(page, title, name, text):
    click(page, title, "link")
    form = page.get_by_role("form", name=title)
    form.get_by_label("Name", exact=True).fill(name)
    form.locator("textarea").fill(text)
    return form


def refocus(page):
    page.bring_to_front()
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_create_steer_accept_review_retrain_and_roll_back(server, store, monkeypatch, open_page, editor):
    with_workshop(server, store, monkeypatch)
    monkeypatch.setattr(fake_engine, "leaning", lambda asked: ["harbour tide", "sail", "anchor"])
    page = open_page(server)
    form = start(page, "New from examples", "Place", f"{PASTED}\nI forgot this one.")
    click(form, "Create")
    expect(form.get_by_role("alert")).to_contain_text("line 91: the label is missing")
    page.keyboard.press("Delete")  # the line is selected
    click(form, "Create")
    expect(page.get_by_role("heading", level=1)).to_have_text("place")
    expect(page.get_by_role("region", name="Most telling words")).to_contain_text("harbour")
    expect(page.get_by_role("region", name="Confusion matrix").get_by_role("row")).to_have_count(4)
    page.get_by_label("Try a sentence").fill("The barn, the hay and the plough.")
    page.keyboard.press("Enter")
    expect(page.locator("#reading").get_by_role("rowheader").first).to_have_text("farm")

    refocus(editor.page)
    editor.page.get_by_label("Attribute", exact=True).select_option("place:sea")
    editor.fill(f"{MARKUP} lay by the ___.")
    editor.accept("Steered")
    editor.stored_edits(store)

    refocus(page)
    lesson = page.get_by_role("listitem").filter(has_text=f"{MARKUP} lay by the harbour tide.")
    expect(lesson).to_contain_text("Asked for sea. The writer took the steered fill.")
    click(page, "Retrain")
    expect(page.locator("#outcome")).to_contain_text("refused, and version 1 stays live. There are too few")
    lesson.get_by_role("combobox").select_option("farm")
    expect(lesson).to_contain_text("Labelled by the owner.")
    click(lesson, "Undo")
    click(lesson, "Exclude")
    expect(page.locator("#counting")).to_have_text("Counting 0 of 1 sentence")

    accept_edits(store, "place")
    click(page, "Retrain")
    expect(page.locator("#outcome")).to_contain_text("Version 2 is live.")
    expect(page.locator("#outcome").get_by_role("rowheader")).to_have_text(["Original examples", "New examples"])
    expect(page.locator("#origin")).to_contain_text("18 sentences learnt")
    click(page, "Roll back to 1")
    expect(page.locator("#origin")).to_have_text("Version 1 · Made from labelled examples")
    assert server.site.backend.library.info("place").version == 1


def test_discover_rename_export_delete_and_import(server, store, monkeypatch, open_page):
    page = open_page(with_workshop(server, store, monkeypatch))
    form = start(page, "Discover topics", "subject", TEXTS)
    click(form, "Find topics")
    form.get_by_text("See why").click()
    other = form.get_by_role("button", name=re.compile(r"^Use \d$"))
    count = int(other.inner_text().split()[1])
    other.click()
    expect(form.get_by_role("heading", level=2)).to_have_text(f"{count} topics in 90 texts")
    for number, name in enumerate(["Big one", "small", ""][:count], 1):
        form.get_by_label(f"Name of topic {number}").fill(name)
    click(form, "Make them an attribute")
    expect(page.get_by_role("term")).to_have_text(["Big one", "small"])

    with page.expect_download() as download:
        click(page, "Export")
    click(page, "Delete")
    click(page, "Delete for good")
    expect(page.get_by_role("link", name="subject")).to_have_count(0)
    click(page, "Import a file", "link")
    page.get_by_label("The .safetensors file").set_input_files(download.value.path())
    click(page, "Import")
    expect(page.get_by_role("heading", level=1)).to_have_text("subject")


def test_topics_names_outlast_a_change_of_their_number(server, store, monkeypatch, open_page):
    page = open_page(with_workshop(server, store, monkeypatch))
    form = start(page, "Discover topics", "subject", TEXTS)
    click(form, "Find topics")
    form.get_by_label("Name of topic 1").fill("My own name")
    heading = form.get_by_role("heading", level=2)
    first = heading.inner_text()
    for changed in (True, False):
        form.get_by_text("See why").click()
        form.get_by_role("button", name=re.compile(r"^Use \d$")).click()
        (expect(heading).not_to_have_text if changed else expect(heading).to_have_text)(first)
        typed = [field.input_value() for field in form.get_by_label("Name of topic").all()]
        assert "My own name" in typed or "“My own name”" in form.inner_text()
    expect(form.get_by_label("Name of topic 1")).to_have_value("My own name")


def test_labels_are_shown_as_typed_and_long_names_fit_a_phone(server, store, monkeypatch, open_page):
    page = open_page(with_workshop(server, store, monkeypatch))
    page.set_viewport_size({"width": 375, "height": 700})
    labels = {"sea": "-1", "farm": "1", "city": "W" * 40}
    pasted = "\n".join(f"{labels[label]}: {text}" for text, label in EXAMPLES)
    form = start(page, "New from examples", "w" * 30, pasted)
    form.get_by_role("button", name="Create", exact=True).dblclick(delay=50)
    expect(page.get_by_role("heading", level=1)).to_have_text("w" * 30)
    assert set(page.get_by_role("term").all_inner_texts()) == set(labels.values())
    expect(page.locator(".fault p")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_visitor_can_only_look(public_server, store, monkeypatch, open_page):
    page = open_page(with_workshop(public_server, store, monkeypatch))
    click(page, "sentiment 5 labels", "link")
    expect(page.get_by_role("term")).to_have_text(["very negative", "negative", "positive", "very positive"])
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.get_by_role("link", name="New from")).to_have_count(0)


def test_a_click_that_brings_the_window_back_is_not_lost(public_server, store, monkeypatch, open_page):
    page = open_page(with_workshop(public_server, store, monkeypatch))
    page.get_by_role("link", name="sentiment 5 labels").hover()
    page.mouse.down()
    with page.expect_response("**/attributes/describe"):
        refocus(page)
    page.mouse.up()
    expect(page.get_by_role("heading", level=1)).to_have_text("sentiment")


@pytest.fixture
def library(server, editor, monkeypatch):
    """The server's attributes, by name, for a test to change."""
    labels = {"sentiment": fake_engine.LABELS, "tone": ["dry", "very-warm"]}
    listed = lambda: [SimpleNamespace(name=name, labels=each, version=1) for name, each in labels.items()]  # noqa: E731
    monkeypatch.setattr(server.site.backend.library, "list", listed)
    monkeypatch.setattr(fake_engine, "leaning", lambda asked: fake_engine.BAD if asked else fake_engine.PLAIN)
    refocus(editor.page)
    expect(editor.page.locator("#attribute optgroup[label=tone]")).to_be_attached()
    return labels


def field(place, label):
    return place.get_by_label(label, exact=True)


def weigh(place, number, weight):
    field(place, f"Weight {number}").fill(weight)
    field(place, f"Weight {number}").press("Enter")


def test_a_blend_steers_is_saved_and_folds_away(server, library, new_editor):
    editor = new_editor
    side, requests = editor.page.locator(".steering"), server.engine.requests
    expect(side.get_by_role("spinbutton")).to_have_count(0)
    editor.fill(ROOM)
    editor.click("Blend…", side)
    expect(field(side, "Attribute 2")).to_be_focused()
    field(side, "Attribute 2").select_option(label="tone: very-warm")
    weigh(side, 2, "-9")
    editor.until(lambda: requests[-1].attributes == ["sentiment:positive", "tone:very-warm=-5"])
    expect(side.get_by_text("Away from")).to_be_visible()
    assert requests[-1].seed == requests[0].seed

    editor.box.press("x")
    editor.page.get_by_role("link", name="Attributes").click()
    editor.page.wait_for_url("**/attributes")
    editor.page.goto(server.url)
    editor.has(ROOM + "x")
    expect(field(side, "Weight 2")).to_have_value("-5")

    editor.click("Remove attribute 1")
    editor.fill()
    assert requests[-1].attributes == ["tone:very-warm=-5"]
    weigh(side, 1, "1")
    editor.click("Add another")
    editor.click("Remove attribute 2")
    expect(side.get_by_role("spinbutton")).to_have_count(0)
    expect(field(side, "Attribute")).to_have_value("tone:very-warm")


def test_a_blanks_own_blend_reaches_the_request_and_the_edit(editor, server, store, library, monkeypatch):
    def with_all_settings(request, *rest, result=server.engine._result):
        return result(request, *rest).model_copy(update={"settings": request.model_dump(exclude={"draft", "seed"})})

    monkeypatch.setattr(server.engine, "_result", with_all_settings)
    editor.fill(ROOM)
    editor.fills("Steered").nth(1).click()
    editor.click("Blend…", editor.panel)
    field(editor.panel, "Attribute 2").select_option("tone:dry")
    blend = ["sentiment:positive", "tone:dry"]
    editor.until(lambda: server.engine.requests[-1].options[1].attributes == blend)
    assert server.engine.requests[-1].options[0].attributes is None
    editor.finished()
    editor.alternatives("Steered").first.click()
    [edit] = editor.stored_edits(store)
    assert edit.attributes == edit.settings["options"]["0"]["attributes"] == blend


def test_a_released_draft_opens_whole_though_its_attribute_is_gone(editor, server, library):
    settings = {"attribute": "voice:mine", "relevance": "0.8", "fluency": "0.3", "note": "Mina"}
    state = {"settings": settings, "blanks": [{"start": 13, "end": 16, "options": {"attributes": ["old:one"]}}]}
    editor.page.evaluate(
        "async (draft) => (await import('./inkfill/web/autosave.js')).switchTo(() => draft)",
        {"text": ROOM, "state": state},
    )
    note = editor.page.locator("#missing")
    expect(note).to_contain_text("“voice: mine” and “old: one” are no longer among the attributes")
    editor.fill()
    sent = server.engine.requests[-1]
    assert (sent.attributes, sent.options[0].attributes, sent.relevance, sent.note) == ([], [], 0.8, "Mina")

    library.update(voice=["mine", "other"], old=["one", "two"])
    refocus(editor.page)
    expect(note).to_be_hidden()
    editor.click("Fill blanks")
    editor.until(lambda: server.engine.requests[-1].attributes == ["voice:mine"])
    del library["voice"]
    refocus(editor.page)
    expect(note).to_contain_text("“voice: mine” is no longer")
