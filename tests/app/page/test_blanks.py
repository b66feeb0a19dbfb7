"""Working blank by blank in Chromium, with the mouse and with the keyboard alone."""

from playwright.sync_api import expect

ROOM = "🙂 The room was ___, and the staff were ___."


def test_take_one_alternative_and_the_rest_refill(editor, server, store):
    editor.fill(ROOM)
    editor.fills("Unmodified").first.click()
    expect(editor.alternatives("Unmodified")).to_have_text(["plain", "small", "quiet", "wide"])
    expect(editor.alternatives("Steered")).to_have_text(["lovely", "bright", "warm", "kind"])
    editor.click("kind", editor.panel)
    editor.has("🙂 The room was kind, and the staff were ___.")
    editor.finished()
    first, second = server.engine.requests
    assert (second.draft, second.seed) == (editor.box.input_value(), first.seed)
    [edit] = editor.stored_edits(store)
    assert (edit.spans, edit.fills, edit.source) == ([(15, 18)], ["kind"], "steered")
    assert edit.text == editor.box.input_value()

    editor.panel.get_by_label("Your own words").fill("asleep 😴")
    editor.click("Take")
    editor.has("🙂 The room was kind, and the staff were asleep 😴.")
    assert editor.stored_edits(store, 2)[0].source == "edited"
    expect(editor.panel).to_be_hidden()


def test_a_lock_holds_in_every_candidate_and_follows_its_blank(editor, server):
    editor.fill(ROOM)
    editor.fills("Steered").last.click()
    editor.click("Lock warm")
    editor.finished()
    for column in ("Unmodified", "Steered"):
        expect(editor.cards(column).locator("mark.locked")).to_have_text(["warm"] * 3)
    assert server.engine.requests[-1].locked == {1: "warm"}

    editor.caret_after("🙂 The")
    editor.type(" ___")
    editor.fill()
    assert server.engine.requests[-1].locked == {2: "warm"}

    editor.fills("Steered").last.click()
    editor.click("Unlock")
    editor.finished()
    assert server.engine.requests[-1].locked == {}


def test_a_dismissed_fill_stays_away_even_after_a_reload(new_editor):
    editor = new_editor
    editor.fill(ROOM)
    editor.fills("Steered").first.click()
    editor.click("Dismiss lovely")
    expect(editor.alternatives("Steered")).to_have_text(["bright", "warm", "kind", "fine"])
    editor.reload()
    editor.fill()
    expect(editor.fills("Steered").first).to_have_text("bright")

    editor.fills("Steered").first.click()
    editor.click("Bring back 1 dismissed")
    expect(editor.fills("Steered").first).to_have_text("lovely")


def test_more_longer_and_shorter_concern_one_blank(editor, server):
    editor.fill(ROOM)
    editor.fills("Steered").first.click()
    editor.click("More")
    expect(editor.alternatives("Steered")).to_have_count(8)
    expect(editor.alternatives("Steered").first).to_have_text("fine")
    first, more = server.engine.requests
    assert more.draft == "🙂 The room was ___, and the staff were bright."
    assert more.seed != first.seed
    expect(editor.fills("Steered")).to_have_text(["lovely", "bright"])

    editor.click("Longer")
    expect(editor.alternatives("Steered").first).to_have_text("very lovely")
    editor.panel.get_by_label("Your own words").fill("one two three four five six")
    editor.click("Shorter")
    editor.finished()
    assert 1 < server.engine.requests[-1].options[0].max_words < 6


def test_kind_keywords_and_attribute_without_syntax(editor, server):
    editor.box.fill(ROOM)
    editor.caret_after("were ___")
    expect(editor.page.locator("#mirror > div > span").last).to_contain_class("hand")
    editor.click("Blank options")
    editor.panel.get_by_label("Kind").select_option("sentence")
    editor.panel.get_by_label("Keywords").fill("tide pool, Anemone")
    editor.panel.get_by_label("Steer this blank").select_option("sentiment:negative")
    editor.fill()
    expect(editor.fills("Steered")).to_have_text(["lovely", "tide pool Anemone damp"])
    options = server.engine.requests[-1].options[1]
    assert (options.kind, options.keywords) == ("sentence", ["tide pool", "Anemone"])
    editor.has(ROOM)


def test_typed_keywords_of_several_words_come_through_whole(editor):
    editor.fill("We walked. [sentence: tide pool, Anemone] Then we left.")
    editor.accept("Steered")
    editor.has("We walked. tide pool Anemone lovely Then we left.")


def test_everything_by_keyboard(editor, server):
    editor.type("The room was")
    editor.press("ControlOrMeta+b")
    editor.type(", the bed ___, and the staff were ___.")
    editor.press("ControlOrMeta+Enter")
    editor.finished()
    editor.press("Alt+ArrowDown", "ControlOrMeta+.")
    expect(editor.panel).to_contain_text("Blank 1 of 3")

    editor.press("d")
    expect(editor.alternatives("Steered")).to_have_text(["bright", "warm", "kind", "fine"])
    editor.press("m")
    expect(editor.alternatives("Steered")).to_have_count(8)
    editor.press("+")
    expect(editor.alternatives("Steered").first).to_have_text("very lovely")
    expect(editor.button("bright", editor.panel)).to_be_focused()
    editor.button("very lovely", editor.panel).press("-")
    editor.until(lambda: server.engine.requests[-1].options[0].max_words == 1)
    editor.finished()
    editor.press("e")
    editor.type("mine")
    editor.press("Enter")
    editor.has("The room was mine, the bed ___, and the staff were ___.")
    editor.finished()

    editor.press("ArrowLeft", "ArrowDown", "l")
    expect(editor.fills("Steered").first).to_have_text("small")
    editor.finished()
    editor.press("Escape", "ControlOrMeta+g", "ArrowDown", "Enter")
    editor.has("The room was mine, the bed small, and the staff were warm.")
    expect(editor.box).to_be_focused()


def test_selected_words_after_an_emoji_become_the_blank(editor, server):
    editor.paste("👩‍👩‍👧 🙂 We had a quiet evening at home.")
    editor.select(" quiet evening ")
    editor.press("ControlOrMeta+b")
    editor.has("👩‍👩‍👧 🙂 We had a ___ at home.")
    editor.fill()
    assert server.engine.requests[-1].options[0].like is None

    editor.press("ControlOrMeta+.")
    editor.panel.get_by_label("Stay close to “quiet evening”").check()
    editor.finished()
    assert server.engine.requests[-1].options[0].like == "quiet evening"
    editor.click("Keep my words")
    editor.has("👩‍👩‍👧 🙂 We had a quiet evening at home.")


def test_keep_my_meaning_blanks_and_fills_in_one_key(editor, server):
    editor.paste("🙂 We had a quiet evening at home.")
    editor.select("quiet")
    expect(editor.button("Keep my meaning")).to_be_enabled()
    editor.press("ControlOrMeta+k")
    editor.finished()
    [request] = server.engine.requests
    assert (request.draft, request.options[0].like) == ("🙂 We had a ___ evening at home.", "quiet")


def test_rewrite_shows_the_difference(editor, store):
    text = "🙂 Mina paid 40 for a damp room and a cold meal."
    editor.paste(text)
    editor.click("Rewrite")
    editor.finished()
    expect(editor.cards("Steered").first.locator("del")).to_have_text(["damp", "cold"])
    expect(editor.fills("Steered")).to_have_text(["lovely", "bright"])
    editor.has(text)

    editor.fills("Steered").first.click()
    editor.click("More")
    expect(editor.alternatives("Steered")).to_have_count(8)
    editor.click("Keep my words")
    editor.accept("Steered")
    editor.has("🙂 Mina paid 40 for a damp room and a bright meal.")
    [edit] = editor.stored_edits(store)
    assert (edit.draft, edit.text) == (text, editor.box.input_value())


def test_rewrite_a_selection_discard_it_or_find_nothing(editor, server):
    text = "The 🙂 room was damp. The 🙂 meal was cold. All is well."
    editor.box.fill(text)
    editor.select("The 🙂 meal was cold.")
    editor.press("ControlOrMeta+Shift+Enter")
    expect(editor.cards("Steered").first.locator("del")).to_have_text(["cold"])
    editor.page.get_by_label("Relevance").press("End")
    editor.until(lambda: len(server.engine.requests) == 2)
    first, again = server.engine.requests
    assert (again.draft, again.seed, again.relevance) == ("The 🙂 meal was cold.", first.seed, 1)
    editor.click("Discard rewrite")
    expect(editor.cards("Steered")).to_have_count(0)

    editor.select("All is well.")
    editor.click("Rewrite")
    expect(editor.activity).to_have_text("Nothing pulls against the attribute.")
    editor.has(text)


def test_shading_shows_where_the_tone_drifts_and_follows_typing(editor):
    shaded, drift = (editor.page.locator(f"#mirror .{name}") for name in ("shaded", "drift"))
    summary = editor.page.locator("#tone-here")
    editor.paste("🙂 The day was lovely. The inn was damp.\nThe fire was warm.")
    editor.page.get_by_label("Shade sentences").check()
    expect(shaded).to_have_text(["🙂 The day was lovely.", "The inn was damp.", "The fire was warm."])
    expect(drift).to_have_text(["The inn was damp."])

    editor.click("Next drift")
    expect(summary).to_have_text("Dotted: 1 of 3 sentences not positive · this one is 10% positive")
    editor.type("The inn was sweet.")
    expect(summary).to_contain_text("0 of 3")

    editor.page.get_by_label("Attribute", exact=True).select_option("sentiment:negative")
    expect(summary).to_contain_text("this one is 10% negative")
    editor.page.get_by_label("Shade sentences").uncheck()
    expect(shaded).to_have_count(0)
