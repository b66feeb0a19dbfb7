"""From a file of outputs, or from drafts, to a study."""

from dataclasses import replace
from random import Random

import pytest

from core.base.errors import InkfillError
from core.studies.assignment import check_positions
from core.studies.drafts import Batch, Recipe
from core.studies.outputs import prepare, read_outputs, warnings
from core.studies.plan import Plan
from core.studies.records import Output, Unit
from core.studies.systems import parse_system
from tests.app.fake_engine import FakeEngine
from tests.core.studies.making import outputs

DRAFTS = (
    b"draft,attribute,original\nThe room was ___.,,The room was snug.\nIt felt ___.,sentiment:positive,It felt odd.\n"
)


def read(text):
    return read_outputs(text.encode(), "outputs.csv")


def test_a_file_as_people_save_it_gives_the_clean_file_s_outputs():
    clean = read("item,system,text\n1,Ours,A.\n2,Ours,B.\n")
    assert read("\ufeffMy outputs\r\n\r\nText;ITEM;System\r\nA.;1;Ours\r\n;;\r\n B. ;2; ours\r\nA.;1;Ours\r\n") == clean
    assert clean == [Output("1", "Ours", "A."), Output("2", "Ours", "B.")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,a,One.\n1,a,Two.", "line 3: item 1 already has an output of a, on line 2"),
        ("1,a,", "line 2: text is empty"),
        ("1,,One.", "line 2: system is empty"),
        (f"1,a,{'x' * 10_001}", "line 2: text is over the limit"),
        ("", "holds no output"),
    ],
)
def test_a_bad_row_is_named(rows, cause):
    with pytest.raises(InkfillError, match=cause):
        read(f"item,system,text\n{rows}\n")


def test_the_criteria_follow_the_design_and_the_attributes():
    assert prepare(Plan(), outputs()).plan.criteria == ["fluency", "relevance"]
    assert prepare(Plan(), outputs(attribute="")).plan.criteria == ["fluency"]
    assert prepare(Plan(design="preference"), outputs()).plan.criteria == ["coherence", "fluency", "informativeness"]
    own = prepare(Plan(criteria=["Coherence", "Wit = Is it funny?"]), outputs()).questions
    assert [(q.criterion, len(q.options)) for q in own] == [("coherence", 5), ("wit", 5)]
    assert own[1].prompt == "Is it funny?"


def test_an_attribute_on_one_row_is_shown_for_every_system():
    steered, plain = outputs(items=1)
    assert prepare(Plan(), [steered, replace(plain, attribute="")]).outputs == [steered, plain]


def test_pairs_are_all_of_them_or_those_chosen():
    assert len(prepare(Plan(design="preference"), outputs(2, 3)[:-1]).units) == 3 + 1
    chosen = prepare(Plan(design="preference", pairs=["Otter vs. walrus", "walrus VS otter"]), outputs(1, 3))
    assert chosen.units == [Unit("item-0", "otter", "walrus")]


@pytest.mark.parametrize(
    ("plan", "texts", "cause"),
    [
        ({"criteria": ["wit"]}, outputs(), "no standard criterion called wit"),
        ({"criteria": ["fluency", "relevance"]}, outputs(attribute=""), "item-0 has none"),
        ({"design": "preference"}, outputs(systems=1), "No item has outputs of two systems"),
        ({"design": "preference", "pairs": ["walrus vs crab"]}, outputs(), "with two of: walrus, heron"),
        ({"design": "preference"}, [Output("1", s, "A.", s) for s in "ab"], "more than one attribute"),
        ({"pairs": ["walrus vs heron"]}, outputs(), "preference design"),
        ({}, [Output("1", str(n), "A.") for n in range(31)], "31 systems"),
        ({"target": 500}, outputs(300), "600,000 ratings"),
    ],
)
def test_a_plan_that_cannot_run_is_refused(plan, texts, cause):
    with pytest.raises(InkfillError, match=cause):
        prepare(Plan(**plan), texts)


def test_the_owner_is_warned_of_what_gives_a_system_away():
    new = prepare(Plan(title="Is Walrus best?"), [Output("1", "walrus", "A."), Output("1", "heron", "[heron] B.")])
    assert warnings(new.plan, new.questions, new.outputs) == [
        "The wording that raters read names the system walrus.",
        "Every text of heron holds that name, so raters can tell it apart.",
    ]


def test_checks_are_spread_and_never_first_or_last():
    for units in range(1, 40):
        for checks in (0, 1, 2, 20):
            positions = check_positions(units, checks, Random(units))
            assert len(set(positions)) == min(checks, units // 3)
            assert all(1 < position < units + len(positions) for position in positions)


def test_drafts_are_filled_once_for_each_model_and_method_and_keep_their_origin():
    systems = ["t5", "t5:unmodified", "Human", r"C:\models\mine", "other:gradient"]
    batch = Batch(DRAFTS, "drafts.csv", Recipe(systems=systems, attribute="sentiment:negative", seed=7), Plan())
    engine = FakeEngine()
    assert list(batch.run(engine.fill, None)) == [1, 2, 3, 4, 5, 6]
    assert [(r.model, r.method, r.seed) for r in engine.requests[:3]] == [
        (r"C:\models\mine", "guided", 7),
        ("other", "gradient", 7),
        ("t5", "guided", 7),
    ]
    made = {(output.item, output.system): output for output in batch.outputs}
    assert [made["1", system].text for system in ("t5:guided", "t5:unmodified", "human")] == [
        "The room was dreadful.",
        "The room was plain.",
        "The room was snug.",
    ]
    second = made["2", "t5:guided"]
    assert (second.text, second.origin["seed"], second.origin["versions"]) == ("It felt lovely.", 8, {"model": "fake"})
    assert second.origin["settings"]["attributes"] == ["sentiment:positive"]


@pytest.mark.parametrize(
    ("data", "recipe", "cause"),
    [
        (b"It was ___.\n\nNo blank.\n", {"systems": ["t5:unmodified"]}, "line 3: The draft has no blank"),
        (b"It was ___.", {"systems": ["t5"]}, "line 1: t5:guided needs an attribute"),
        (b"It was ___.", {"systems": ["human"]}, "column called original"),
        (b"It was ___.", {"systems": ["t5:guidd"]}, "In the system t5:guidd, method"),
        (b"It was ___.", {"systems": ["t5"], "attribute": "a:b=-1"}, "without a weight"),
        (b"It was\0 ___.", {"systems": ["t5:unmodified"]}, "null"),
        (b"\n", {"systems": ["t5"]}, "holds no draft"),
    ],
)
def test_bad_drafts_are_refused_before_any_is_filled(data, recipe, cause):
    with pytest.raises(InkfillError, match=cause):
        Batch(data, "drafts.txt", Recipe(**recipe), Plan())


def test_a_fill_that_fails_names_its_system_and_item():
    batch = Batch(DRAFTS, "drafts.csv", Recipe(systems=["t5"], attribute="no:such"), Plan())
    with pytest.raises(InkfillError, match="t5:guided could not fill item 1: There is no attribute"):
        list(batch.run(FakeEngine().fill, None))


def test_raters_judge_the_attribute_that_a_draft_s_blanks_were_steered_to():
    drafts = b"It was [word|sentiment:positive].\nIt was [word|Sentiment:Negative] and ___.\nIt was [word|] and ___."
    batch = Batch(drafts, "drafts.txt", Recipe(systems=["t5", "t5:unmodified"], attribute="sentiment:negative"), Plan())
    assert [output.attribute for output in batch.outputs] == ["sentiment:positive"] * 2 + ["sentiment:negative"] * 4


@pytest.mark.parametrize("blanks", ["[word|a:b] and ___", "[word|a:b, a:c]", "[word|a:b] and [word|a:c]"])
def test_blanks_with_different_attributes_are_refused_if_raters_are_to_judge_one(blanks):
    made = f"It was {blanks}.".encode(), "drafts.txt", Recipe(systems=["t5"], attribute="a:c")
    with pytest.raises(InkfillError, match="line 1: its blanks are steered to a:b and a:c"):
        Batch(*made, Plan())
    assert Batch(*made, Plan(criteria=["fluency"])).outputs[0].attribute == ""


def test_a_colon_in_a_model_s_name_is_not_taken_for_a_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("mine", "unmodified"):
        (tmp_path / folder).mkdir()
    for typed, model, method in [
        ("lm", "lm", "guided"),
        ("lm:unmodified", "lm", "unmodified"),
        ("lm:Owner/Chat-1.7B@relevance=0.9", "lm:Owner/Chat-1.7B", "guided"),
        ("lm:mine", "lm:mine", "guided"),
        ("lm:mine:unmodified", "lm:mine", "unmodified"),
    ]:
        system = parse_system(typed)
        assert (system.model, system.method) == (model, method) and parse_system(str(system)) == system
