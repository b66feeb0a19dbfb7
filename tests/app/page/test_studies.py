"""A study in Chromium, from its creation to its report."""

import csv
import io
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import expect

from core.studies.outputs import read_outputs
from core.studies.records import WIN
from tests.app.page import studying
from tests.app.page.studying import at, click, practise, press, upload
from tests.core.studies.making import Sitter, asked_for, create, outputs

LITERAL = "<img src=x onerror=alert(1)> costs ${1+1} & **more**"
SYSTEMS = ["steered", "unmodified", "human"]
OUTPUTS = [("secret-item", system, f"=Text {number}: {LITERAL}") for number, system in enumerate(SYSTEMS)]


new_page = studying.new_page


def test_a_blind_study_from_creation_to_report(server, store, new_page):
    owner = new_page()
    owner.goto(f"{server.url}/studies")
    click(owner, "New study")
    owner.get_by_label("Name, which").fill("secret-name")
    owner.locator("[name=outputs]").set_input_files(
        upload("item system text attribute", [(*row, "sentiment:negative") for row in OUTPUTS])
    )
    owner.get_by_label("Raters for each").fill("2")
    owner.get_by_label("Completion code").fill("C0DE")
    click(owner, "Create the study")
    link = owner.get_by_label("Link for raters").input_value()
    ids = "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    expect(owner.get_by_label("Link for Prolific")).to_have_value(link + ids)

    rater, traffic = new_page(), []

    def record(route):
        answer = route.fetch()
        traffic.append(f"{route.request.url} {route.request.post_data} {answer.headers} {answer.text()}")
        route.fulfill(response=answer)

    rater.route("**/*", record)
    rater.goto(f"{link}&rater=5f3c")
    expect(rater.get_by_label("Your rater id")).to_have_value("5f3c")
    assert not store.studies.snapshot("secret-name").raters
    click(rater, "I agree")
    practise(rater, "3 5")
    seen = []
    for position in range(1, 5):
        at(rater, f"{position} of 4")
        if position == 3:
            rater.reload()
            at(rater, "3 of 4")
        assert rater.locator(":checked").count() == rater.locator("a, img").count() == 0
        seen.append(rater.locator(".text").text_content())
        choice = asked_for({"texts": seen[-1:]}) or 5 - 2 * int(seen[-1][6])
        if position == 1:
            press(rater, "2 Enter")
            expect(rater.get_by_role("alert")).to_have_text("Please answer every question.")
            press(rater, "2 Enter")
            at(rater, "2 of 4")
            press(rater, "Backspace")
            at(rater, "1 of 4")
            assert rater.locator("[value='2']:checked").count() == 2
        press(rater, f"{choice} {choice} Enter")
    at(rater, "All answered")
    assert {text for *_, text in OUTPUTS} < set(seen) and "C0DE" not in "".join(traffic)
    press(rater, "Enter")
    expect(rater.locator("#code")).to_have_text("C0DE")

    everything = "".join([*traffic, rater.content(), rater.evaluate("JSON.stringify(localStorage)")]).lower()
    assert all(text in everything for text in ("rate.css", "=text 0", "=text 1", "=text 2"))
    assert not [word for word in [*SYSTEMS, "secret"] if word in everything]
    assert all(line.startswith(server.url) for line in traffic)

    snapshot = store.studies.snapshot("secret-name")
    [joined] = snapshot.raters
    assert (joined.name, joined.checks_passed) == ("5f3c", 1)
    Sitter(store, snapshot.study, "<b>second</b>").rate_all(lambda texts: max(1, 4 - 2 * int(texts[0][6])))
    click(owner, "Refresh")
    expect(owner.locator("#report")).to_contain_text("3 of 3 texts are at the target of 2")
    expect(owner.get_by_role("row", name="fluency steered 4.50")).to_be_visible()
    expect(owner.locator("#report .prose")).to_contain_text("2 raters rated 3 texts")
    owner.wait_for_function("document.getElementById('plot').naturalWidth > 0")
    with owner.expect_download() as download:
        click(owner, "Ratings as CSV")
    rows = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))
    assert len(rows) == 12 and {row["text"] for row in rows} == {f"'{text}" for *_, text in OUTPUTS}
    owner.get_by_role("row", name="<b>second</b>").get_by_role("button", name="Exclude").click()
    expect(owner.get_by_role("row", name="fluency steered 5.00")).to_be_visible()


def test_a_preference_rater_outlasts_a_failed_save_and_resumes_elsewhere(public_server, store, new_page):
    study = create(store, outputs(2), design="preference", criteria=["fluency"])
    page = new_page()
    page.goto(public_server.url + study.path + "&PROLIFIC_PID={{%PROLIFIC_PID%}}")
    click(page, "I do not agree")
    expect(page.locator("#screen")).to_contain_text("Nothing has been stored")
    page.reload()
    page.get_by_label("Your rater id").fill("Ann")
    press(page, "Enter Enter")
    practise(page, "3")

    def prefer_walrus():
        press(page, "1 Enter" if page.locator("mark").first.text_content() == "0" else "3 Enter")

    at(page, "1 of 2")
    page.route("**/rating/answer", lambda route: (route.fetch(), route.abort()), times=1)  # the reply is lost
    prefer_walrus()
    expect(page.get_by_role("alert")).to_contain_text("not confirmed")
    press(page, "Enter")
    at(page, "2 of 2")
    own = page.get_by_label("Your own link").input_value()
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    page.goto(own)
    at(page, "2 of 2")
    assert "#" not in page.url
    prefer_walrus()
    at(page, "All answered")
    assert [rating.value for rating in store.studies.snapshot("pilot").ratings] == [WIN, WIN]


def test_the_owner_fills_drafts_imports_and_deletes(server, store, new_page):
    page = new_page()
    page.goto(f"{server.url}/studies#new")
    page.get_by_label("Name, which").fill("Drafts & <more>")
    page.get_by_label("Drafts, filled here").check()
    page.get_by_label("Drafts, one a line").fill("The room was ___.")
    page.get_by_label("A/B preference").check()
    page.get_by_label("Informativeness").uncheck()
    click(page, "Create the study")
    expect(page.locator("#message")).to_contain_text("t5:guided needs an attribute")
    page.get_by_label("Attribute, where").select_option("sentiment:negative")
    click(page, "Create the study")
    expect(page.get_by_role("heading", name="Drafts & <more>")).to_be_visible()
    made = store.studies.snapshot("Drafts & <more>")
    assert [output.text for output in made.outputs] == ["The room was dreadful.", "The room was plain."]
    assert made.study.plan.criteria == ["fluency", "coherence"] and "two texts" in made.study.plan.instructions
    page.locator("#report").get_by_label("Completion code").fill("NEW")
    click(page, "Save the settings")
    expect(page.locator("#report")).to_contain_text("The completion code is NEW")
    click(page, "Close the study")
    expect(page.locator(".tag")).to_have_text("closed")
    click(page, "Delete")
    page.get_by_role("button", name="Delete for good").press("Enter")
    expect(page.locator("#studies")).to_have_text("No studies yet.")

    click(page, "Import ratings…")
    page.get_by_label("Study, which").fill("old")
    page.locator("[name=ratings]").set_input_files(
        upload("item system rater criterion rating", [(1, "a", "r", "c", 4)])
    )
    page.get_by_label("These ratings are simulated").check()
    click(page, "Import")
    expect(page.locator("#message")).to_contain_text("added 1 rating")
    expect(page.locator("#report")).to_contain_text("are not results")


def test_no_form_loses_what_the_owner_typed(server, store, new_page, monkeypatch):
    page = new_page()
    page.goto(f"{server.url}/studies#new")
    page.get_by_label("Name, which").fill("keeps")
    page.get_by_label("Drafts, filled here").check()
    page.get_by_label("Drafts, one a line").fill("The room was ___.")
    page.get_by_label("Keep rate", exact=True).check()
    page.get_by_text("What raters read").click()
    page.get_by_label("Consent.").fill("Our own consent.")
    page.goto(f"{server.url}/health")
    page.go_back()
    expect(page.get_by_label("Consent.")).to_have_value("Our own consent.")
    library = server.site.backend.library
    made = [*library.list(), SimpleNamespace(name="mark", labels=["-1", "1"], version=1)]
    monkeypatch.setattr(library, "list", lambda: made)
    menu = page.get_by_label("Attribute, where")
    menu.focus()
    expect(menu.locator("[value='mark:-1']")).to_have_count(1)
    menu.select_option("sentiment:negative")
    page.get_by_role("button", name="Create the study").dblclick(delay=100)

    code = page.locator("#report").get_by_label("Completion code")
    code.fill("UNSAVED")
    expect(page.locator("#message")).to_be_hidden()
    study = store.studies.snapshot("keeps").study
    assert (study.plan.design, study.plan.consent) == ("keep", "Our own consent.")
    store.studies.adjust("keeps", {"target": 1})
    click(page, "Refresh")
    expect(page.locator("#report")).to_contain_text("at the target of 1")
    expect(code).to_have_value("UNSAVED")
    page.reload()
    expect(code).to_have_value("UNSAVED")
    expect(page.get_by_text("not saved yet")).to_be_visible()
    click(page, "Save the settings")
    expect(page.get_by_text("not saved yet")).to_be_hidden()
    saved = store.studies.snapshot("keeps").study.plan
    assert (saved.code, saved.target) == ("UNSAVED", 1)
    page.evaluate("location.hash = 'new'")
    expect(page.get_by_label("Name, which")).to_be_empty()


def test_a_keep_study_from_the_rater_s_page_to_the_report(server, store, new_page):
    rows = "item,system,text,draft,attribute\n1,ours,It was damp.,It was ___.,sentiment:negative\n1,base,It was it.,,\n"
    study = create(store, read_outputs(rows.encode(), "rows.csv"), design="keep")
    page = new_page()
    page.goto(f"{server.url}{study.path}&rater={'x' * 200}")
    click(page, "I agree")
    practise(page, "2")
    for position in (1, 2):
        at(page, f"{position} of 2")
        expect(page.locator(".context")).to_have_text("The draftIt was ___.Tone or topicsentiment: negative")
        press(page, {"damp": "1 Enter", "it": "6 Enter"}[page.locator("mark").text_content()])
    at(page, "All answered")
    page.goto(f"{server.url}/studies#study=pilot")
    expect(page.get_by_role("row", name="ours 1 of 1 100.0%")).to_be_visible()
    expect(page.get_by_role("row", name="base 0 0 0 0 1 0 0")).to_be_visible()
    exclude = page.get_by_role("button", name="Exclude").bounding_box()
    assert exclude["x"] + exclude["width"] < page.viewport_size["width"]
    store.studies.delete("pilot")
    click(page, "Refresh")
    expect(page.get_by_role("heading", name="There is no such study")).to_be_visible()
