import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save

from core.attributes.discriminator import Discriminator
from core.base.errors import InkfillError, Stopped
from core.files.texts import Row
from core.workshop.task import Task


def test_an_attribute_from_examples(workshop, own_library, rows):
    made = workshop.create("My Setting", [Row(row.text, f" {row.label.upper()} ") for row in rows] + rows[:5])
    assert (made.name, made.version, made.labels, made.notes) == ("my-setting", 1, ["city", "farm", "sea"], [])
    assert made.accuracy > 0.9
    assert np.sum(made.confusion, axis=1).tolist() == [30, 30, 30]
    assert {"harbour", "sail", "tide"} <= set(made.telling["sea"])
    scores = own_library.target(["my setting:sea"]).word_scores()
    assert scores["boat"] > scores["ship"] > 0.2 > scores["barn"], "a related word that no example holds gains too"
    assert workshop.describe("my-setting") == made


def test_accuracy_is_held_out_so_random_labels_get_a_warning(workshop, rows):
    labels = np.random.default_rng(0).permutation([row.label for row in rows])
    made = workshop.create("noise", [Row(row.text, str(label)) for row, label in zip(rows, labels, strict=True)])
    assert made.accuracy < 0.5
    assert "little better than guessing" in made.notes[-1]


def test_few_examples_are_said_to_be_few(workshop, own_library, rows):
    assert "too few examples of farm (4)" in workshop.create("few", rows[:34]).notes[0]
    made = own_library.live("few")[0]
    assert len(made.replay) + len(made.held_out) == 34, "what judges a retraining was not fitted on"


@pytest.mark.parametrize(
    ("name", "count", "message"),
    [
        ("x", 32, "the label farm has 2"),
        ("x", 30, "at least two labels"),
        ("a:b", 90, "letters, digits"),
        ("Sentiment", 90, "comes with Inkfill"),
    ],
)
def test_refusals(workshop, rows, name, count, message):
    with pytest.raises(InkfillError, match=message):
        workshop.create(name, rows[:count], replace=True)


def test_a_name_is_replaced_only_on_request_and_can_be_used_again_after_a_delete(workshop, own_library, rows):
    workshop.create("place", rows)
    with pytest.raises(InkfillError, match="already an attribute"):
        workshop.create("place", rows[:60])
    assert own_library.live("place")[0].labels == ["city", "farm", "sea"]
    assert workshop.create("place", rows[:60], replace=True).version == 2
    assert workshop.rollback("place") == 1
    workshop.delete("place")
    workshop.create("place", rows[30:])
    assert own_library.live("place")[0].labels == ["city", "farm"]
    with pytest.raises(InkfillError, match="cannot be deleted"):
        workshop.delete("sentiment")


def test_a_stopped_task_stores_nothing(workshop, own_library, rows):
    task = Task()
    task.stop.set()
    with pytest.raises(Stopped):
        workshop.create("place", rows, task)
    assert "place" not in [each.name for each in own_library.list()]


def test_priors_carry_no_names_profanity_or_tex(workshop, own_library, rows):
    odd = [
        Row(f"Zorblat met Zorblat by the shit $\\lambda + zeta$ \\mathcal{{foo}} quay {n}.", "sea") for n in range(9)
    ]
    workshop.create("place", [*rows, *odd, Row("jessica saw the quay.", "sea")])
    words = set(own_library.live("place")[0].words)
    assert "quay" in words
    assert words.isdisjoint({"zorblat", "jessica", "shit", "zeta", "mathcal", "foo"})


def test_a_voice_and_keywords(workshop, own_library, write):
    voice = workshop.create_voice("mine", [" ".join(write("gloaming thistle heather moor", 70))])
    assert (voice.labels, voice.notes) == (["like", "unlike"], [])
    assert {"gloaming", "thistle"} <= set(voice.telling["like"])
    with pytest.raises(InkfillError, match="too little to learn a voice from: 2 sentences"):
        workshop.create_voice("short", ["It was late. We went home."])
    workshop.create_from_keywords("weather", ["Storm", "rain", "cold wind"])
    scores = own_library.target(["weather:about"]).word_scores()
    assert min(scores["storm"], scores["snow"]) > 0.5 > scores["budget"]
    with pytest.raises(InkfillError, match="carry meaning"):
        workshop.create_from_keywords("empty", ["the", "!"])


def test_export_and_import(workshop, own_library, rows):
    made = workshop.create("place", rows)
    data = workshop.export("place")
    assert workshop.import_file(data, "copy") == replace(made, name="copy")
    assert own_library.live("copy")[0].examples == [(row.text, row.label) for row in rows]


def test_a_damaged_or_foreign_file_is_refused(workshop):
    data = workshop.export("sentiment")
    arrays = load(data)
    fields = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["inkfill"])

    def changed(new_arrays=(), **new_fields):
        return save(arrays | dict(new_arrays), {"inkfill": json.dumps(fields | new_fields)})

    damaged = [b"", b"\x80\x04pickle", data[:-9], save(arrays), changed(labels=["a", "b"]), changed(words=3)]
    damaged += [changed({"bias": arrays["bias"] * np.nan}), changed({"counts": -arrays["counts"]})]
    damaged += [changed(met_by={"negative": ["none"]}), changed({"stray": arrays["bias"]})]
    for each in damaged:
        with pytest.raises(InkfillError, match="not an Inkfill attribute file"):
            workshop.import_file(each, "copy")
    for each, message in ((changed(format=99), "newer Inkfill"), (changed(encoder="gpt2"), "reads the encoder gpt2")):
        with pytest.raises(InkfillError, match=message):
            workshop.import_file(each, "copy")
    first = ("name", "labels", "encoder", "met_by", "unkind", "words")
    released = save(arrays, {"inkfill": json.dumps({"format": 1} | {key: fields[key] for key in first})})
    assert Discriminator.from_bytes(released).words == fields["words"]
