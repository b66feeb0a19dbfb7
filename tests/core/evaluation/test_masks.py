from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.errors import InkfillError
from core.evaluation.comparison.masks import clause, mask_around_anchors, mask_runs, mask_sentence
from core.text.draft import find_blanks, splice
from core.text.sentences import sentences

TEN = "One two three, four five six seven eight nine ten."
STORY = "Ann saw a storm. It was so. Dr. Lee hid under 1,000 oak trees! They went home."


@pytest.mark.parametrize(("rate", "blanks", "masked"), [(0.3, 1, 3), (0.5, 2, 5), (0.01, 3, 3), (0.99, 3, 8)])
def test_runs_have_the_number_of_blanks_and_the_nearest_rate(rate, blanks, masked):
    for seed in range(10):
        found = mask_runs(TEN, rate, blanks, seed)
        assert [blank.kind for blank in find_blanks(found.draft)] == ["phrase"] * blanks
        assert len(" ".join(found.answers).split()) == found.masked == masked


def test_every_layout_of_runs_comes_as_often():
    layouts = Counter("|".join(mask_runs("a b c d e", 0.6, 2, seed).answers) for seed in range(300))
    assert set(layouts) == {"a|c d", "a|d e", "b|d e", "a b|d", "a b|e", "b c|e"} and min(layouts.values()) > 35


def test_anchors_are_two_content_words():
    found = mask_around_anchors("If you bear it, I shall be free of them.", 0)
    assert (found.draft, found.masked, found.words) == ("[phrase] bear [phrase] free [phrase].", 8, 10)


def test_a_clause_is_set_as_a_sentence():
    text = f'"No," said he; but his strength was going, and he was unfit, yet {"very " * 9}unfit. The end.'
    assert clause(text, 0) == "But his strength was going, and he was unfit."


def test_keywords_come_from_the_sentence_that_is_missing_without_them():
    keywords = {}
    for seed in range(40):
        plain, cued = mask_sentence(STORY, False, seed), mask_sentence(STORY, True, seed)
        assert plain.answers == cued.answers == [sentences(STORY)[plain.position - 1]]
        assert plain.draft == STORY.replace(plain.answers[0], "[sentence]")
        keywords.setdefault(cued.position, set()).add(find_blanks(cued.draft)[0].keywords)
    assert keywords[1] == {("Ann", "saw"), ("Ann", "storm"), ("saw", "storm")}
    assert (keywords[2], keywords[4]) == ({()}, {("went", "home")})
    assert {word for pair in keywords[3] for word in pair} <= {"Dr", "Lee", "hid", "oak", "trees"}


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["word", "it's", "\\alpha", "`a b`", "**b**", "É,", "www.a.org", "(1).", "Go!\n"])))
def test_answers_give_the_text_back(pieces):
    text = " ".join(["Two words here.", "More", *pieces])
    for found in (mask_runs(text, 0.5, 2, 1), mask_around_anchors(text, 1), mask_sentence(text, True, 1)):
        assert splice(found.draft, [(b.start, b.end) for b in find_blanks(found.draft)], found.answers) == text


@pytest.mark.parametrize(
    ("masking", "cause"),
    [
        (lambda: mask_runs("Two words.", 0.5, 2, 0), "too few words for 2 blanks"),
        (lambda: mask_around_anchors("It was so good.", 0), "no 2 content words"),
        (lambda: mask_sentence("One sentence only. ...", False, 0), "fewer than two sentences"),
        (lambda: clause("Too short.", 0), "8 to 15 words"),
    ],
)
def test_a_text_that_does_not_suit_the_task_says_why(masking, cause):
    with pytest.raises(InkfillError, match=cause):
        masking()
