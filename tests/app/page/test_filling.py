"""The main job in Chromium: type, fill, compare, accept."""

import re
import sqlite3

from playwright.sync_api import expect

from core.attributes.library import Library
from core.base.errors import InkfillError
from tests.app import fake_engine

ROOM = "The room was ___, and the staff were ___."
MARKUP = "<img src=x onerror=alert(1)> costs ${1+1} {{value}} and "


def test_type_fill_compare_and_accept(editor, server, store):
    expect(editor.page.get_by_text("Steering is for English")).to_be_visible()
    editor.type("The room was")
    editor.click("Insert blank")
    editor.type(", and the staff were ___.")
    editor.has(ROOM)
    editor.page.get_by_label("Attribute", exact=True).select_option("sentiment:negative")
    editor.page.get_by_label("Relevance").fill("0.8")
    editor.page.get_by_label("Fluency").fill("0.3")
    editor.fill()

    for column in ("Unmodified", "Steered"):
        expect(editor.cards(column)).to_have_count(3)
    expect(editor.fills("Unmodified")).to_have_text(["plain", "small"])
    expect(editor.fills("Steered", 1)).to_have_text(["damp", "cold"])
    expect(editor.cards("Steered").nth(1)).to_contain_text("relevance 90% fluency 70%")
    left, right = (editor.cards(column).first.bounding_box() for column in ("Unmodified", "Steered"))
    assert left["y"] == right["y"] and left["x"] < right["x"]

    editor.accept("Steered", 1)
    editor.has("The room was damp, and the staff were cold.")
    [edit] = editor.stored_edits(store)
    assert (edit.draft, edit.fills, edit.source) == (ROOM, ["damp", "cold"], "steered")
    assert edit.attributes == ["sentiment:negative"]
    assert (edit.settings["relevance"], edit.settings["fluency"]) == (0.8, 0.3)
    assert edit.settings["seed"] == server.engine.requests[-1].seed
    assert edit.versions == {"model": "fake"}
    assert [candidate["fills"][0] for candidate in edit.shown["unmodified"]] == ["plain", "small", "quiet"]


def test_accept_after_editing(editor, store):
    editor.fill(ROOM)
    editor.click("Edit", editor.cards("Unmodified").first)
    editor.type("tiny 🙂")
    editor.accept("Unmodified")
    editor.has("The room was tiny 🙂, and the staff were small.")
    [edit] = editor.stored_edits(store)
    assert (edit.fills, edit.source) == (["tiny 🙂", "small"], "edited")


def test_examples_fill_at_once_and_spare_the_writers_text(editor, server, store, monkeypatch):
    # The shipped attributes, so that an example which names any other steers nothing and fails here.
    monkeypatch.setattr(server.site.backend, "library", Library(store))
    monkeypatch.setattr(fake_engine, "leaning", lambda asked: fake_engine.GOOD)
    editor.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor.page.locator("#attribute optgroup[label=field]")).to_be_attached()
    editor.box.fill("My own words.")
    for button in editor.page.get_by_role("group", name="Examples").get_by_role("button").all():
        button.click()
        editor.has(button.get_attribute("title"))
        editor.finished()
        # The notebook's example has no attribute, and without Careful a tone in words steers nothing.
        expect(
            editor.cards("Unmodified" if button.inner_text() in ("Notebook", "Any tone") else "Steered")
        ).to_have_count(3)
        expect(editor.page.locator("#missing")).to_be_hidden()
    writer = store.local_writer
    assert "My own words." in [store.drafts.get(writer, info.id).text for info in store.drafts.list(writer)]


def test_a_slider_refills_with_the_same_seed_and_the_button_with_a_new_one(editor, server):
    requests = server.engine.requests
    editor.fill(ROOM)
    editor.page.get_by_label("Relevance").press("End")
    editor.until(lambda: len(requests) == 2)
    editor.fill()
    first, moved, again = requests
    assert (moved.seed, moved.relevance) == (first.seed, 1)
    assert again.seed != first.seed


def test_voice_and_advanced_fields_reach_the_engine(editor, server):
    for section in ("Voice", "Advanced", "Notebook"):
        editor.page.locator("summary", has_text=section).first.click()
    editor.page.get_by_label("Spelling").select_option("UK")
    editor.page.get_by_label("Who, where, facts and style").fill("Mina, at the harbour")
    editor.page.get_by_label("Words never to suggest").fill("lovely, a bit")
    field = editor.page.get_by_label("Model")
    expect(field).to_have_accessible_description(re.compile("Research baselines, here for comparison: .*bert, roberta"))
    expect(editor.page.locator("#models [value=bert]")).to_have_attribute("label", "Research baseline")
    field.fill("tcvae")
    expect(field).to_have_accessible_description(re.compile("^tcvae is a research baseline"))
    field.fill("other")
    editor.page.get_by_label("Seed").fill("7")
    editor.fill(ROOM)
    [request] = server.engine.requests
    assert (request.note, request.avoid) == ("Mina, at the harbour", ["lovely", "a bit"])
    assert (request.model, request.seed, request.spelling) == ("other", 7, "uk")

    editor.page.get_by_label("Seed").fill("seven")
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("The seed must be a whole number")


def test_without_an_attribute_only_one_column_fills(editor):
    editor.page.get_by_label("Attribute", exact=True).select_option(label="No steering")
    editor.fill(ROOM)
    expect(editor.cards("Unmodified")).to_have_count(3)
    expect(editor.page.locator("#steered")).to_contain_text("Choose an attribute")
    expect(editor.cards("Unmodified").first).not_to_contain_text("relevance")


def test_highlights_do_not_shift_after_emoji(editor, store):
    editor.paste("Zoë told Muñoz “it’s ___” — 東京 🙂 ___ 👩‍👩‍👧 and\t___ .")
    expect(editor.page.locator("#mirror .blank")).to_have_text(["___"] * 3)
    editor.fill()
    expect(editor.fills("Steered")).to_have_text(["lovely", "bright", "warm"])
    editor.accept("Steered")
    filled = "Zoë told Muñoz “it’s lovely” — 東京 🙂 bright 👩‍👩‍👧 and\twarm ."
    editor.has(filled)
    assert editor.stored_edits(store)[0].text == filled


def test_markup_is_shown_literally_everywhere(editor, server):
    server.engine.notes = {f"A note: {MARKUP}": []}
    editor.fill(f"{MARKUP}___")
    expect(editor.cards("Steered").first).to_contain_text(f"{MARKUP}lovely")
    expect(editor.page.locator("#notes")).to_have_text(f"A note: {MARKUP}")

    server.engine.failure = InkfillError(f"<mask> and {MARKUP}")
    editor.click("Fill blanks")
    expect(editor.alert).to_have_text(f"<mask> and {MARKUP}")

    editor.accept("Steered")
    editor.until(lambda: server.post("edits/list").json()["edits"])
    editor.click("History")
    expect(editor.page.locator("#edit-list")).to_contain_text(f"{MARKUP}lovely")
    editor.press("Escape")
    editor.click("Drafts")
    expect(editor.page.locator("#draft-list")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(editor.page.locator("#inkfill img")).to_have_count(0)


def test_bad_drafts_get_a_message_and_stay(editor, server):
    for text, message in [
        ("", "The draft is empty"),
        ("No gap here.", "has no blank"),
        ("___", "nothing but blanks"),
        ("It was ___. " * 251, "251 blanks, and the limit is 250"),
        ("word " * 150_000 + "___", "the limit is 750,000"),
    ]:
        editor.box.evaluate("(box, text) => (box.value = text, box.dispatchEvent(new InputEvent('input')))", text)
        editor.click("Fill blanks")
        expect(editor.alert).to_contain_text(message)
        assert editor.box.input_value() == text

    editor.box.evaluate("box => (box.value = 'Half \\ud83d of ___.', box.dispatchEvent(new InputEvent('input')))")
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("broken character")

    server.engine.failure = ZeroDivisionError("a bug")
    editor.box.fill(ROOM)
    editor.saved()
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("Your text is unchanged")


def test_eight_paragraphs_give_progress_early_results_and_a_working_stop(editor, server):
    server.engine.allowed = 2
    editor.box.fill("".join(f"Part {n}. {'The tide went out again. ' * 9}\n\n[paragraph]\n\n" for n in range(8)))
    editor.click("Fill blanks")
    expect(editor.activity).to_contain_text("2 of 8 done")
    expect(editor.page.get_by_role("progressbar")).to_have_attribute("value", "2")
    expect(editor.fills("Steered")).to_have_text(["lovely"])

    editor.click("Stop")
    editor.until(server.engine.stopped.is_set)
    expect(editor.activity).to_have_text("Stopped.")
    editor.accept("Steered")
    expect(editor.cards("Steered").first).to_contain_text("Part 2")
    assert editor.box.input_value().count("[paragraph]") == 7


def test_closing_the_tab_stops_its_request(new_editor, server):
    editor = new_editor
    server.engine.allowed = 1
    editor.box.fill(ROOM)
    editor.click("Fill blanks")
    expect(editor.activity).to_contain_text("1 of 2 done")
    editor.page.goto("about:blank")
    editor.until(server.engine.stopped.is_set)


def test_a_failed_write_says_so_and_leaves_the_text(editor, store, home):
    editor.fill(ROOM)
    with sqlite3.connect(home / "inkfill.db") as database:
        database.execute("CREATE TRIGGER no_room BEFORE INSERT ON edits BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
    editor.accept("Steered")
    outage = editor.page.locator("#outage")
    expect(outage).to_contain_text("not yet in the history. Could not save the edit: disk is full")
    editor.has("The room was lovely, and the staff were bright.")

    with database:
        database.execute("DROP TRIGGER no_room")
    database.close()
    assert editor.stored_edits(store)[0].fills == ["lovely", "bright"]
    expect(outage).to_have_count(0)


def test_the_page_is_up_and_says_what_it_waits_for_while_the_model_loads(own_server, open_editor):
    own_server.engine.loaded.clear()
    editor = open_editor(own_server.start().url)
    expect(editor.activity).to_contain_text("Downloading the model")
    editor.box.fill(ROOM)
    editor.click("Fill blanks")
    expect(editor.button("Stop")).to_be_visible()
    expect(editor.activity).to_contain_text("Downloading the model")
    own_server.engine.loaded.set()
    expect(editor.cards("Steered")).to_have_count(3)
