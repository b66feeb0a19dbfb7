"""Undo, the caret and the focus in Chromium, with slow and reordered answers and with an input method."""

from playwright.sync_api import expect

ROOM = "The room was ___, and the staff were ___."
TIDE = "The tide went out again. " * 20
FAR = "".join(f"Part {number} was ___. {TIDE}\n\n" for number in range(4))
DAMP = "The room was damp, the meal was cold, and the host was rude."


def test_undo_takes_back_one_thing_at_a_time_even_after_a_reload(new_editor):
    editor = new_editor
    editor.type(ROOM)
    editor.fill()
    editor.fills("Steered").first.click()
    editor.click("Dismiss lovely")
    editor.click("Lock warm")
    editor.choose("sentiment:negative")
    expect(editor.fills("Steered")).to_have_text(["warm", "damp"])
    editor.saved()
    editor.reload()
    for fills in (["warm", "bright"], ["bright", "bright"], ["lovely", "bright"]):
        editor.press("ControlOrMeta+z")
        expect(editor.fills("Steered")).to_have_text(fills)
        editor.has(ROOM)
    editor.press(*["ControlOrMeta+Shift+z"] * 3)
    expect(editor.fills("Steered")).to_have_text(["warm", "damp"])


def test_undo_in_a_field_changes_only_that_field(editor):
    editor.type(ROOM)
    editor.fill()
    editor.click("Blank options")
    keywords = editor.panel.get_by_label("Keywords")
    keywords.press_sequentially("oak")
    editor.press(*["ControlOrMeta+z"] * 5)
    expect(keywords).to_have_value("")
    expect(keywords).to_be_focused()
    editor.has(ROOM)


def test_a_look_at_the_candidates_neither_stops_the_fills_nor_moves_the_caret(editor, server):
    server.engine.allowed = 1
    editor.box.fill(FAR)
    editor.caret_after("Part 0")
    editor.press("ControlOrMeta+Enter")
    expect(editor.activity).to_contain_text("1 of 4")
    editor.press("ControlOrMeta+g", "Escape")
    editor.type(" of")
    server.engine.allowed = None
    editor.type(" it")
    editor.finished()
    editor.type(" all")
    editor.has(FAR.replace("Part 0", "Part 0 of it all"))
    assert server.engine.finished == 4


def test_the_focus_waits_on_accept_for_the_next_blank(editor, server):
    server.engine.allowed = 1
    editor.box.fill(FAR)
    editor.caret_after("Part 0 was ___")
    editor.press("ControlOrMeta+Enter")
    expect(editor.cards("Steered")).to_have_count(3)
    editor.press("ControlOrMeta+g", "ArrowDown", "Enter", "Enter")
    expect(editor.page.locator("#steered")).to_contain_text("On its way")
    server.engine.allowed = None
    expect(editor.cards("Steered").first).to_contain_text("Part 1")
    editor.press("Enter")
    editor.has(FAR.replace("___", "bright", 1).replace("___", "lovely", 1))


def test_answers_about_blanks_may_come_in_any_order(editor):
    held = []
    editor.page.route("**/inkfill/blanks", lambda route: held.append(route))
    for count, words in enumerate(["It was ___", " and ___", " or ___."], 1):
        editor.type(words)
        editor.until(lambda count=count: held and held[-1].request.post_data.count("___") == count)
    for route in reversed(held):
        with editor.page.expect_response(lambda response, route=route: response.request == route.request):
            route.continue_()
    editor.page.unroute("**/inkfill/blanks")
    editor.type(" So.")
    editor.has("It was ___ and ___ or ___. So.")
    expect(editor.page.locator("#mirror .blank")).to_have_text(["___"] * 3)


def test_a_composition_goes_on_while_a_rewrite_arrives_and_is_undone_whole(editor, server):
    server.engine.allowed = 0
    editor.paste(DAMP)
    editor.press("ControlOrMeta+Shift+Enter")
    method = editor.page.context.new_cdp_session(editor.page)
    for count, text in enumerate(["と", "とう", "とうきょう"], 1):
        method.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
        server.engine.allowed = count
        expect(editor.cards("Steered").first.locator("del")).to_have_count(count)
    method.send("Input.insertText", {"text": "東京"})
    editor.has(f"{DAMP}東京")
    assert editor.selection() == [len(DAMP) + 2] * 2
    editor.press("ControlOrMeta+z")
    editor.has(DAMP)
    expect(editor.cards("Steered").first.locator("del")).to_have_count(3)


def test_fills_for_the_attribute_before_are_marked_and_left_out_of_the_best(editor, server, store):
    editor.box.fill(FAR)
    editor.caret_after("Part 0 was ___")
    editor.fill()
    server.engine.allowed = server.engine.finished + 1
    editor.choose("sentiment:negative")
    expect(editor.fills("Steered")).to_have_text(["dreadful"])
    editor.click("Stop")
    editor.click("Next blank")
    expect(editor.page.locator("#stale")).to_have_text("These were made earlier, for sentiment: positive.")
    expect(editor.cards("Steered").first).not_to_contain_text("relevance")
    editor.click("Take the best for 1 blank", editor.page.locator("#steered"))
    editor.accept("Steered")
    assert {(*edit.fills, *edit.attributes) for edit in editor.stored_edits(store, 2)} == {
        ("dreadful", "sentiment:negative"),
        ("lovely", "sentiment:positive"),
    }


def test_a_rewrite_keeps_its_part_its_declines_and_what_has_arrived(editor, server):
    editor.box.fill(f"It was grim and ___. {DAMP}")
    old = editor.cards("Steered").first.locator("del")
    server.engine.allowed = 2
    editor.select(DAMP)
    editor.click("Rewrite")
    expect(old).to_have_text(["damp", "cold"])
    editor.click("Stop")
    server.engine.allowed = None
    editor.fill()
    editor.click("Next blank")
    expect(old).to_have_text(["damp", "cold"])

    editor.click("Rewrite")
    expect(old).to_have_text(["damp", "cold", "rude"])
    editor.fills("Steered").first.click()
    editor.click("kind", editor.panel)
    editor.button("Keep my words").dblclick()
    expect(old).to_have_text(["rude"])
    count = len(server.engine.requests)
    editor.page.get_by_label("Relevance").press("End")
    editor.until(lambda: len(server.engine.requests) == count + 2)  # the blank and the rewrite
    editor.finished()
    expect(old).to_have_text(["rude"])
    editor.click("Undo")
    editor.click("Undo")
    expect(old).to_have_text(["cold", "rude"])
    editor.has(f"It was grim and ___. {DAMP.replace('damp', 'kind')}")


def test_a_candidate_is_previewed_in_place_by_pointer_or_focus(editor):
    editor.fill(ROOM)
    mirror = editor.page.locator("#mirror")
    editor.cards("Unmodified").nth(1).hover()
    expect(mirror).to_have_text("The room was small, and the staff were quiet.")
    editor.press("ControlOrMeta+g")
    expect(mirror.locator(".previewed")).to_have_text(["lovely", "bright"])
    editor.has(ROOM)
    editor.press("Escape")
    expect(mirror).to_have_text(ROOM)


def test_words_typed_under_edit_are_kept_and_take_drops_stray_spaces(editor):
    editor.fill(ROOM)
    for column in ("Unmodified", "Steered"):
        editor.click("Edit", editor.cards(column).first)
        editor.type(column)
    expect(editor.cards("Unmodified").get_by_label("Fill 1")).to_have_value("Unmodified")
    editor.fills("Steered", 1).first.click()
    editor.button("Dismiss lovely").dblclick()
    expect(editor.button("Bring back 1 dismissed")).to_be_visible()
    editor.panel.get_by_label("Your own words").fill("  tiny ")
    editor.click("Take")
    editor.has(ROOM.replace("___", "tiny", 1))


def test_a_fault_is_told_in_a_writers_words_beside_its_field_and_goes_with_its_cause(editor, server):
    editor.box.fill("No gap here.")
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("has no blank")
    editor.box.fill(ROOM)
    expect(editor.alert).to_have_count(0)

    editor.click("Blank options")
    expect(editor.button("More")).to_be_focused()
    keywords = editor.panel.get_by_label("Keywords")
    keywords.fill("a, b, c, d, e")
    expect(keywords).to_have_accessible_description("There are 5 keywords, and the limit is 4. Remove some.")
    editor.click("Fill blanks")
    expect(editor.alert).to_contain_text("There are 5 keywords")
    keywords.fill("a, b")
    expect(editor.alert).to_have_count(0)
    expect(keywords).to_have_accessible_description("")

    editor.page.get_by_text("Voice", exact=True).click()
    avoid = editor.page.get_by_label("Words never to suggest")
    avoid.fill("x" * 90)
    expect(avoid).to_have_accessible_description(
        f"“{'x' * 20}…” is too long. Separate words and short phrases with commas."
    )
    assert not server.engine.requests


def test_progress_stop_and_accept_are_in_sight_on_small_screens(new_editor, server):
    editor = new_editor
    for width, height in [(320, 640), (390, 844), (1366, 640)]:
        editor.page.set_viewport_size({"width": width, "height": height})
        for name in ("Help", "Undo"):
            editor.page.evaluate("scrollTo(0, 0)")
            expect(editor.button(name)).to_be_in_viewport(ratio=1)
        editor.fill(ROOM)
        expect(editor.button("Accept", editor.cards("Steered").first)).to_be_in_viewport(ratio=1)
        editor.fills("Steered", 2).first.click()
        server.engine.held = {"t5"}
        editor.click("More")
        for control in (editor.button("Stop"), editor.page.get_by_role("progressbar")):
            expect(control).to_be_in_viewport(ratio=1)
            assert control.evaluate("""node => {
                const {x, y, width, height} = node.getBoundingClientRect();
                return document.elementFromPoint(x + width / 2, y + height / 2) === node;
            }""")
        editor.click("Stop")
        server.engine.held = set()
        editor.press("Escape")
