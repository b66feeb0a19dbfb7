import pytest

from tests.app.attribute_fakes import with_workshop

PASS = {"outcome": "passed", "unmodified": 3, "steered": 3, "model": "t5", "versions": {"sentiment": 1, "my words": 0}}


def visitor(name):
    return {"X-Inkfill-Visitor": f"{name}-token"}


def test_a_visitors_choices_need_consent_count_once_and_go_with_their_data(public_server, store, monkeypatch):
    server = with_workshop(public_server, store, monkeypatch)
    owner, body = server.with_owner(monkeypatch, "a long password"), {"key": "one", "choice": PASS}
    assert server.post("choices/add", body, headers=visitor("ann")).status_code == 403
    assert store.choices.tallies() == []
    for name in ("ann", "ann", "bo"):
        assert server.post("choices/add", body | {"consent": True}, headers=visitor(name)).status_code == 200
    report = server.post("attributes/choices", headers=owner).json()
    assert (report["choices"], [row["name"] for row in report["tables"]["attribute"]]) == (2, ["sentiment"])

    server.post("edits/forget", headers=visitor("ann"))
    assert [tally.writer for tally in store.choices.tallies()] == [store.visitors.writer("bo-token")]


@pytest.mark.parametrize("more", [{"draft": "It was ___."}, {"fills": ["grim"]}, {"steered": -1}])
def test_a_choice_with_text_or_a_bad_count_is_refused(server, store, more):
    answer = server.post("choices/add", {"key": "one", "choice": PASS | more})
    assert (answer.status_code, store.choices.tallies()) == (400, [])
    assert next(iter(more)) in answer.json()["error"]
