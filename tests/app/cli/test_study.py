import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from core.base.settings import Settings
from core.store import Store
from tests.core.studies.making import Sitter, asked_for
from tests.release.reading import UNFINISHED_RATER_TOKEN

OUTPUTS = "item,system,text,attribute\n1,ours,Grim.,sentiment:negative\n1,base,Fine.,\n"
RATINGS = "item,system,rater,criterion,rating\n" + "".join(
    f"{item},{system},r{rater},fluency,{low + (item + rater * low) % 2}\n"
    for item in range(6)
    for rater in range(4)
    for system, low in (("ours", 4), ("base", 1))
)


@pytest.fixture(autouse=True)
def files(inkfill):
    Path("outputs.csv").write_text(OUTPUTS)
    Path("ratings.csv").write_text(RATINGS)


def test_a_study_from_creation_to_deletion(inkfill, store):
    created = inkfill("study", "create", "pilot", "--file", "outputs.csv")
    study = store.studies.snapshot("pilot").study
    assert created.out == f"/rate?study={study.link}\n" and study.plan.code in created.err
    empty = json.loads(inkfill("study", "report", "pilot", "--json").out)
    assert (empty["means"], empty["alpha"], empty["progress"]["wanted"]) == ({}, {}, 6)
    assert inkfill("study", "export", "pilot", "out.csv").status == 0
    assert Path("out.csv").read_text("utf-8-sig").startswith("item,system,rater,criterion,rating,")
    Path("consent.txt").write_text("Our own words.\n")
    assert inkfill("study", "set", "pilot", "--code", "C0DE", "--consent", "consent.txt").status == 0
    assert store.studies.rating.about(study.link)["consent"] == "Our own words."
    assert Sitter(store, study, "ann").rate_all()["code"] == "C0DE"
    assert inkfill("study", "export", "pilot", "out.jsonl").err == "Wrote 4 ratings to out.jsonl.\n"
    inkfill("study", "exclude", "pilot", "ann")
    assert inkfill("study", "raters", "pilot").out.split()[-1] == "yes"
    inkfill("study", "close", "pilot")
    assert "closed" in inkfill("study", "list").out
    assert inkfill("study", "open", "pilot").out == created.out
    assert "Nothing to offer" in inkfill("study", "offer", "pilot").err
    assert "--yes" in inkfill("study", "delete", "pilot").err
    inkfill("study", "delete", "pilot", "--yes")
    assert inkfill("study", "list", "--json").out == "[]\n"


def test_import_and_report(inkfill):
    for _ in range(2):
        assert inkfill("study", "import", "old", "--file", "ratings.csv").status == 0
    report = json.loads(inkfill("study", "report", "old", "--json").out)
    assert report["means"] == {"fluency": {"ours": 4.5, "base": 1.5}} and report["progress"]["answered"] == 48
    text = inkfill("study", "report", "old", "--plot", "plot.PNG").out
    assert f"{report['alpha']['fluency']:.3f}" in text and report["methods"] in text
    assert [line.split()[-1] for line in text.splitlines() if "3.00" in line] == ["ours"]
    assert Path("plot.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_study_from_drafts_keeps_its_seeds(inkfill, fake_engine):
    Path("drafts.txt").write_text("The room was ___.\n")
    options = "--system t5 --system t5:unmodified --attribute sentiment:negative --seed 7 --design preference"
    assert inkfill("study", "create", "pilot", "--file", "drafts.txt", *options.split()).status == 0
    inkfill("study", "export", "pilot", "texts.jsonl", "--table", "outputs")
    rows = [json.loads(line) for line in Path("texts.jsonl").read_text().splitlines()]
    assert [(row["system"], row["text"], row["seed"]) for row in rows] == [
        ("t5:guided", "The room was damp.", 7),
        ("t5:unmodified", "The room was clean.", 7),
    ]
    assert [request.seed for request in fake_engine.requests] == [7]


def test_bad_input_is_one_line_and_leaves_files_as_they_were(inkfill, fake_engine):
    inkfill("study", "create", "pilot", "--file", "outputs.csv")
    for arguments, cause in [
        ("create PILOT --file outputs.csv --system t5", "already a study"),
        ("create new --file none.csv", "Could not read"),
        ("create new --file ratings.csv", "no column is called text"),
        ("create new --file outputs.csv --target 0", "target"),
        ("create new --file outputs.csv --seed 1", "Add --system"),
        ("create new --file outputs.csv --system t5", "no column is called draft"),
        ("create \udcff --file outputs.csv", "broken"),
        ("report none", "no study called none"),
        ("report pilot --plot plot.svg", "no ratings to plot"),
        ("report pilot --plot plot.bmp", ".png"),
        ("export pilot out.xlsx", ".csv"),
        ("export none ratings.csv", "no study called none"),
        ("export pilot missing/out.csv --table outputs", "Could not write"),
        ("exclude pilot nobody", "no rater called nobody"),
        ("set pilot", "something to change"),
    ]:
        run = inkfill("study", *arguments.split())
        assert (run.status, run.out, run.err.count("\n")) == (1, "", 1) and cause in run.err, arguments
    assert fake_engine.opened == 0 and Path("ratings.csv").read_text() == RATINGS


def test_commands_without_drafts_import_neither_torch_nor_gradio(pytestconfig):
    commands = ["create a --file outputs.csv", "import b --file ratings.csv", "report b", "export b b.csv", "offer b"]
    code = (
        f"import sys; sys.path.insert(0, {str(pytestconfig.rootpath)!r}); from app.cli.main import main\n"
        f"assert not any(main(['study', *command.split()]) for command in {commands})\n"
        "assert not {'torch', 'gradio'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_raters_see_a_label_s_readable_name_and_other_labels_as_typed(inkfill, store):
    Path("labels.csv").write_text("item,system,text,attribute\n1,a,One.,sentiment:very-negative\n2,a,Two.,mark:-1\n")
    screen = ["--screen", "Do you write? | +Yes | No", "--screen-out-code", "OUT"]
    assert inkfill("study", "create", "pilot", "--file", "labels.csv", "--design", "keep", *screen).status == 0
    sitter = Sitter(store, store.studies.snapshot("pilot").study, "ann", choices=[1])
    shown = {item["asked"][0][1] for item in (sitter.item, sitter.answer(1))}
    assert shown == {"sentiment: very negative", "mark: -1"}


def test_a_study_stored_by_the_release_takes_new_settings_and_its_rater_goes_on(inkfill, home, pytestconfig):
    with tarfile.open(pytestconfig.rootpath / "tests/release/stored.tar.xz") as archive:
        archive.extract("home/inkfill.db", "stored", filter="data")
    shutil.copytree("stored/home", home)
    assert inkfill("study", "set", "pilot", "--code", "NEW", "--return-code", "BACK").status == 0
    with closing(Store.open(Settings())) as store:
        desk, link = store.studies.rating, store.studies.snapshot("pilot").study.link
        while item := desk.view(link, UNFINISHED_RATER_TOKEN).get("item"):
            choices = dict.fromkeys(item["criteria"], asked_for(item) or 3)
            desk.answer(link, UNFINISHED_RATER_TOKEN, item["position"], item["revision"], choices)
        assert desk.finish(link, UNFINISHED_RATER_TOKEN)["code"] == "NEW"
    assert "24 of 24 judgements, and 0 under way" in inkfill("study", "report", "pilot").out
