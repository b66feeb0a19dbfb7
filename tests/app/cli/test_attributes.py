import json
from pathlib import Path

import pytest

from core.store.choices import Choice
from tests.app.attribute_fakes import EXAMPLES, TEXTS, accept_edits, teach_to_read


def test_score_prints_a_line_a_row(inkfill, fake_engine):
    Path("a.csv").write_text('Text;Label\n"a good\nday";x\nrain;y\n')
    rows = map(json.loads, inkfill("attributes", "score", "mood", "--file", "a.csv", "--json").out.splitlines())
    assert list(rows) == [
        {"label": "up", "probabilities": {"down": 0.2, "up": 0.8}},
        {"label": "down", "probabilities": {"down": 0.7, "up": 0.3}},
    ]
    assert inkfill("attributes", "score", "mood", "--file", "a.csv").out == "up\t0.80\ta good day\ndown\t0.70\train\n"


def test_list_shows_the_shipped_attributes(inkfill):
    labels = ["very-negative", "negative", "neutral", "positive", "very-positive"]
    assert {"name": "sentiment", "labels": labels, "version": 1} in json.loads(
        inkfill("attributes", "list", "--json").out
    )
    assert "sentiment (version 1): very-negative, negative," in inkfill("attributes", "list").out


@pytest.fixture
def attributes(inkfill, fake_engine, monkeypatch):
    """Runs a command that must succeed, and gives what it printed."""
    teach_to_read(fake_engine, monkeypatch)
    Path("a.csv").write_text("Places\nTEXT;Label\n" + "".join(f"{text};{label}\n" for text, label in EXAMPLES))

    def run(command):
        done = inkfill("attributes", *command.split())
        assert done.status == 0, done.err
        return json.loads(done.out) if "--json" in command else done.out

    return run


def test_create_review_retrain_and_roll_back(attributes, store):
    created = attributes("create Place --file a.csv")
    assert "place (version 1): city, farm, sea" in created and "of 90 examples" in created and "harbour" in created
    assert attributes("show place") == created
    assert "refused, and version 1 of place stays live.\nThere are too few" in attributes("retrain place")

    accept_edits(store, "place")
    first, second, *_ = (lesson["id"] for lesson in attributes("review place --json"))
    attributes(f"exclude place {first}")
    attributes(f"relabel place {second} Farm")
    assert [lesson["label"] for lesson in attributes("review place --json")[:3]] == [None, "farm", "city"]
    assert "Does not count (asked: city). Excluded by the owner." in attributes("review place")
    attributes(f"reset place {second}")
    retrained = attributes("retrain place")
    assert "Version 2 of place is live, with 17 examples" in retrained and "Before" in retrained

    assert attributes("rollback place") == "Version 1 of place is live.\n"
    assert [(each["version"], each["live"]) for each in attributes("versions place --json")] == [(2, False), (1, True)]
    assert attributes("rollback place --to 2 --json") == {"version": 2}
    assert attributes("versions place").splitlines()[0].endswith("retrained  live")


def test_wrong_labels_are_refused_as_a_result(attributes, store):
    attributes("create place --file a.csv")
    accept_edits(store, "place", wrongly=True)
    result = attributes("retrain place --json")
    assert (result["accepted"], result["version"], result["new"]["examples"]) == (False, 1, 18)


def test_voices_keywords_export_import_and_delete(attributes):
    Path("a.md").write_text(TEXTS)
    assert attributes("create mine --voice --file a.md --json")["labels"] == ["like", "unlike"]
    made = attributes("create mine --keywords anchor,tide --replace --json")
    assert (made["version"], made["kind"]) == (2, "keywords")
    assert "Warning: There are too few keywords" in attributes("show mine")
    attributes("export mine a.safetensors")
    attributes("delete mine")
    assert "mine" not in attributes("list")
    assert attributes("import --file a.safetensors --json") == made | {"version": 1}
    assert attributes("import other --file a.safetensors --json")["name"] == "other"


def test_discover_shows_the_choice_and_takes_names(attributes):
    assert "chosen" in attributes("discover subject --file a.csv --topics 3 --dry-run")
    assert "subject" not in attributes("list")
    assert attributes("discover subject --file a.csv --topics 3 --names b,,a --json")["labels"] == ["a", "b"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("create x", "Give --file"),
        ("create x --voice --keywords a", "Give --file"),
        ("create x --file b.csv", "b.csv, line 3: the label is missing"),
        ("rollback sentiment", "first version"),
        ("export sentiment missing/a", "Could not write"),
    ],
)
def test_bad_input_is_one_line(inkfill, fake_engine, command, cause):
    Path("b.csv").write_text("text,label\na,up\nb,\n")
    run = inkfill("attributes", *command.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert cause in run.err


def test_choices_are_printed_with_intervals(attributes, store):
    assert "Choices: 0." in attributes("choices")
    taken = Choice(outcome="accepted", column="steered", rank=0, unmodified=1, steered=1, model="t5")
    store.choices.add("writer", "one", taken)
    assert "100% (21-100)" in attributes("choices")
    assert attributes("choices --json")["tables"]["model"][0]["name"] == "t5"
