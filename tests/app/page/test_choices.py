"""In Chromium: from a writer's choices in the editor to the owner's report and the offer of a retraining."""

import pytest
from playwright.sync_api import expect

from core.store.choices import Choice
from core.workshop import comparisons
from core.workshop.workshop import ENOUGH_NEW
from tests.app import fake_engine
from tests.app.attribute_fakes import with_workshop

ROOM = "The secret room was ___."


@pytest.fixture(autouse=True)
def versioned(monkeypatch):
    """The fake engine names the version that steered, as the real one does."""
    plain = fake_engine.FillResult
    versions = {"model": "fake", "discriminators": {"sentiment": 1}}
    monkeypatch.setattr(fake_engine, "FillResult", lambda **fields: plain(**fields | {"versions": versions}))


def counted(editor, store, count):
    editor.until(lambda: sum(tally.count for tally in store.choices.tallies()) == count)
    return {(each.choice.outcome, each.choice.column, each.choice.rank) for each in store.choices.tallies()}


def test_choices_reach_the_report_without_their_text(server, store, monkeypatch, open_editor):
    editor, sent = open_editor(with_workshop(server, store, monkeypatch).url), []
    editor.page.on("request", lambda request: request.url.endswith("choices/add") and sent.append(request.post_data))
    editor.choose("sentiment:positive")
    editor.fill(ROOM)
    editor.fills("Unmodified").click()
    dismissed = editor.alternatives("Unmodified").first.inner_text()
    editor.button(f"Dismiss {dismissed}").first.click()
    editor.press("Escape")
    editor.accept("Steered", 1)
    editor.fill(ROOM)
    editor.box.fill("The secret room was mine.")
    assert counted(editor, store, 3) == {
        ("dismissed", "unmodified", 0),
        ("accepted", "steered", 1),
        ("passed", None, None),
    }
    assert sent and not any("secret" in body or dismissed in body for body in sent)
    (compared,) = comparisons.gather(store, "sentiment")
    assert dismissed in compared.fills[1:] and ("steered", 1) in compared.places[0]

    editor.page.goto(f"{server.url}/attributes#/choices")
    expect(editor.page.locator("#usage")).to_contain_text("2 choices and 1 dismissal, by 1 writer.")
    expect(editor.page.get_by_role("group", name="By version")).to_contain_text("sentiment, version 1")


def test_retraining_is_offered_once_enough_is_new_and_can_be_put_off(server, store, monkeypatch, open_editor):
    def accept(earlier, total):
        choice = Choice(outcome="accepted", unmodified=3, steered=3, model="t5", versions={"sentiment": 1})
        for number in range(earlier):
            store.choices.add(store.local_writer, f"{total}.{number}", choice)
        editor.fill(ROOM)
        with editor.page.expect_response("**/attributes/due") as answer:
            editor.accept("Steered")
        answer.value.finished()
        editor.page.wait_for_timeout(100)
        counted(editor, store, total)

    editor = open_editor(with_workshop(server, store, monkeypatch).url)
    offer = editor.page.get_by_role("region", name="Retraining")
    editor.choose("sentiment:positive")
    accept(ENOUGH_NEW - 2, ENOUGH_NEW - 1)
    expect(offer).to_have_count(0)
    accept(0, ENOUGH_NEW)
    expect(offer).to_contain_text(f"sentiment can now learn from {ENOUGH_NEW} new choices")
    editor.click("Not now", offer)
    accept(0, ENOUGH_NEW + 1)
    expect(offer).to_have_count(0)
    accept(ENOUGH_NEW - 2, 2 * ENOUGH_NEW)
    offer.get_by_role("link", name="Review and retrain").click()
    expect(editor.page.locator("#due")).to_contain_text(f"{2 * ENOUGH_NEW} new choices")


def test_a_visitors_choices_wait_for_their_consent(public_server, store, open_editor):
    editor = open_editor(public_server.url)
    editor.page.evaluate("localStorage.removeItem('inkfill.consent')")
    editor.fill(ROOM)
    editor.accept("Unmodified")
    expect(editor.button("Keep my edits")).to_be_visible()
    assert store.choices.tallies() == []
    editor.click("Keep my edits")
    assert counted(editor, store, 1) == {("accepted", "unmodified", 0)}
