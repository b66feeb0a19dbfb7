"""The keep design, from drafts to its report and export."""

import csv
import io

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from core.base.errors import InkfillError
from core.studies import display, plots
from core.studies.drafts import Batch, Recipe
from core.studies.outputs import prepare, read_outputs
from core.studies.plan import Plan
from core.studies.records import Output
from core.studies.statistics import Sample, share
from tests.app.fake_engine import FakeEngine
from tests.core.studies.making import Sitter, add, create, export, outputs, report

KEEP = Plan(design="keep")
REQUESTS = b"""draft,attribute,note,goal,task,group,original
The room was ___.,sentiment:negative,A hotel review.,,,word,The room was snug.
It felt ___.,,,,,word,It felt odd.
The soup was lovely.,sentiment:negative,,,Rewrite,rewrite,The soup was poor.
The bed was cold.,sentiment:positive,,Shorter,,rewrite,It was cold.
"""


def filled(data=REQUESTS, systems=("lm", "careful:unmodified", "server", "human")):
    batch, engine = Batch(data, "drafts.csv", Recipe(systems=list(systems), seed=1), KEEP), FakeEngine()
    list(batch.run(engine.fill, lambda request: list(engine.stream_rewrite(request))[-1].result))
    return batch.outputs, engine.requests


def test_each_system_gives_what_a_writer_would_see_first():
    made, requests = filled()
    assert [output.text for output in made if output.system == "lm:guided"] == [
        "The room was dreadful.",
        "It felt plain.",
        "The soup was dreadful.",
        "The bed was lovely.",
    ]
    assert {request.model for request in requests} == {"lm", "careful", "server"}
    assert [(r.note, r.goal) for r in requests if r.model == "lm"] == [
        ("A hotel review.", None),
        ("", None),
        ("", None),
        ("", "shorter"),
    ]


def test_raters_see_the_same_request_with_every_system_and_nothing_else(store):
    sitter = Sitter(store, create(store, filled()[0], design="keep"), "a")
    seen = {}
    while item := sitter.item:
        assert set(item) == {
            "texts",
            "attribute",
            "context",
            "criteria",
            "draft",
            "asked",
            "position",
            "revision",
            "choices",
        }
        assert seen.setdefault(item["draft"], item["asked"]) == item["asked"]
        sitter.answer(1)
    assert seen == {
        "The room was ___.": [["Tone or topic", "sentiment: negative"], ["The writer's notes", "A hotel review."]],
        "It felt ___.": [],
        "The soup was lovely.": [["Task", "Reword it"], ["Tone or topic", "sentiment: negative"]],
        "The bed was cold.": [["Task", "Make it shorter"], ["Tone or topic", "sentiment: positive"]],
    }
    assert "1 of 4 not steered" in report(store).methods


def test_a_draft_on_one_row_is_shown_for_every_system(store):
    texts = read_outputs(b"item,system,text,draft\n1,a,It is hot.,It is ___.\n1,b,It is wet.,\n", "outputs.csv")
    sitter = Sitter(store, create(store, texts, design="keep"), "a")
    assert sitter.item["draft"] == sitter.answer(1)["draft"] == "It is ___."


@pytest.fixture
def judged(store):
    """Both raters keep walrus's texts but the last. Neither keeps heron's, for different reasons."""
    texts = [
        Output(
            o.item, o.system, o.text, origin={"draft": "Text ___", "group": "odd" if int(o.item[-1]) % 2 else "even"}
        )
        for o in outputs()
    ]
    study = create(store, texts, design="keep", target=2, checks=1)
    for name, reason in (("a", 2), ("b", 6)):
        Sitter(store, study, name).rate_all(lambda t, why=reason: why if t[0][-1] == "1" else 3 if "3" in t[0] else 1)
    return report(store)


def test_the_report_has_rates_reasons_groups_and_agreement(judged):
    made = judged.as_json()
    assert made["means"] == {"keep": {"walrus": 0.75, "heron": 0}} and made["alpha"] == {"keep": 1}
    assert {system: {r: n for r, n in own.items() if n} for system, own in made["reasons"].items()} == {
        "walrus": {"flow": 2},
        "heron": {"grammar": 4, "filler": 4},
    }
    assert {group: own[0]["mean"] for group, own in made["groups"].items()} == {"even": 1, "odd": 0.5}
    assert all(score["low"] <= score["mean"] < score["high"] < 1 for score in made["scores"])
    assert made["comparisons"][0]["estimate"] == 0.75 and not made["progress"]["flagged"]
    assert display.tables(judged)[0].rows[0][:3] == ["walrus", "6 of 8", "75.0%"]
    assert "whether they would keep each as it is" in judged.methods and "Wilson intervals" in judged.methods
    assert b"filler" in plots.plot(judged, "svg")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_imports_back_to_the_same_report(store, judged, format):
    rows = list(csv.DictReader(io.StringIO(export(store))))
    assert {(row["rating"], row["reason"]) for row in rows} == {
        ("yes", ""),
        ("no", "grammar"),
        ("no", "flow"),
        ("no", "filler"),
    }
    assert add(store, export(store, format), file=f"r.{format}").added == 0
    add(store, export(store, format), "copy", f"r.{format}")
    one, other = judged.as_json(), report(store, "copy").as_json()
    assert all(one[key] == other[key] for key in ("design", "means", "alpha", "reasons"))
    assert one["groups"].keys() == other["groups"].keys()


def test_answers_made_elsewhere_need_no_reason_and_bad_ones_are_named(store):
    header = "item,system,rater,criterion,rating,reason\n"
    add(store, header + "1,a,ann,Keep,YES,\n2,a,ann,keep,No,\n3,a,ann,keep,no,Tone\n")
    assert report(store).results.scores[0].counts == [1, 0, 0, 0, 1, 0, 0, 1]
    for rows, cause in [
        ("4,a,ann,keep,no,dull", "line 2: the reason is 'dull'"),
        ("4,a,ann,keep,no,\n5,a,ann,keep,3,", "line 3: in the keep design"),
        ("4,a,ann,keep,3,", "has the keep design, but ratings.csv has ratings from 1 to 5"),
    ]:
        with pytest.raises(InkfillError, match=cause):
            add(store, header + rows)


def test_what_the_design_cannot_run_is_refused():
    for data, cause in [
        (b"draft,task\nFine.,rewrite", "line 2: a rewrite needs an attribute, a goal or an instruction"),
        (b"draft,task\nIt is ___.,polish", "Make it fill or rewrite"),
        (b"draft,goal\nFine.,nicer", "line 2: goal"),
    ]:
        with pytest.raises(InkfillError, match=cause):
            filled(data, ["lm"])
    with pytest.raises(InkfillError, match="has one question"):
        prepare(Plan(design="keep", criteria=["fluency"]), outputs())
    with pytest.raises(InkfillError, match="more than one draft"):
        prepare(KEEP, [Output("1", system, "A.", origin={"draft": system}) for system in "ab"])


@pytest.mark.parametrize(("kept", "size"), [(0, 20), (3, 19), (20, 20)])
def test_one_rater_s_interval_is_wilson_s_with_the_t_quantile(kept, size):
    """The clustered variance divides by 19, so 20 answers that vary count as 19."""
    estimate = share(Sample((np.arange(20) < kept) * 1.0, np.arange(20), np.zeros(20, int)))
    level = 2 * stats.norm.sf(stats.t.ppf(0.975, 19))
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(kept / 20 * size, size, level, "wilson"))
