"""Ratings in and out of files, and what is made of them."""

import csv
import io
import json

import pytest

from core.base.errors import InkfillError
from core.studies import display, plots
from core.studies.records import Output
from core.studies.report import make_report
from core.workshop import agreed
from tests.core.studies.making import Sitter, add, create, export, outputs, report

HEADER = "item,system,rater,criterion,rating\n"
ROWS = "1,ours,ann,fluency,5\n1,ours,bo,fluency,4\n2,ours,ann,fluency,3\n1,base,ann,fluency,2\n1,base,bo,fluency,1\n"
AWKWARD = ["=1+1", "+cmd", "-2", "@SUM(A1)", "'=kept", "'plain", 'a "b", c\nd', "Zoë 🙂"]

on_both_databases = pytest.mark.parametrize("dialect", ["sqlite", "postgres"], indirect=True)


@on_both_databases
def test_importing_creates_the_study_and_again_doubles_nothing(store):
    assert str(add(store, HEADER + ROWS)) == "Created the study, and added 5 ratings."
    assert str(add(store, HEADER + ROWS + "2,base,bo,fluency,NA\n")) == (
        "Added 0 ratings; 5 already there; 1 empty and skipped."
    )
    assert report(store).as_json()["means"] == {"fluency": {"ours": 4, "base": 1.5}}
    assert add(store, HEADER + "3,new,cy,wit,1\n1,OURS,Ann,wit,2\n").added == 2
    made = report(store)
    assert made.as_json()["means"]["wit"] == {"ours": 2, "new": 1} and made.progress.raters == 3
    assert "collected outside Inkfill" in made.methods and "consent" not in made.methods
    assert not store.studies.any_open() and "ann" not in json.dumps(made.as_json())
    with pytest.raises(InkfillError, match="no study at this link"):
        store.studies.rating.about(made.study.link)


def test_a_file_as_people_save_it_gives_the_clean_file_s_result(store):
    add(store, HEADER + ROWS)
    messy = (HEADER.title() + ROWS.replace("fluency", " Fluency").replace("2,ours", "2,Ours")).replace(",", ";")
    add(
        store,
        "Pilot ratings\r\n" + messy.replace(";5", ";5,0").replace(";4", ";4.0").replace("\n", "\r\n\r\n"),
        "messy",
    )
    assert report(store, "messy").results == report(store).results


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "9,ours,cy,fluency,3\n1,ours,ann,fluency,1", "line 3: the study has another fluency rating by ann"),
        (HEADER + "9,ours,cy,fluency,3\n9,ours,cy,fluency,4", "line 3: line 2 has another"),
        (HEADER + "9,ours,cy,fluency,7", "line 2: the rating is '7'"),
        (HEADER + "9,ours,cy,fluency,3.5", "whole number from 1 to 5"),
        (HEADER + "9,ours,,fluency,3", "line 2: rater is empty"),
        (HEADER, "holds no rating"),
        ("item,system,criterion,rating\n", "no column is called rater"),
        ("versus," + HEADER + "base,9,ours,cy,fluency,win", "has the ratings design"),
        ("versus," + HEADER + "base,9,ours,cy,fluency,1", "win, tie or loss"),
        ("simulated," + HEADER + "TRUE,9,ours,cy,fluency,3", "pilot is a real study"),
    ],
)
def test_a_bad_file_changes_nothing(store, text, cause):
    add(store, HEADER + ROWS)
    before = store.studies.snapshot("pilot")
    with pytest.raises(InkfillError, match=cause):
        add(store, text)
    assert store.studies.snapshot("pilot") == before


@on_both_databases
def test_replace_corrects_imported_ratings_but_never_a_rater_s_own(store):
    study = create(store, outputs(1, 1), target=2)
    Sitter(store, study, "here").rate_all()
    add(store, HEADER + "item-0,walrus,ann,fluency,5")
    assert add(store, HEADER + "item-0,walrus,ann,fluency,1", replace=True).replaced == 1
    assert report(store).as_json()["means"]["fluency"] == {"walrus": 2}
    for row, cause in (("item-0,walrus,here,fluency,1", "own page"), ("item-9,walrus,ann,fluency,1", "no item item-9")):
        with pytest.raises(InkfillError, match=cause):
            add(store, HEADER + row, replace=True)
    with pytest.raises(InkfillError, match="all the raters"):
        Sitter(store, study, "late")


def test_a_pair_given_either_way_round_is_one_pair(store):
    add(store, "versus," + HEADER + "b,1,a,ann,c,win\na,1,b,bo,c,Loss\na,2,b,bo,c,tie\n")
    [test] = report(store).results.comparisons
    assert (test.system, test.versus, test.counts) == ("a", "b", [2, 1, 0])


@pytest.mark.parametrize(("design", "format"), [("ratings", "csv"), ("preference", "csv"), ("ratings", "jsonl")])
def test_an_export_is_pseudonymous_and_safe_and_imports_back(store, design, format):
    texts = [Output(" ".join(text.split()), system, text, "@x") for text in AWKWARD for system in ("=a", "-b")]
    study = create(store, texts, design=design, checks=1, cap=8)
    for number in range(3):
        Sitter(store, study, f"person-{number}").rate_all(
            lambda texts, n=number: 1 + (len(texts[0]) + n) % 3, number > 0
        )
    store.studies.exclude("pilot", ["person-2"])
    exported = export(store, format)
    assert "person-" not in exported
    if format == "csv":
        for table in ("ratings", "outputs", "raters"):
            cells = [cell for row in csv.reader(io.StringIO(export(store, table=table))) for cell in row]
            assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
        assert "'=1+1" in exported
    assert add(store, exported, file=f"r.{format}").added == 0
    add(store, exported, "copy", f"r.{format}")
    original, copy = (store.studies.snapshot(name) for name in ("pilot", "copy"))
    assert [rating[:4] for rating in copy.ratings] == [rating[:4] for rating in original.ratings]
    assert all(output in texts for output in copy.outputs)
    for without_flagged in (False, True):
        one, other = (make_report(each, without_flagged).as_json() for each in (original, copy))
        assert (one["means"], one["alpha"]) == (other["means"], other["alpha"])


def test_flagged_raters_count_until_the_owner_says_otherwise(store):
    study = create(store, outputs(2), checks=1)
    Sitter(store, study, "good").rate_all(lambda _: 5)
    Sitter(store, study, "idle").rate_all(attentive=False)
    kept, left = report(store), report(store, without_flagged=True)
    assert [made.as_json()["means"]["fluency"]["walrus"] for made in (kept, left)] == [4, 5]
    assert "2 raters rated 4 texts for 2 items" in kept.methods and "keeps 1 flagged rater" in kept.methods
    assert "leaves out 1 rater (1 flagged)" in left.methods
    assert "8 of 12 judgements" in display.progress_line(kept) and "provisional" in kept.notes[0]
    assert '"id": "idle"' in export(store, "jsonl", "raters")


def test_simulated_ratings_are_called_so_and_are_never_results(store):
    study = create(store, outputs(1), simulated=True)
    for name in "ab":
        Sitter(store, study, name).rate_all(lambda _: 5)
    add(store, export(store), "copy")
    for name in ("pilot", "copy"):
        made = report(store, name)
        assert [made.as_json()[key] for key in ("simulated", "means", "alpha", "methods")] == [True, {}, {}, ""]
        assert not display.tables(made) and "simulated judgements" in display.progress_line(made)
        with pytest.raises(InkfillError, match="simulated"):
            plots.plot(made, "svg")
        with pytest.raises(InkfillError, match="simulated"):
            agreed.offer(store, name)


def test_names_are_drawn_as_they_are(store):
    add(store, "versus," + HEADER + "$\\no^$,1,<b>東,ann,$c^$,win\n")
    assert b"<b>" not in plots.plot(report(store), "svg", dark=True)


def test_only_texts_that_trusted_raters_agree_on_are_offered(store):
    rated = {
        ("Grim.", "sentiment:negative"): "a5 b4",
        ("Bliss.", "Very Positive"): "a5 b4 c4 d1",
        ("Split.", "sentiment:negative"): "a5 b5 c3",
        ("Alone.", "sentiment:negative"): "a5 flagged5",
        ("Other.", "sentiment:negative"): "a1 b1",
        ("Ahoy.", "piracy:high"): "a5 b5",
    }
    rows = [
        f"{text},{attribute},{'fast' * ('flagged' in vote)},{text},s,{vote[:-1]},relevance,{vote[-1]}\n"
        for (text, attribute), votes in rated.items()
        for vote in votes.split()
    ]
    add(store, "text,attribute,flags," + HEADER + "".join(rows))
    assert [text for text, _ in agreed.agreed_texts(store.studies.snapshot("pilot"))] == ["Grim.", "Bliss.", "Ahoy."]
    assert agreed.offer(store, "pilot") == agreed.Offered(3, 2, ["piracy:high"])
    assert agreed.offer(store, "pilot").new == 0
