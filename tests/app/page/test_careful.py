"""The careful model on the page: choosing and fetching it, instructions, the notebook, tones and rewrites."""

import pytest
from playwright.sync_api import expect

from tests.app.fake_careful import PARTS, FakeCareful
from tests.app.servers import FakeServer

ROOM = "The room was ___."
MEAL = "🙂 We paid 40 for a very damp room. All was well. The meal was cold."
careful = FakeCareful()


@pytest.fixture(scope="module")
def shared_server():
    server = FakeServer(careful.handlers).start()
    yield server
    server.stop()


def tell(editor, **status):
    """Has the page ask about Careful again, as it does whenever it regains the focus."""
    careful.reset(**status)
    editor.page.evaluate("async () => (await import('./inkfill/web/work/careful.js')).catchUp()")


def choose_careful(editor, **status):
    tell(editor, **status)
    editor.page.get_by_role("radio", name="Careful").check()


def test_quick_candidates_show_first_and_careful_ones_wait_for_the_pointer_to_leave(editor, server, store):
    choose_careful(editor)
    server.engine.held = {"careful"}
    editor.box.fill(ROOM)
    editor.click("Fill blanks")
    expect(editor.fills("Steered")).to_have_text(["lovely"])
    expect(editor.activity).to_contain_text("Careful ones are on their way")
    accept = editor.button("Accept", editor.cards("Steered").first)
    accept.hover()
    place = accept.bounding_box()

    server.engine.held = set()
    editor.finished()
    expect(editor.button("Show new suggestions")).to_be_visible()
    expect(editor.fills("Steered")).to_have_text(["lovely"])
    assert accept.bounding_box() == place
    editor.box.hover()
    expect(editor.fills("Steered")).to_have_text(["truly lovely"])
    editor.accept("Steered")
    assert editor.stored_edits(store)[0].settings["model"] == "careful"


def test_enter_accepts_the_quick_candidate_that_is_in_focus(editor, server, store):
    choose_careful(editor)
    server.engine.held = {"careful"}
    editor.box.fill(ROOM)
    editor.press("ControlOrMeta+Enter")
    expect(editor.fills("Steered")).to_have_text(["lovely"])
    editor.press("ControlOrMeta+g")
    server.engine.held = set()
    editor.finished()
    editor.press("Enter")
    editor.has("The room was lovely.")
    assert editor.stored_edits(store)[0].settings["model"] == "t5"


def test_fetching_states_the_size_and_can_be_cancelled_and_resumed_while_quick_fills_go_on(editor, server):
    choose_careful(editor, state="absent")
    note = editor.page.locator("#pace-note")
    expect(note).to_contain_text("one download of 6.2 GB, and 8.5 GB of disk")
    careful.allowed = 1
    editor.click("Fetch Careful")
    expect(note.get_by_role("progressbar")).to_have_attribute("value", "1")
    editor.fill(ROOM)
    assert [request.model for request in server.engine.requests] == ["t5"]

    editor.click("Cancel")
    editor.until(lambda: not careful.fetching)
    careful.allowed = PARTS
    editor.click("Resume")
    expect(editor.fills("Steered")).to_have_text(["truly lovely"])


def test_the_page_says_why_careful_cannot_be_had_and_when_text_leaves_the_computer(editor):
    choose_careful(editor, state="absent", problem="Careful needs 6 GB of memory.", server="llm.example.org")
    note = editor.page.locator("#pace-note")
    expect(note).to_contain_text("Careful needs 6 GB of memory.")
    expect(note.get_by_role("button")).to_have_count(0)
    editor.page.get_by_role("radio", name="Server").check()
    expect(note).to_contain_text("Your text is sent to llm.example.org")


def test_careful_is_the_default_where_the_server_says_so(server, open_editor):
    careful.reset(default=True)
    editor = open_editor(server.url)
    expect(editor.page.get_by_role("radio", name="Careful")).to_be_checked()
    editor.fill(ROOM)
    assert [request.model for request in server.engine.requests] == ["careful"]


def test_instructions_and_the_notebook_reach_the_engine_and_what_it_consulted_is_shown(editor, server):
    tell(editor)
    editor.box.fill("🙂 Thanks for asking. [write: decline]")
    editor.click("Use Careful")
    for section, label, words in [
        ("Instruction", "What every fill should do", "Be brief"),
        ("Notebook", "Who, where, facts and style", "I am on leave.\nPriya is a friend."),
    ]:
        editor.page.locator("summary", has_text=section).first.click()
        editor.page.get_by_label(label).fill(words)
    editor.until(lambda: careful.read and careful.read[-1]["note"])
    assert careful.read[-1]["caret"] == len(editor.box.input_value())
    editor.click("Blank options")
    editor.panel.get_by_label("Instruction").fill("Use a simile")
    editor.press("ControlOrMeta+Enter", "Escape")
    editor.finished()
    request = server.engine.requests[-1]
    assert (request.model, request.instruction, request.options[0].instruction) == (
        "careful",
        "Be brief",
        "Use a simile",
    )
    editor.page.get_by_text("Inkfill consulted").click()
    expect(editor.page.locator("#consulted li")).to_have_text(["I am on leave."])


def test_a_tone_in_words_steers_at_once_and_becomes_an_attribute(editor, server):
    tell(editor)
    editor.fill(ROOM)
    editor.choose("tone:")
    editor.type("dry and understated")
    editor.press("Enter")
    expect(editor.fills("Steered")).to_have_text(["truly lovely"])
    assert server.engine.requests[-1].attributes == ["tone:dry and understated"]
    editor.click("Make it an attribute")
    expect(editor.page.get_by_label("Attribute", exact=True)).to_have_value("sentiment:very-negative")
    assert careful.tones == ["dry and understated"]
    expect(editor.fills("Steered")).to_have_text(["truly dreadful"])


def test_a_rewrite_is_shown_word_by_word_with_its_doubts_and_taken_in_part(editor, server, store):
    choose_careful(editor)
    editor.box.fill(MEAL)
    editor.click("Rewrite")
    editor.finished()
    card = editor.cards("Steered").first
    expect(card.locator("del")).to_have_text(["40", "very damp", "cold"])
    expect(card.locator(".doubt")).to_have_text(["45"])
    expect(card).to_contain_text("You wrote 40, not 45.")

    editor.page.get_by_label("Allow turning praise into blame").check()
    editor.until(lambda: not server.engine.requests[-1].keep_claims)
    editor.finished()
    editor.click("Keep “40”", card)
    expect(card).not_to_contain_text("You wrote")
    editor.accept("Steered")
    editor.has("🙂 We paid 40 for a lovely room. All was well. The meal was bright.")
    assert editor.stored_edits(store)[0].source == "edited"


def test_a_goal_or_an_instruction_rewrites_without_the_attribute(editor, server):
    choose_careful(editor)
    editor.box.fill(MEAL)
    goal = editor.page.get_by_label("Goal of the rewrite")
    goal.select_option("shorter")
    editor.select("The meal was cold.")
    editor.click("Rewrite")
    expect(editor.fills("Suggestions")).to_have_text(["plain"])
    goal.select_option("instruction")
    editor.page.get_by_label("What the rewrite should do").fill("Use the present tense")
    editor.press("Enter")
    editor.until(lambda: len(server.engine.requests) == 2)
    assert [(r.draft, r.attributes, r.goal, r.instruction) for r in server.engine.requests] == [
        ("The meal was cold.", [], "shorter", ""),
        ("The meal was cold.", [], None, "Use the present tense"),
    ]


def test_continue_offers_the_next_sentence_and_types_no_blank(editor, server):
    editor.type("It rained.")
    editor.press("ControlOrMeta+j")
    editor.finished()
    editor.has("It rained.")
    assert server.engine.requests[-1].draft == "It rained. [sentence]"
    editor.press("ControlOrMeta+g", "Enter")
    editor.type("!")
    editor.has("It rained. lovely!")
    editor.press("ControlOrMeta+j")
    editor.finished()
    editor.press("Escape")
    expect(editor.cards("Steered")).to_have_count(0)
