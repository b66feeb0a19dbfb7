"""Never losing text, in Chromium: undo, late results, autosave, several tabs, and a server that goes away."""

import json

from playwright.sync_api import expect

from core.files.edits import AcceptRequest
from tests.app.page.editor import Editor

ROOM = "🙂 The room was ___."


def texts(store):
    writer = store.local_writer
    return {info.name: store.drafts.get(writer, info.id).text for info in store.drafts.list(writer)}


def row(editor, name):
    return editor.page.get_by_role("listitem").filter(has_text=name)


def test_undo_and_redo_cross_typing_pasting_and_accepts(editor):
    editor.paste(ROOM)
    editor.fill()
    editor.accept("Steered")
    editor.page.keyboard.insert_text(" indeed")
    steps = ["", ROOM, "🙂 The room was lovely.", "🙂 The room was lovely. indeed"]
    editor.has(steps[3])
    for text in reversed(steps[:3]):
        editor.press("ControlOrMeta+z")
        editor.has(text)
    editor.press("ControlOrMeta+Shift+z")
    expect(editor.fills("Steered")).to_have_text(["lovely"])
    for text in steps[2:]:
        editor.click("Redo")
        editor.has(text)
    expect(editor.button("Redo")).to_be_disabled()


def test_random_edits_keep_the_blanks_the_highlights_and_undo_true(editor):
    """Seeded. After every edit each tracked blank still covers a blank, and undo walks back through every text."""
    editor.box.fill("🙂 One ___ two.\n\nThree ___ 東京 [word]\nfour ___.")
    expect(editor.page.locator("#mirror .blank")).to_have_count(4)
    faults = editor.box.evaluate("""async (box) => {
        const load = (name) => import(`./inkfill/web/${name}.js`);
        const [store, {undo}, {withBlanksFound}] = await Promise.all(["store", "state/undo", "work/blanks"].map(load));
        let seed = 7;
        const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
        const pieces = ["", "", "a", " ", "\\n", "\\n\\n", "🙂", " ___ ", " [word] "];
        const mirrored = () => [...document.getElementById("mirror").children].map((line) => line.textContent);
        const [texts, faults] = [[], []];
        const check = () => {
            const {text, blanks} = store.state.doc;
            if (mirrored().join("\\n") !== box.value || box.value !== text) faults.push(box.value);
            const covered = blanks.map(({start, end}) => text.slice(start, end));
            faults.push(...covered.filter((words) => !/^(_{3,}|\\[word\\])$/.test(words)));
        };
        for (let step = 0; step < 200; step++) {
            const letters = [...box.value];
            const place = below(letters.length + 1);
            const [start, end] = [place, place + below(3)].map((count) => letters.slice(0, count).join("").length);
            const [before, text] = [box.value, pieces[below(pieces.length)]];
            if (text === before.slice(start, end)) continue;
            texts.push(before);
            box.setRangeText(text, start, end, "end");
            box.dispatchEvent(new InputEvent("input", {inputType: "insertFromPaste"}));
            if (step % 10 === 0) await withBlanksFound();
            check();
        }
        for (const text of texts.reverse()) {
            store.act(undo);
            check();
            if (box.value !== text) faults.push(text);
        }
        return texts.length > 150 ? faults : ["too few edits"];
    }""")
    assert faults == []


def test_composed_text_is_not_disturbed(editor, context):
    editor.fill(ROOM)
    editor.caret_after("The ")
    keyboard = context.new_cdp_session(editor.page)
    for text in ("と", "とう", "とうきょう"):
        keyboard.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
        editor.saved()
    keyboard.send("Input.insertText", {"text": "東京"})
    editor.accept("Steered")
    editor.has("🙂 The 東京room was lovely.")


def test_typing_while_a_request_runs_wins(editor, server):
    server.engine.allowed = 0
    editor.box.fill("The room was ___, the bed ___, and the view ___.")
    editor.click("Fill blanks")
    editor.until(lambda: server.engine.requests)
    editor.caret_after("The ")
    editor.type("🙂 attic ")
    editor.select("bed ___")
    editor.type("bed hard")
    server.engine.allowed = None
    editor.finished()

    editor.has("The 🙂 attic room was ___, the bed hard, and the view ___.")
    expect(editor.page.get_by_text("You have changed the text since")).to_be_visible()
    editor.accept("Steered")
    editor.has("The 🙂 attic room was lovely, the bed hard, and the view warm.")


def test_typing_while_a_rewrite_runs_wins(editor, server):
    server.engine.allowed = 0
    editor.box.fill("A damp room and a cold meal.")
    editor.click("Rewrite")
    editor.until(lambda: server.engine.requests)
    editor.select("damp")
    editor.type("🙂 huge")
    server.engine.allowed = None
    editor.finished()
    editor.accept("Steered")
    editor.has("A 🙂 huge room and a bright meal.")


def test_a_reload_straight_after_typing_keeps_text_and_settings(new_editor, store):
    editor = new_editor
    editor.page.get_by_label("Relevance").fill("0.9")
    editor.box.fill(ROOM)
    editor.reload()
    editor.has(ROOM)
    expect(editor.page.get_by_label("Relevance")).to_have_value("0.9")
    editor.caret_after("___.")
    editor.type(" More.")
    editor.reload()
    editor.has(f"{ROOM} More.")
    assert list(texts(store).values()) == [f"{ROOM} More."]


def test_named_drafts(editor, store):
    editor.page.get_by_label("Title").fill("Harbour 🌊")
    editor.box.fill("First text.")
    editor.click("New")
    editor.has("")
    editor.box.fill("The second text has many words in it.")
    editor.click("Drafts")
    expect(editor.page.locator("#draft-list .title")).to_have_text(["The second text has many", "Harbour 🌊"])
    editor.click("Harbour 🌊")
    editor.has("First text.")

    editor.click("Drafts")
    editor.button("Delete", row(editor, "The second")).press("Enter")
    expect(editor.button("Harbour 🌊")).to_be_focused()
    assert texts(store) == {"Harbour 🌊": "First text."}
    editor.page.get_by_text("Bin (1)").click()
    expect(row(editor, "The second")).to_contain_text("30 days left")
    editor.click("Restore")
    editor.click("Delete", row(editor, "Harbour"))
    editor.has("")
    for name in ("Delete", "Delete for good"):
        editor.click(name, editor.page.locator("#bin"))
    expect(editor.page.locator("#bin")).to_be_hidden()
    assert [info.name for info in store.drafts.list(store.local_writer, with_bin=True)] == ["The second text has many"]


def test_text_that_was_cut_comes_back_from_a_version_and_a_backup_is_downloaded(editor, store):
    editor.box.fill(long := "The tide came in over the flats. " * 10)
    editor.saved()
    editor.box.fill("Oops.")
    editor.click("Drafts")
    editor.page.get_by_text("Backups", exact=True).click()
    editor.click("Back up now")
    assert editor.download("Download").path().read_bytes().startswith(b"SQLite format 3")
    editor.click("Versions")
    editor.page.get_by_text("70 words").click()
    expect(editor.page.locator(".versions .passage")).to_have_text(long)
    editor.click("Restore")
    editor.has(long)
    editor.saved()
    assert list(texts(store).values()) == [long]


def two_tabs_diverge(open_editor, url):
    one = open_editor(url)
    one.page.get_by_label("Title").fill("Tale")
    one.box.fill("Shared.")
    one.saved()
    two = open_editor(url)
    two.has("Shared.")
    two.page.evaluate("Object.defineProperty(document, 'hidden', {value: true}) && null")  # so it does not catch up
    one.box.fill("Shared. From one.")
    one.saved()
    two.box.fill("Shared. From two.")
    expect(two.alert).to_contain_text("also changed in another tab")
    two.saved()
    return one, two


def test_two_tabs_never_overwrite_each_other(server, open_editor, store):
    one, two = two_tabs_diverge(open_editor, server.url)
    assert texts(store) == {"Tale": "Shared. From one.", "Tale (copy)": "Shared. From two."}
    one.has("Shared. From one.")
    two.has("Shared. From two.")


def test_an_idle_tab_follows_another_s_settings_name_and_deletion_and_keeps_its_file(server, open_editor, store):
    one = open_editor(server.url)
    one.open_file("notes.txt", b"One\r\n")
    one.saved()
    two = open_editor(server.url)
    two.page.get_by_label("Relevance").fill("0.9")
    two.page.get_by_label("Title").fill("Renamed")
    expect(one.page.get_by_label("Title")).to_have_value("Renamed")
    expect(one.page.get_by_label("Relevance")).to_have_value("0.9")

    one.click("Drafts")
    one.click("Delete")
    expect(two.page.locator("#saved")).to_have_text("In the bin")
    expect(two.button("Restore it")).to_be_visible()
    two.box.fill("One\nTwo\n")
    two.saved()
    two.click("Save as…")
    assert two.download("Plain text (.txt)").path().read_bytes() == b"One\r\nTwo\r\n"
    assert texts(store) == {"Renamed": "One\nTwo\n"}


def test_the_server_goes_down_and_comes_back(own_server, open_editor, store):
    editor = open_editor(own_server.start().url)
    banner = editor.page.locator("#outage")
    editor.fill(ROOM)
    editor.saved()
    own_server.stop()
    editor.accept("Steered")
    expect(editor.page.locator("#saved")).to_have_text("Not saved")
    expect(banner).to_contain_text("server is not answering")
    editor.click("Save as…")
    for button in ("Plain text (.txt)", "Download the text"):
        assert editor.download(button).path().read_text("utf-8") == "🙂 The room was lovely."
    own_server.start()
    expect(banner).to_have_count(0)
    expect(editor.page.get_by_text("Saved in the history")).to_be_visible()
    assert store.edits.count(None) == 1

    own_server.stop()
    editor.click("New")
    editor.has("")
    editor.box.fill("🙂 The room was lovely.")
    expect(editor.page.locator("#saved")).to_have_text("Not saved")
    editor.box.fill("Typed, and then the tab was closed.")
    editor.page.goto("about:blank")
    editor = open_editor(own_server.start().url)
    editor.has("Typed, and then the tab was closed.")
    editor.saved()
    assert sorted(texts(store).values()) == ["Typed, and then the tab was closed.", "🙂 The room was lovely."]


def test_a_server_that_hangs_counts_as_down_and_the_browser_s_copy_keeps_up(server, context, store):
    with context.browser.new_page() as page:
        page.clock.install()
        editor, stalled = Editor(page, server.url), []
        page.route("**/drafts/save", lambda route: stalled.append(route))
        editor.box.fill("One.")
        editor.until(lambda: stalled)
        editor.box.fill("One. Two.")
        page.clock.run_for(1000)
        waiting = "import('./inkfill/web/autosave.js').then(({saver}) => saver.queue.safe)"
        editor.until(lambda: page.evaluate(waiting))
        page.clock.run_for(10_000)
        expect(page.locator("#outage")).to_contain_text("A full copy waits in this browser")
        page.unroute("**/drafts/save")
        editor.reload()
        editor.saved()
        assert list(texts(store).values()) == ["One. Two."]


def test_safari_is_sent_from_a_frame_to_the_direct_address(public_server, context):
    """Chromium stands in for Safari, so this shows the warning and not Safari's own behaviour."""
    with context.browser.new_page() as page:
        page.add_init_script("Object.defineProperty(navigator, 'vendor', {value: 'Apple Computer, Inc.'})")
        page.goto(f"http://localhost:{public_server.port}/health")
        page.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), {src}))", public_server.url
        )
        note = page.frame_locator("iframe").get_by_role("note")
        expect(note).to_contain_text("forgets your drafts")
        expect(note.get_by_role("link")).to_have_attribute("href", f"{public_server.url}/")


def test_a_visitor_keeps_drafts_in_their_browser_and_the_server_keeps_nothing(public_server, open_editor, store):
    one, two = two_tabs_diverge(open_editor, public_server.url)
    expect(one.page.get_by_label("Model")).to_be_disabled()
    one.fill(ROOM)
    one.accept("Steered")
    one.click("Store nothing")
    one.saved()
    one.reload()
    one.has("🙂 The room was lovely.")
    two.reload()
    two.has("Shared. From two.")

    one.open_file("notes.txt", b"One\r\nTwo\r\n")
    one.has("One\nTwo\n")
    one.click("Save as…")
    assert one.download("Plain text (.txt)").path().read_bytes() == b"One\r\nTwo\r\n"
    assert (texts(store), store.edits.count(None)) == ({}, 0)


def test_a_visitor_agrees_sees_their_history_and_deletes_everything(public_server, open_editor, store, monkeypatch):
    monkeypatch.setattr(public_server.site.backend, "models", ["t5", "atip"])
    public_server.with_owner(monkeypatch, "open sesame")
    store.edits.add("someone else", AcceptRequest(draft="Theirs was ___.", fills=["private"], source="edited"))
    editor = open_editor(public_server.url)
    page = editor.page
    page.evaluate("localStorage.removeItem('inkfill.consent')")
    page.get_by_text("Advanced").click()
    page.get_by_label("Model").fill("atip")
    for _ in range(2):
        editor.fill(ROOM)
        editor.accept("Steered")
    assert (public_server.engine.requests[-1].model, store.edits.count(None)) == ("atip", 1)
    editor.click("Keep my edits")
    editor.stored_edits(store, 3)
    editor.click("History")
    expect(page.locator("#edit-list .passage")).to_have_text(["🙂 The room was lovely."] * 2)
    editor.press("Escape")

    editor.click("Your data")
    expect(page.get_by_text("It holds 2 edits of yours.")).to_be_visible()
    for name, after in (("Edits on this server", "no edit of yours"), ("Drafts in this browser", "0 drafts")):
        group = page.get_by_role("group", name=name)
        editor.click("Delete", group)
        editor.click("Delete for good", group)
        expect(group).to_contain_text(after)
    expect(page.get_by_text("Saved in the history")).to_have_count(0)
    expect(page.get_by_label("Keep a history of the edits")).not_to_be_checked()
    assert [edit.writer for edit in store.edits.all(None)] == ["someone else"]
    editor.has("")

    monkeypatch.setenv("SPACE_ID", "someone/inkfill")
    page.get_by_text("For the owner").click()
    page.get_by_label("Owner's password").fill("open sesame")
    editor.click("Sign in")
    expect(page.locator("#warning")).to_contain_text("disk is temporary")
    expect(page.get_by_text("Signed in as the owner", exact=True)).to_be_visible()
    assert "Theirs was private." in editor.download("Export everyone's edits (JSONL)").path().read_text("utf-8")
    editor.click("Sign out")
    expect(page.get_by_text("For the owner")).to_be_visible()

    editor.press("Escape")
    page.route("**/inkfill/**", lambda route: route.abort())
    editor.click("Your data")
    expect(page.get_by_text("cannot be shown or deleted just now")).to_be_visible()
    expect(page.get_by_text("It holds 0 drafts")).to_be_visible()


def test_the_page_waits_out_a_busy_server_and_sends_the_space_s_quota_headers(editor, server, monkeypatch):
    editor.page.evaluate("""() => void Object.assign(window, {
        supports_zerogpu_headers: true,
        parent: {postMessage: (asked, origin, [port]) => port.postMessage({"x-ip-token": `${asked} ${origin}`})},
    })""")
    monkeypatch.setattr("app.admission.PLACES_OF_THE_OWNER", 0)
    monkeypatch.setattr("app.admission._SOON", 1)
    editor.box.fill(ROOM)
    with editor.page.expect_request("**/inkfill/fill") as sent:
        editor.click("Fill blanks")
    assert sent.value.headers["x-ip-token"] == "zerogpu-headers https://huggingface.co"
    expect(editor.activity).to_contain_text("busy")
    monkeypatch.setattr("app.admission.PLACES_OF_THE_OWNER", 1)
    editor.finished()
    editor.page.evaluate("Object.assign(window, {supports_zerogpu_headers: false, parent: window}) && null")


def test_keywords_are_saved_while_their_field_still_has_the_focus(editor, store):
    editor.box.fill("The room was ___.")
    editor.caret_after("was ___")
    editor.click("Blank options")
    editor.saved()
    editor.panel.get_by_label("Keywords").press_sequentially("anemone")
    editor.saved()
    [info] = store.drafts.list(store.local_writer)
    assert "anemone" in json.dumps(store.drafts.get(store.local_writer, info.id).state)
