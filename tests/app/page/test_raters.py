"""Raters who leave and come back, in Chromium, and those who come from Prolific."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from core.studies import prolific
from core.studies.report import make_report
from tests.app.page import studying
from tests.app.page.studying import at, click, practise, press
from tests.app.proxy import nginx_before
from tests.core.studies.making import Sitter, create, outputs

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True}
SCREENING = ["Do you write at work? | +Yes | No"]

new_page = studying.new_page


@pytest.fixture
def proxy(public_server, tmp_path):
    with nginx_before([public_server] * 2, tmp_path) as url:
        yield url


@pytest.fixture
def completion_url(monkeypatch):
    """A local stand-in for Prolific's completion page."""

    class Submitted(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Submitted")

    with ThreadingHTTPServer(("127.0.0.1", 0), Submitted) as mock:
        threading.Thread(target=mock.serve_forever).start()
        monkeypatch.setattr(prolific, "COMPLETION_URL", f"http://127.0.0.1:{mock.server_port}/submissions/complete")
        yield prolific.COMPLETION_URL
        mock.shutdown()


def join(page, rater):
    page.get_by_label("Your rater id").fill(rater)
    click(page, "I agree")


def begin(page, link, rater):
    """Joins, and answers the first of four texts."""
    page.goto(link)
    join(page, rater)
    practise(page, "3 3")
    at(page, "1 of 4")
    press(page, "4 4 Enter")
    at(page, "2 of 4")


def from_prolific(link, participant):
    return f"{link}&PROLIFIC_PID={participant}&STUDY_ID=60aa&SESSION_ID=session-{participant}"


def raters(store):
    return {rater.name: rater.status for rater in store.studies.snapshot("pilot").raters}


def test_a_rater_who_returns_in_the_same_browser_goes_on(public_server, store, new_page):
    link = public_server.url + create(store, outputs(2)).path
    first = new_page()
    begin(first, link, "Zoë Lee")
    press(first, "5")
    first.close()

    page = new_page()
    page.goto(link)
    expect(page.locator("#screen")).to_contain_text("Zoë Lee has answered 1 of 4")
    click(page, "Go on as Zoë Lee")
    at(page, "2 of 4")
    expect(page.locator(":checked")).to_have_value("5")  # the choice that was made and not yet sent

    page.goto(link)
    click(page, "I am someone else")
    join(page, "zoe_lee")
    at(page, "2 of 4")
    assert list(raters(store)) == ["Zoë Lee"]

    page.goto(link)
    click(page, "I am someone else")
    join(page, "Bo")
    practise(page, "3 3")
    at(page, "1 of 4")
    page.get_by_label("5 Very fluent").check()
    page.get_by_label("5 Very relevant").check()
    page.get_by_role("button", name="Next").dblclick(delay=100)
    at(page, "2 of 4")
    expect(page.get_by_role("alert")).to_be_empty()
    assert any("same browser" in note for note in make_report(store.studies.snapshot("pilot")).notes)


def test_a_rater_returns_on_another_device_behind_the_proxy(proxy, store, new_page):
    link = proxy + create(store, outputs(2), target=1, code="C0DE").path
    laptop, phone = new_page(), new_page(**PHONE)
    begin(laptop, link, "Ann Lee")
    own = laptop.get_by_label("Your own link").input_value()
    assert own.startswith(proxy)

    phone.goto(link)
    join(phone, "ann.lee")
    expect(phone.get_by_role("alert")).to_contain_text("already joined")
    phone.goto(own[:-1])
    expect(phone.get_by_role("alert")).to_contain_text("does not belong to a rater")
    phone.evaluate("window.sameDocument = true")
    phone.goto(own)
    at(phone, "2 of 4")
    assert phone.evaluate("window.sameDocument") and "#" not in phone.url
    for position in (2, 3, 4):
        at(phone, f"{position} of 4")
        press(phone, "2 2 Enter")
    at(phone, "All answered")

    press(laptop, "5 5 Enter")
    expect(laptop.get_by_role("alert")).to_contain_text("changed in another tab or browser")
    tablet = new_page(**PHONE)
    tablet.goto(link)
    expect(tablet.locator("#screen")).to_contain_text("has all the raters")
    tablet.get_by_label("paste your own link").fill(own)
    click(tablet, "Go on")
    click(tablet, "Finish")
    expect(tablet.locator("#code")).to_have_text("C0DE")
    assert raters(store) == {"Ann Lee": "finished"}
    assert [rating.value for rating in store.studies.snapshot("pilot").ratings] == [4, 4] + [2] * 6


def test_a_rater_goes_on_when_a_closed_study_opens_again(public_server, store, new_page):
    page = new_page()
    begin(page, public_server.url + create(store, outputs(2), code="C0DE").path, "Ann")
    store.studies.set_open("pilot", False)
    press(page, "3 3 Enter")
    at(page, "2 of 4 answered")
    click(page, "Finish")
    expect(page.locator("#code")).to_have_text("C0DE")
    store.studies.set_open("pilot", True)
    assert raters(store) == {"Ann": "cut-short"}
    page.reload()
    click(page, "Go on")
    at(page, "3 of 4")
    assert raters(store) == {"Ann": "unfinished"}


def test_each_of_prolific_s_participants_goes_back_with_the_right_code(proxy, store, new_page, completion_url):
    codes = {"code": "DONE", "screen_out_code": "OUT", "return_code": "BACK"}
    link = proxy + create(store, outputs(1, 1), target=1, screening=SCREENING, **codes).path
    page = new_page()
    page.goto(from_prolific(link, "declines"))
    click(page, "I do not agree")
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page).to_have_url(f"{completion_url}?cc=BACK")

    def screen(participant, answer):
        page.goto(from_prolific(link, participant))
        click(page, "I agree")
        page.get_by_label(answer).check()
        click(page, "Go on")

    screen("ruled-out", "2 No")
    expect(page).to_have_url(f"{completion_url}?cc=OUT")
    phone = new_page(**PHONE)
    phone.goto(from_prolific(link, "ruled-out"))
    expect(phone.locator("#screen")).to_contain_text("not a match")

    screen("rates", "1 Yes")
    expect(page.get_by_role("heading", name="Instructions")).to_be_visible()
    page.goto(from_prolific(link, "late"))
    expect(page.locator("#screen")).to_contain_text("Please return your submission")
    assert page.get_by_role("button", name="I agree").count() == 0

    phone.goto(from_prolific(link, "rates"))
    practise(phone, "3 3")
    at(phone, "1 of 1")
    press(phone, "4 4 Enter")
    click(phone, "Finish")
    expect(phone).to_have_url(f"{completion_url}?cc=DONE")
    assert raters(store) == {"ruled-out": "screened-out", "rates": "finished"}


def test_a_participant_is_told_when_the_last_place_goes_while_they_read(public_server, store, new_page):
    study = create(store, outputs(1, 1), target=1)
    page = new_page()
    page.goto(from_prolific(public_server.url + study.path, "slow"))
    expect(page.get_by_label("Your Prolific id")).to_have_value("slow")
    Sitter(store, study, "quick")
    click(page, "I agree")
    expect(page.locator("#screen")).to_contain_text("Please return your submission")
    assert list(raters(store)) == ["quick"]
