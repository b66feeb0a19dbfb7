"""Reads out what a data folder holds. The release ran this to record the answers, and the tests run it on today's code.

It uses public commands wherever there is one. Drafts, visitors and a rater's place have none, so it asks the store.
"""

import csv
import hashlib
import json
import sqlite3
from contextlib import closing, redirect_stdout
from dataclasses import asdict
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from app.cli.main import main
from core.store import Store
from inkfill import Settings

ATTRIBUTE = "weather"
VISITOR_TOKEN = "a-visitors-token"
UNFINISHED_RATER_TOKEN = "f" * 32
SCORED = ["A gale tore the roof off the barn.", "The lake lay still in the warm sun.", "Hail and thunder hit the bus."]
TINY_BASE = "inkfill-tests/tiny-t5"


def inkfill(*arguments):
    """Runs a command, which must succeed, and returns what it printed."""
    with redirect_stdout(StringIO()) as printed:
        status = main([str(argument) for argument in arguments])
    assert status == 0, f"inkfill {arguments} ended with status {status}"
    return printed.getvalue()


def as_json(*arguments):
    return json.loads(inkfill(*arguments, "--json"))


def exported(suffix, *arguments):
    """The rows of the file that an export command writes."""
    with TemporaryDirectory() as folder:
        file = Path(folder, f"export{suffix}")
        inkfill(*arguments, file)
        with file.open(encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines)) if suffix == ".csv" else [json.loads(line) for line in lines]


def without(record, *keys):
    """Leaves out sentences that are written afresh each time, since a later version may word them better."""
    return {key: value for key, value in record.items() if key not in keys}


def read_edits():
    return {suffix: exported(suffix, "edits", "export") for suffix in (".jsonl", ".csv")}


def read_drafts():
    with closing(Store.open(Settings())) as store:
        writer, drafts = store.local_writer, []
        for info in store.drafts.list(writer):
            draft, original = store.drafts.get(writer, info.id), store.drafts.original(writer, info.id)
            digest = original and hashlib.sha256(original).hexdigest()
            drafts.append(asdict(draft) | {"updated_at": draft.updated_at.isoformat(), "original_sha256": digest})
        return drafts


def read_attribute():
    return {
        "listed": [each for each in as_json("attributes", "list") if each["name"] == ATTRIBUTE],
        "versions": as_json("attributes", "versions", ATTRIBUTE),
        "description": as_json("attributes", "show", ATTRIBUTE),
    }


def read_lessons():
    names = (ATTRIBUTE, "sentiment")
    return {name: [without(each, "reason") for each in as_json("attributes", "review", name)] for name in names}


def read_studies():
    studies = {}
    for study in as_json("study", "list"):
        name = study["name"]
        studies[name] = {"listed": study, "report": without(as_json("study", "report", name), "notes", "methods")}
        for table in ("ratings", "outputs", "raters"):
            studies[name][table] = exported(".jsonl", "study", "export", "--table", table, name)
    with closing(Store.open(Settings())) as store:
        link = studies["pilot"]["listed"]["path"].partition("study=")[2]
        studies["pilot"]["unfinished"] = store.studies.rating.progress(link, UNFINISHED_RATER_TOKEN)
    return studies


def read_visitor():
    with closing(Store.open(Settings())) as store:
        writer = store.visitors.writer(VISITOR_TOKEN)
        edits = [edit.id for edit in store.edits.all(writer)]
    # Nothing in the program reads the time of a visitor's consent, so it is looked up in the table.
    with closing(sqlite3.connect(Settings().home / "inkfill.db")) as database:
        agreed = [list(row) for row in database.execute("SELECT writer, agreed_at FROM visitors")]
    return {"writer": writer, "edits": edits, "agreed": agreed}


def read_scores():
    """What the attribute says of a few sentences. This loads the real encoder."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "texts.txt")
        file.write_text("\n".join(SCORED), encoding="utf-8")
        printed = inkfill("attributes", "score", ATTRIBUTE, "--file", file, "--json")
    return [json.loads(line)["probabilities"] for line in printed.splitlines()]


def best_fill(model):
    result = as_json("fill", "The [word] was bad.", "--model", model, "--seed", 0, "--fluency", 1)
    return result["unmodified"][0]["fills"][0]


PARTS = {
    "edits": read_edits,
    "drafts": read_drafts,
    "attribute": read_attribute,
    "lessons": read_lessons,
    "studies": read_studies,
    "visitor": read_visitor,
}
