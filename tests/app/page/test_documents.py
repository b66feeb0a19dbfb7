"""Files, the history, a long draft and a small screen, in Chromium."""

import csv
import io
import json

import docx
from playwright.sync_api import expect

from core.files.edits import AcceptRequest
from tests.core.files import word_files as f

FILLER = "The tide 🌊 went out over the flats, and the boats lay on their sides till evening. "
LONG = "\n\n".join(f"{FILLER * 4}Gate {n} was {'___' if n % 5 == 0 else 'shut'}." for n in range(1, 151))


def test_a_docx_keeps_its_formatting(new_editor):
    editor = new_editor
    document = docx.Document()
    paragraph = document.add_paragraph()
    paragraph.add_run("Bold 🙂").bold = True
    paragraph.add_run(" and _")
    paragraph.add_run("__ split.")
    document.add_paragraph("An item is ___.", style="List Bullet")
    document.add_table(1, 1).cell(0, 0).text = "A cell is ___."
    file = io.BytesIO()
    document.save(file)

    editor.open_file("Report.docx", file.getvalue())
    expect(editor.page.get_by_label("Title")).to_have_value("Report")
    editor.fill()
    editor.accept("Steered")
    editor.reload()
    editor.press("ControlOrMeta+s")
    download = editor.download("Word (.docx)")

    assert download.suggested_filename == "Report.docx"
    saved = docx.Document(str(download.path()))
    first, item = saved.paragraphs
    assert first.text == "Bold 🙂 and lovely split."
    assert [run.text for run in first.runs if run.bold] == ["Bold 🙂"]
    assert (item.text, item.style.name) == ("An item is bright.", "List Bullet")
    assert saved.tables[0].cell(0, 0).text == "A cell is warm."


def test_a_docx_is_saved_from_the_changes_that_were_made(new_editor):
    editor = new_editor
    original = f.document(
        f.p("Room ", f.bold("___"), " and ", f.italic("___"), " 🙂 ", f.EQUATION),
        f.p("See ", f.link("the map"), f.PAGE_BREAK),
    )
    editor.open_file("Paper.docx", original)
    editor.has("Room ___ and ___ 🙂 ⟦equation: n=3⟧\nSee the map⟦page break⟧")
    for before, words in [("and ___", "very quiet"), ("Room ___", "clean and tidy")]:
        editor.caret_after(before)
        editor.press("Backspace", "Backspace", "Backspace")
        editor.type(words)
    editor.caret_after("⟦equ")
    editor.type("!")
    editor.caret_after("break⟧")
    editor.press("Backspace")
    editor.type(" now")
    editor.saved()
    editor.reload()

    editor.click("Save as…")
    saved = editor.download("Word (.docx)").path().read_bytes()
    assert f.outline(saved) == ["Room <b:clean and tidy> and <i:very quiet> 🙂 =!", "See <hyperlink u:the map> now"]
    expect(editor.alert).to_contain_text("Deleted from the document: ⟦page break⟧")
    editor.click("Save as…")
    editor.page.get_by_label("as tracked changes").check()
    tracked = editor.download("Word (.docx)").path().read_bytes()
    assert f.text_of(tracked) == f.text_of(saved)
    assert f.flat(f.reject(f.body(tracked), "Writer")) == f.flat(f.body(original))


def test_markdown_keeps_its_rule_and_its_line_ends(editor):
    editor.open_file("notes.md", "# Zoë 🙂\r\n\r\n___\r\n\r\nIt was **___**.\r\n".encode())
    expect(editor.page.locator("#count")).to_contain_text("1 blank")
    editor.fill()
    editor.accept("Steered")
    editor.click("Save as…")
    saved = editor.download("Markdown (.md)").path().read_bytes()
    assert saved == "# Zoë 🙂\r\n\r\n___\r\n\r\nIt was **lovely**.\r\n".encode()


def test_a_bad_file_gets_a_message_and_the_draft_stays(editor):
    editor.box.fill("Mine.")
    for name, data, message in [
        ("<b>.docx", b"not a zip", "<b>.docx cannot be read as a Word document"),
        ("old.txt", "café".encode("latin-1"), "old.txt is not UTF-8"),
        ("scan.pdf", b"%PDF", "is not a .txt, .md or .docx file"),
    ]:
        editor.open_file(name, data)
        expect(editor.alert).to_contain_text(message)
    editor.has("Mine.")


def test_history_is_searched_restored_exported_and_deleted(editor, store):
    for number in range(35):
        request = AcceptRequest(draft=f"=Room {number} 🙂 was ___.", fills=[f"fill{number}"], source="edited")
        store.edits.add(store.local_writer, request)
    rows = editor.page.locator("#edit-list li")
    editor.box.fill("Work in hand.")
    editor.click("History")
    expect(rows).to_have_count(30)
    editor.click("Show older")
    expect(rows).to_have_count(35)

    lines = editor.download("Export JSONL").path().read_text("utf-8").splitlines()
    assert [json.loads(line)["fills"] for line in lines] == [[f"fill{number}"] for number in reversed(range(35))]
    table = editor.download("Export CSV").path().read_text("utf-8-sig")
    assert next(csv.DictReader(io.StringIO(table)))["text"] == "'=Room 34 🙂 was fill34."

    editor.page.get_by_label("Search the history").fill("ROOM 12")
    expect(rows.locator("mark")).to_have_text(["fill12"])
    editor.click("Restore")
    editor.has("=Room 12 🙂 was fill12.")
    editor.click("History")
    editor.click("Before it")
    editor.has("=Room 12 🙂 was ___.")

    editor.click("History")
    editor.click("Delete")
    editor.click("Delete for good")
    expect(rows).to_have_text(["No edit has those words."])
    assert store.edits.count(None) == 34
    assert "Work in hand" in [info.name for info in store.drafts.list(store.local_writer)]


def test_a_long_draft_is_worked_one_passage_at_a_time(editor, store):
    assert len(LONG.split()) > 10_000 and LONG.count("___") == 30
    hand = editor.page.locator("#mirror .hand")
    editor.paste(LONG)
    editor.fill()
    expect(editor.page.locator("#position")).to_have_text("Blank 1 of 30")
    expect(hand).to_be_in_viewport()
    assert len(editor.page.locator("#columns").inner_text()) < 2_000

    editor.click("Previous blank")
    expect(editor.cards("Steered").first).to_contain_text("Gate 150 was lovely.")
    expect(hand).to_be_in_viewport()
    editor.press("Alt+ArrowDown", "Alt+ArrowDown")
    editor.accept("Steered")
    editor.has(LONG.replace("Gate 10 was ___", "Gate 10 was lovely"))
    expect(editor.cards("Steered").first).to_contain_text("Gate 15 was lovely.")
    expect(editor.page.locator("#mirror .previewed")).to_be_in_viewport()  # The pointer rests on the next card.
    expect(editor.page.locator("#stale")).to_be_hidden()

    editor.click("Take the best for all 29 blanks", editor.page.locator("#unmodified"))
    assert "___" not in editor.box.input_value()
    assert editor.stored_edits(store, 2)[0].text == editor.box.input_value()


def test_the_blank_in_hand_is_filled_first_and_a_lock_leaves_far_blanks_alone(editor, server):
    requests = server.engine.requests
    server.engine.notes = {"Steering did little for blank 1.": [0]}
    editor.paste(LONG.replace("Gate 20 was ___", "Gate 20 was un___"))
    expect(editor.page.locator("#count")).to_contain_text("30 blanks")
    editor.click("Previous blank")
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("Blank 4 is inside a word")
    assert len(requests) == 29 and "Gate 150 was ___" in requests[0].draft
    expect(editor.page.locator("#notes")).to_have_text("Steering did little for blank 30.")

    editor.fills("Steered").click()
    editor.click("Lock warm")
    editor.finished()
    assert [request.locked for request in requests[29:]] == [{0: "warm"}]


def test_a_keystroke_in_a_long_draft_redraws_its_line_only_and_the_highlights_stay_aligned(editor):
    editor.paste(LONG)
    editor.fill()
    editor.page.get_by_label("Shade sentences").check()
    expect(editor.page.locator("#tone-here")).to_contain_text("Dotted")
    editor.caret_after("Gate 71 was")
    editor.page.evaluate("""() => {
        const mirror = document.getElementById("mirror");
        window.redrawn = new Set();
        const note = ({target}) => redrawn.add([...mirror.children].findIndex((line) => line.contains(target)));
        const changes = {childList: true, characterData: true, subtree: true};
        new MutationObserver((records) => records.forEach(note)).observe(mirror, changes);
    }""")
    editor.type(" not")
    editor.saved()
    assert editor.page.evaluate("[...redrawn]") == [LONG[: LONG.index("Gate 71 was")].count("\n")]
    wrapped = editor.box.evaluate("box => (box.style.height = 0, box.scrollHeight)")
    assert wrapped == editor.page.locator("#mirror").evaluate("mirror => mirror.offsetHeight")


def test_phone_width_in_the_dark(new_editor):
    editor = new_editor
    editor.fill(f"The room was ___ at https://example.org/{'x' * 80}.")
    editor.page.emulate_media(color_scheme="dark")
    editor.page.set_viewport_size({"width": 360, "height": 740})
    editor.fills("Steered").click()
    expect(editor.alternatives("Steered").first).to_be_in_viewport()
    assert editor.page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(editor.page.locator(".paper")).to_have_css("background-color", "rgb(32, 34, 38)")
