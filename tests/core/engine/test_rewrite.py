"""Rewriting by words: the review with made-up fills, and the whole of it on the real model."""

from core.base.schema import Alternatives, BlankResult, Candidate, FillRequest, Progress
from core.engine.rewrite import untouched
from core.engine.rewrite_review import Review, Sentence
from core.text.draft import splice

DRAFT = "The bed was awful. Tea was dull."
SPANS = [(12, 17), (27, 31)]


def review(candidates, done=2, may_reverse=True, **asked):
    """Reviews candidates with these fills. A sentence is on target unless it has "awful" or "grim"."""
    request = FillRequest(draft=DRAFT, **asked)
    column = [
        Candidate(text=splice(DRAFT, SPANS, fills), fills=fills, relevance=0, fluency=0.5) for fills in candidates
    ]
    offered = [Alternatives(unmodified=fills, steered=fills) for fills in zip(*candidates, strict=True)]
    blanks = [
        BlankResult(start=a, end=b, kind="phrase", alternatives=each)
        for (a, b), each in zip(SPANS, offered, strict=True)
    ]
    result = untouched(request, []).model_copy(update={"blanks": blanks, "unmodified": column, "steered": column})

    def relevances(texts):
        return [0.1 if "awful" in text or "grim" in text else 0.9 for text in texts]

    sentences = [Sentence(0, 18, (SPANS[0],)), Sentence(19, 32, (SPANS[1],))]
    return Review(request, sentences, relevances, may_reverse)(Progress(done=done, total=2, result=result))


def test_a_sentence_that_misses_or_changes_a_fact_gives_way_to_one_that_passed():
    result = review([["grim", "fun"], ["from Paris", "lovely"], ["superb", "5 dollars"]]).result
    assert [each.text for each in result.steered] == [
        "The bed was superb. Tea was fun.",
        "The bed was superb. Tea was lovely.",
    ]
    assert [blank.alternatives.steered for blank in result.blanks] == [["superb"], ["fun", "lovely"]]
    assert result.unmodified[0].fills == ["grim", "fun"]


def test_where_nothing_passes_the_writers_words_stay_and_a_note_says_so():
    progress = review([["grim", "fun"]])
    assert (progress.result.steered[0].text, progress.result.steered[0].relevance) == (
        "The bed was awful. Tea was fun.",
        0.5,
    )
    assert list(progress.note_blanks.values()) == [[0]]


def test_a_reversal_is_marked_in_its_fill_allowed_or_withheld():
    fills = [["truly superb", "really fun"]]
    marked = review(fills).result.steered[0].doubts
    assert [(each.blank, each.start, each.end, each.kind) for each in marked] == [
        (0, 6, 12, "claim"),
        (1, 7, 10, "claim"),
    ]
    assert review(fills, keep_claims=False).result.steered[0].doubts == []
    assert review(fills, may_reverse=False).result.steered[0].text == DRAFT


def test_a_locked_fill_stays_and_an_unfinished_sentence_is_as_typed():
    assert (
        review([["grim", "dull"]], done=1, locked={0: "grim"}).result.steered[0].text
        == "The bed was grim. Tea was dull."
    )


def rewrite(engine, draft, *attributes, **asked):
    return engine.rewrite(FillRequest(draft=draft, attributes=attributes, seed=0, **asked))


def test_only_words_of_tone_change(engine):
    draft = "The bed was uncomfortable. We made a loss of $4,000."
    result = rewrite(engine, draft, "sentiment:positive")
    assert [draft[blank.start : blank.end] for blank in result.blanks] == ["uncomfortable"]
    assert all(each.doubts and each.relevance >= 0.5 for each in result.steered)


def test_notes_say_where_the_careful_model_is_needed(engine):
    for result in (
        rewrite(engine, "Hey guys, can't make it Fri.", "formality:formal"),
        rewrite(engine, "It go wrong.", goal="correct"),
        rewrite(engine, "It went wrong.", instruction="Use the present tense"),
    ):
        assert (result.blanks, result.unmodified[0].text) == ([], result.draft)
        assert bool(result.steered) == bool(result.settings["attributes"])
        assert "needs the careful model" in result.notes[0]
