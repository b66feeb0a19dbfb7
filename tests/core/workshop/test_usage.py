import pytest
from pydantic import ValidationError
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from core.store.choices import Choice, Tally
from core.workshop.usage import usage


def choice(outcome, column=None, rank=None, version=1, **more):
    usual = {"unmodified": 2, "steered": 2, "model": "t5", "versions": {"mood": version}}
    return Choice(outcome=outcome, column=column, rank=rank, **usual | more)


def counts(rows):
    return {row.name: (row.choices, row.taken.count, row.edited.count, row.passed.count) for row in rows}


def test_choices_are_counted_by_column_rank_model_attribute_and_version(store):
    made = [
        *[choice("accepted", "steered", 0)] * 3,
        choice("edited", "unmodified", 1, version=2),
        choice("passed", model="lm"),
        choice("dismissed", "steered", 1),
        choice("accepted", "unmodified", 0, steered=0, versions={}),
    ]
    for key, each in enumerate(made):
        store.choices.add("writer", str(key), each)
    report = usage(store.choices.tallies())
    assert (report.choices, report.dismissals, report.writers) == (6, 1, 1)
    assert {table: counts(rows) for table, rows in report.tables.items()} == {
        "all": {"All": (6, 4, 1, 1)},
        "column": {"steered": (5, 3, 0, 2), "unmodified": (6, 1, 1, 4)},
        "rank": {
            "steered 1": (5, 3, 0, 2),
            "steered 2": (6, 0, 0, 6),
            "unmodified 1": (6, 1, 0, 5),
            "unmodified 2": (6, 0, 1, 5),
        },
        "model": {"lm": (1, 0, 0, 1), "t5": (5, 4, 1, 0)},
        "attribute": {"No attribute": (1, 1, 0, 0), "mood": (5, 3, 1, 1)},
        "version": {"mood, version 1": (4, 3, 0, 1), "mood, version 2": (1, 0, 1, 0)},
    }
    assert report.tables["all"][0].first.count == 4
    assert report.findings[0].startswith("Neither column is clearly preferred. With both on offer, 3 of the 4 ")
    assert usage([]).findings == []


def test_intervals_agree_with_statsmodels():
    made = [(choice("accepted", "steered", 0, version), taken) for version, taken in ((9, 20), (10, 45))]
    made += [(choice("passed", version=version), passed) for version, passed in ((9, 80), (10, 55))]
    report = usage([Tally("writer", *each) for each in made])
    rate = report.tables["all"][0].taken
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(65, 200, method="wilson"), abs=1e-4)
    low, high = confint_proportions_2indep(45, 100, 20, 100, method="newcomb")
    assert report.findings[0].startswith("Writers prefer the steered column.")
    assert report.findings[1].startswith("Version 10 of mood does better than version 9.")
    assert report.findings[1].endswith(f"+25 points ({100 * low:+.0f} to {100 * high:+.0f}).")


def test_one_busy_writer_does_not_speak_for_all():
    steered, unmodified = choice("accepted", "steered", 0), choice("accepted", "unmodified", 0)
    tallies = [Tally("busy", steered, 100), *(Tally(name, unmodified, 10) for name in "abc")]
    assert usage(tallies).findings[0].startswith("Neither")
    assert usage([Tally("one", each.choice, each.count) for each in tallies]).findings[0].startswith("Writers prefer")


@pytest.mark.parametrize("bad", [("accepted", "steered", 2), ("accepted", "steered"), ("passed", "steered", 0)])
def test_a_choice_of_what_was_not_shown_is_refused(bad):
    with pytest.raises(ValidationError):
        choice(*bad)
