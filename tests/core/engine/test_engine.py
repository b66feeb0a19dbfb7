"""The engine's logic, on a tiny model with random weights: the rules must hold whatever the model says."""

from contextlib import suppress
from threading import Event, Timer
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base import limits
from core.base.errors import InkfillError, Stopped
from core.base.lru import empty_caches
from core.base.schema import FillRequest, validate
from core.decoding import sampling_proposer
from core.networks.t5.network import Tree

TEXT = st.text(st.sampled_from(list('ab Z.,\t\r\n"“’*#-é東🙂\0\1')), max_size=12)
BLANK = st.sampled_from(["___", "[word]", "[phrase]", "<mask>", "[sentence]", "[phrase: rain]"])


@pytest.fixture
def fill(tiny_engine, tiny):
    return lambda draft, **asked: tiny_engine.fill(FillRequest(draft=draft, model=tiny, **{"seed": 0} | asked))


@settings(max_examples=25)
@given(st.lists(st.tuples(TEXT, BLANK), min_size=1, max_size=4), TEXT)
def test_text_outside_the_blanks_never_changes(tiny_engine, tiny, parts, end):
    draft = "Tom " + "".join(f"{text} {blank} " for text, blank in parts) + end
    result = tiny_engine.fill(FillRequest(draft=draft, model=tiny, seed=0, candidates=2))
    assert [draft[blank.start : blank.end] for blank in result.blanks] == [blank for _, blank in parts]
    for candidate in result.unmodified:
        filled = "".join(f"{text} {fill} " for (text, _), fill in zip(parts, candidate.fills, strict=True))
        assert candidate.text == "Tom " + filled + end
        assert all(fill and fill == " ".join(fill.split()) for fill in candidate.fills)


def test_a_seed_gives_one_result_cached_or_not(fill):
    first = fill("The ___ sat on the ___.")
    cached = fill("The ___ sat on the ___.")
    empty_caches()
    assert first.unmodified == cached.unmodified == fill("The ___ sat on the ___.").unmodified
    assert first.unmodified != fill("The ___ sat on the ___.", seed=1).unmodified


def test_a_blank_whose_fills_do_not_end_costs_little_more_than_its_budget(fill, monkeypatch):
    def tokens_read():
        empty_caches()
        with mock.patch.object(Tree, "grow", autospec=True, side_effect=Tree.grow) as grow, suppress(InkfillError):
            fill("The cat sat on [phrase].", options={0: {"min_words": 80}})
        return sum(len(call.args[2]) for call in grow.call_args_list)

    monkeypatch.setitem(sampling_proposer._TOKENS_A_FILL, "phrase", 5)
    bounded = tokens_read()
    monkeypatch.setitem(sampling_proposer._TOKENS_A_FILL, "phrase", 10**6)
    # 32 fills are drawn. After that, each of at most three attempts has three beams of at most 131 tokens.
    assert bounded <= 32 * (5 + 1) + 3 * 3 * 131 < tokens_read()


def test_120_blanks_stream_in_order(tiny_engine, tiny):
    steps = list(tiny_engine.stream(FillRequest(draft="The cat was [word]. " * 120, model=tiny, seed=0, candidates=1)))
    assert [step.done for step in steps] == list(range(5, 121, 5))
    early, final = steps[0].result.unmodified[0].fills, steps[-1].result.unmodified[0].fills
    assert early == final[:5] + ["[word]"] * 115
    assert "[word]" not in final


def test_stop(tiny_engine, tiny):
    stop = Event()
    stream = tiny_engine.stream(FillRequest(draft="The cat was [word]. " * 12, model=tiny), stop)
    next(stream)
    stop.set()
    with pytest.raises(Stopped):
        next(stream)


def test_a_request_that_waits_its_turn_can_be_stopped(tiny_engine, tiny):
    stop = Event()
    Timer(0.05, stop.set).start()
    with tiny_engine._turn(None), pytest.raises(Stopped):
        next(tiny_engine.stream(FillRequest(draft="The cat was ___.", model=tiny), stop))


def test_locked_fills_stay(fill):
    result = fill("The ___ sat on the ___.", locked={0: "Ünïcorn 🙂"})
    assert [candidate.fills[0] for candidate in result.unmodified] == ["Ünïcorn 🙂"] * 3
    assert len({candidate.text for candidate in result.unmodified}) == 3
    (only,) = fill("The [phrase: rain] fell.", locked={0: "cat"}).unmodified
    assert only.text == "The cat fell."
    assert 0 < only.fluency < 1


def test_a_note_says_when_keywords_are_missing(fill):
    assert "lacks the keyword rain" in fill("The [phrase: rain] fell.", locked={0: "cat"}).notes[0]
    tight = {0: {"max_words": 1, "dismissed": ["rain"]}}
    assert fill("The [phrase: rain] fell.", options=tight).notes == ["The keywords of blank 1 did not fit: rain."]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"draft": ""}, "draft is empty"),
        ({"draft": "___"}, "nothing but blanks"),
        ({"draft": "No gap here."}, "no blank"),
        ({"draft": "Her reply was un___."}, "inside a word"),
        ({"draft": "It \ud83d was ___."}, "broken character"),
        ({"attributes": ["sentiment:cross"]}, "no label 'cross'. Its labels are: very-negative"),
        ({"attributes": ["sentiment"]}, "needs a label"),
        ({"attributes": ["mood:sad"]}, "no attribute called 'mood'"),
        ({"attributes": ["sentiment:negative=nan"]}, "must be a number"),
        ({"relevance": 7}, "relevance: input should be less than or equal to 1"),
        ({"draft": "It was [word].", "options": {0: {"min_words": 80}}}, "a word cannot be 80 words long"),
        ({"draft": "It was [phrase: heavy rain].", "options": {0: {"max_words": 1}}}, "contradicts its keywords"),
        ({"options": {0: {"min_words": 3, "max_words": 2}}}, "min_words is above max_words"),
        ({"locked": {3: "x"}}, "locked names blank 3"),
        ({"draft": "It was [phrase: rain].", "avoid": ["Rain"]}, "never to suggest"),
        ({"method": "gradient", "model": "bert"}, "no history for gradient steering"),
        ({"draft": "a" * limits.DRAFT_CHARACTERS + " ___"}, "the limit is 750,000"),
        ({"draft": "a ___ " * (limits.BLANKS + 1)}, "the limit is 250"),
    ],
)
def test_bad_input_is_refused_before_any_model_loads(tiny_engine, monkeypatch, asked, message):
    monkeypatch.setattr(tiny_engine, "_load", None)
    with pytest.raises(InkfillError, match=message):
        tiny_engine.fill(validate(FillRequest, {"draft": "It was ___."} | asked))
