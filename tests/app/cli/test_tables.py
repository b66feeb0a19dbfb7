"""The commands that read tables: choosing columns, and names that are written in more than one way."""

import io
import json
import sys
from pathlib import Path

import pytest

from app.cli.main import main
from core.training.card import _command
from core.training.plan import TrainingPlan

HEADER = "item,system,rater,criterion,rating\n"


def import_rows(inkfill, rows, *options, header=HEADER):
    Path("in.csv").write_text(header + rows)
    return inkfill("study", "import", "s", "--file", "in.csv", *options).err


def test_the_advice_about_columns_works(inkfill, fake_engine):
    header = "Story,system,Who,criterion,rating\n"
    assert "--column item=NAME --column rater=NAME" in import_rows(inkfill, "1,ours,ann,fluency,4", header=header)
    options = "--column", "item=story", "--column", "Rater=Who"
    assert "added 1 rating." in import_rows(inkfill, "1,ours,ann,fluency,4", *options, header=header)

    Path("a.csv").write_text("1,So good\n2,Poor\n")
    score = "attributes", "score", "mood", "--file", "a.csv"
    assert "--column text=NUMBER --first-row 1" in inkfill(*score).err
    assert inkfill(*score, "--column", "text=2", "--first-row", 1).out == "up\t0.80\tSo good\ndown\t0.70\tPoor\n"
    assert "WHAT=NAME" in inkfill(*score, "--column", "text").err


def test_training_takes_the_chosen_column(inkfill):
    Path("a.csv").write_text("id,Satz\n1,So good\n2,Poor\n")
    assert "--column text=NAME" in inkfill("train", "--data", "a.csv", "--out", "m").err
    assert "the files hold 2" in inkfill("train", "--data", "a.csv", "--out", "m", "--column", "text=Satz").err


def test_a_models_card_repeats_the_choice_of_columns():
    plan = TrainingPlan(data=["a.csv"], columns={"columns": {"text": "2"}, "first_row": 1})
    assert _command(plan).endswith("--column text=2 --first-row 1")


def test_a_number_saved_with_a_decimal_point_is_the_same_name(inkfill):
    import_rows(inkfill, "1,ours,7,fluency,4\n2.0,ours,Ann,fluency,2\n")
    again = import_rows(inkfill, "1.0,Ours,7.0,fluency,4.0\n2,ours,ann,fluency,2.0\n")
    assert again == "Added 0 ratings; 2 already there.\n"


@pytest.mark.parametrize(
    ("row", "twins"),
    [
        ("01,ours,ann,fluency,2", "“1” and “01”"),
        ("1,ours.,ann,fluency,2", "“ours” and “ours.”"),
        ("1,ours,a_nn,fluency,2", "“ann” and “a_nn”"),
        ("1,ours,ann,fluency.,2", "“fluency” and “fluency.”"),
    ],
)
def test_names_that_are_nearly_the_same_get_a_warning(inkfill, row, twins):
    rows = "1,ours,ann,fluency,4\n1.1,ours+,bo,fluency,4\n11,ours,bo,fluency,4\n"
    assert import_rows(inkfill, rows) == "Created the study, and added 3 ratings.\n"
    assert twins in import_rows(inkfill, row)


def test_exported_outputs_make_the_same_study(inkfill):
    texts = ['Zoë said "no",\nthen left.', "- a list line", "=1+1", "'=1+1", "NA", "'Tis"]
    rows = [{"item": f"00{number}", "system": "ours", "text": text} for number, text in enumerate(texts)]
    Path("a.json").write_text(json.dumps(rows))
    inkfill("study", "create", "a", "--file", "a.json")
    inkfill("study", "export", "a", "a.csv", "--table", "outputs")
    inkfill("study", "create", "b", "--file", "a.csv")
    inkfill("study", "export", "b", "b.jsonl", "--table", "outputs")
    again = map(json.loads, Path("b.jsonl").read_text().splitlines())
    assert [{key: row[key] for key in rows[0]} for row in again] == rows


def test_redirected_output_is_utf8_in_any_locale(fake_engine, monkeypatch):
    file = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file, encoding="cp1252"))
    assert main(["fill", "Zoë 🙂 was ___."]) == 0
    assert "Zoë 🙂 was clean." in file.getvalue().decode()
