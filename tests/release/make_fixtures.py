"""Makes stored.tar.xz and expected.json with the code of release 0b54480. README.md says how to run it."""

import json
import os
import runpy
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import chdir, closing
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import docx
import reading
from core.documents import open_document
from core.edits import AcceptRequest
from reading import ATTRIBUTE, TINY_BASE, inkfill

from core.store import Store
from inkfill import Engine, FillRequest, Settings

HERE = Path(__file__).resolve().parent
RELEASE = Path(sys.modules["inkfill"].__file__).parent
WEATHER = {
    "stormy": ["Thunder shook", "Hail battered", "A gale ripped through", "Lightning struck", "Heavy rain flooded"],
    "calm": ["Sunshine warmed", "A soft breeze crossed", "Mild air filled", "Clear skies hung over", "Dew settled on"],
}


def make_attribute():
    """Three versions, of which the second is live, so that the newest cannot pass for the live one."""
    places = ["the harbour", "the valley", "our garden", "the old town"]
    for count in (2, 3, 4):
        lines = [
            f"{label}: {start} {place}." for label in WEATHER for place in places[:count] for start in WEATHER[label]
        ]
        Path("examples.txt").write_text("\n".join(lines))
        inkfill("attributes", "create", ATTRIBUTE, "--file", "examples.txt", "--replace")
    inkfill("attributes", "rollback", ATTRIBUTE)


def make_drafts(store):
    document, file = docx.Document(), BytesIO()
    document.add_heading("The crossing", 1)
    document.add_paragraph("The ferry left ").add_run("___ that night.").bold = True
    document.save(file)
    writer, original = store.local_writer, file.getvalue()
    state = {"named": True, "settings": {"note": "A ferry in winter."}, "blanks": [], "file": None}
    store.drafts.create(writer, "The crossing", open_document(original, "crossing.docx"), state, original)
    draft = store.drafts.create(writer, "Café notes 🌧", "First words.", state)
    store.drafts.save(writer, draft.id, draft.revision, "“Naïve,” she said.\n\n\tIt was [word: 雨] ___. 🌧\n")


def make_edits(store):
    engine = Engine()

    def accept(result, attributes, source):
        fills = getattr(result, source)[0].fills
        request = AcceptRequest(draft=result.draft, fills=fills, attributes=attributes, source=source, result=result)
        return store.edits.add(store.local_writer, request)

    stormy, negative = [f"{ATTRIBUTE}:stormy"], ["sentiment:negative"]
    result = engine.fill(FillRequest(draft="The sky was ___. The sea grew [word].", attributes=stormy, seed=1))
    first = accept(result, stormy, "steered")
    result = engine.fill(FillRequest(draft="The room was ___.", attributes=negative, seed=2))
    accept(result, negative, "unmodified")
    result = engine.rewrite(FillRequest(draft="The soup was wonderful.", attributes=negative, seed=3))
    accept(result, negative, "steered")
    own = AcceptRequest(draft="=🌧 The day was ___.", fills=["wild, “wet”"], attributes=stormy, source="edited")
    store.edits.add(store.local_writer, own)
    visit = AcceptRequest(draft="The night was ___.", fills=["still"], source="edited", consent=True)
    store.visitors.accept(store.visitors.writer(reading.VISITOR_TOKEN), visit)
    inkfill("attributes", "relabel", ATTRIBUTE, f"{first}.1", "calm")
    inkfill("attributes", "exclude", ATTRIBUTE, f"{first}.2")


def make_studies(store):
    rows = ["item,system,text,attribute"]
    for item, thing in enumerate(["room", "towel", "carpet"], 1):
        rows += [f"{item},ours,The {thing} was damp.,sentiment:negative", f"{item},plain,The {thing} was clean.,"]
    Path("outputs.csv").write_text("\n".join(rows))
    desk, random = store.studies.rating, Random(0)

    def rate(link, rater, token, most=100):
        desk.join(link, rater, token)
        view = desk.view(link, token)
        while (item := view.get("item")) and item["position"] <= most:
            choices = [1, 2, 3] if len(item["texts"]) == 2 else [4, 5] if "damp" in item["texts"][0] else [1, 2, 3]
            answers = {criterion: random.choice(choices) for criterion in item["criteria"]}
            view = desk.answer(link, token, item["position"], item["revision"], answers)
        if not item:
            desk.finish(link, token)

    for name, design, checks in [("pairs", "preference", 1), ("pilot", "ratings", 0)]:
        options = ["--design", design, "--checks", checks, "--target", 4, "--min-seconds", 0, "--hold-minutes", 0.02]
        link = inkfill("study", "create", name, "--file", "outputs.csv", *options).strip().partition("study=")[2]
        for number in range(3):
            rate(link, f"rater-{number}", f"{checks}{number}" * 16)
    rate(link, "rater-unfinished", reading.UNFINISHED_RATER_TOKEN, most=2)
    time.sleep(2)  # The last rater's hold runs out, so that no answer depends on when it is read.
    inkfill("study", "exclude", "pairs", "rater-2")
    inkfill("study", "close", "pairs")
    inkfill("study", "offer", "pilot")


def make_adapter():
    """Training records a folder by its whole path, so the tiny base is put in a private hub cache under a hub name."""
    runpy.run_path(str(RELEASE / "tests/core/conftest.py"))["write_tiny_t5"](Path(TINY_BASE))
    cached, commit = Path("training/hub", f"models--{TINY_BASE.replace('/', '--')}"), "0" * 40
    shutil.copytree(TINY_BASE, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    # One word is all that it learns, so its best fill does not depend on the seed or on how fills are drawn.
    rows = [json.dumps({"text": " ".join(["storm"] * length) + "."}) for length in range(4, 24)]
    Path("training/pages.jsonl").write_text("\n".join(rows))
    command = [sys.executable, "-m", "app.cli", "train", "--model", TINY_BASE, "--data", "pages.jsonl"]
    command += ["--out", "../my-model", "--masking", "word", "--tokens", "20000", "--learning-rate", "0.01"]
    offline = {"HF_HUB_CACHE": str(Path("training/hub").resolve()), "HF_HUB_OFFLINE": "1"}
    subprocess.run(command, cwd="training", env=os.environ | offline, check=True)


def drop_shipped_attributes(file):
    """They take 11 MB, and Inkfill adds them again whenever they are missing."""
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("DELETE FROM live_discriminators WHERE name != ?", [ATTRIBUTE])
        database.execute("DELETE FROM discriminators WHERE origin = 'shipped'")
        database.execute("VACUUM")


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def make():
    os.environ["INKFILL_HOME"] = str(Path("home").resolve())
    make_attribute()
    with closing(Store.open(Settings())) as store:
        make_drafts(store)
        make_edits(store)
        make_studies(store)
    Path("backups").mkdir()
    backup = inkfill("backup", "backups").strip()
    inkfill("attributes", "export", ATTRIBUTE, "weather.safetensors")
    expected = {name: read() for name, read in reading.PARTS.items()} | {"scores": reading.read_scores()}
    os.environ["INKFILL_CACHE"] = str(Path("cache").resolve())
    make_adapter()
    expected["fills"] = {"adapter": reading.best_fill("my-model"), "base": reading.best_fill(TINY_BASE)}
    drop_shipped_attributes("home/inkfill.db")
    drop_shipped_attributes(backup)
    with tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
        for name in ("home", "backups", "weather.safetensors", "my-model", TINY_BASE):
            archive.add(name, filter=anonymous)
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        make()
