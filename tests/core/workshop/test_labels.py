from dataclasses import replace

import pytest

from core.attributes.labels import shown_aim
from core.attributes.library import as_version
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from core.files.texts import Row
from core.workshop.workshop import name_for_tone
from tests.core.workshop.conftest import SUBJECTS


def relabelled(rows, *names):
    typed = dict(zip(SUBJECTS, names, strict=True))
    return [Row(row.text, typed[row.label]) for row in rows]


@pytest.mark.parametrize("names", [("-1", "1", "0"), ("Sci-Fi", "Very good", "snake_case"), ("<=5", "A-", "1,5")])
def test_labels_are_shown_as_typed_also_after_export(workshop, own_library, rows, names):
    made = workshop.create("mark", relabelled(rows, *names))
    assert sorted(made.shown.values()) == sorted(names)
    assert workshop.import_file(workshop.export("mark"), "copy").shown == made.shown
    assert {shown_aim(own_library, f"mark:{label}=2") for label in made.labels} == {f"mark: {n}" for n in names}


def test_the_commonest_spelling_of_a_label_is_shown(workshop, rows):
    rows = relabelled(rows, "Open sea", "farm", "city")
    made = workshop.create("place", [Row(rows[0].text, "open_SEA"), *rows[1:]])
    assert made.shown["open-sea"] == "Open sea"


def test_different_labels_are_never_merged_silently(workshop, rows):
    with pytest.raises(InkfillError, match="'-' and '--' differ only in punctuation"):
        workshop.create("mark", relabelled(rows, "-", "--", "+"))


def test_shipped_labels_have_readable_names(workshop, own_library):
    assert shown_aim(own_library, "field:q-bio") == "field: quantitative biology"
    assert workshop.import_file(workshop.export("field"), "copy").shown["cs"] == "computer science"
    assert [shown_aim(own_library, each) for each in ("sea-like", "field:none")] == ["sea-like", "field:none"]


def test_a_tone_becomes_an_attribute_that_says_a_model_wrote_it_and_retrains(store, workshop, own_library, write):
    toned, plain = write(SUBJECTS["sea"], 30), write(SUBJECTS["city"], 30)
    made = workshop.create_from_tone(" Salty,  and brisk", [*toned, "", plain[0]], plain, model="lm", unkind=True)
    assert (made.name, made.labels, made.kind, made.held_out) == ("salty-and-brisk", ["in-tone", "plain"], "tone", 59)
    assert own_library.target(["salty-and-brisk:in-tone"]).aims[0].unkind
    for text in write("kelp reef brine dinghy tide", 20):
        asked = ["salty-and-brisk:in-tone"]
        store.edits.add("", AcceptRequest(draft="The ___", fills=[text[4:]], attributes=asked, source="steered"))
    assert workshop.retrain(made.name).accepted
    copy = workshop.import_file(workshop.export(made.name), "copy")
    assert "model-written: lm wrote them for the tone “Salty, and brisk”" in copy.notes[0]
    with pytest.raises(InkfillError, match="too few different sentences: 1 in the tone"):
        workshop.create_from_tone("dry", toned[:1] * 9, plain, model="lm")
    assert name_for_tone("warm, wry and a little bit melancholy") == "warm-wry-and-a-little-bit"


def test_the_name_tone_is_refused_only_for_a_new_attribute(store, workshop, own_library, rows):
    with pytest.raises(InkfillError, match="kept for tones"):
        workshop.create("Tone", rows)
    workshop.create("place", rows)
    store.discriminators.add(as_version(replace(own_library.live("place")[0], name="tone")), "created", None)
    assert workshop.create("tone", rows[1:], replace=True).version == 2
    exported = workshop.export("tone")
    workshop.delete("tone")
    assert workshop.import_file(exported).name == "tone"
