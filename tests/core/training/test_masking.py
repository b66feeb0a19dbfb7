from random import Random

import pytest

from core.text.sentences import sentences
from core.training.masking import mask

STORY = 'Mr. Lee kept bees. They lived by the old oak tree. "Stay back," he said. A storm came in June. The hives held.'


def restore(example):
    return "".join(text + fill for text, fill in zip(example.template.texts, [*example.fills, ""], strict=True))


@pytest.mark.parametrize(
    ("masking", "roles"),
    [
        ("word", {"word"}),
        ("ngram", {"phrase", "link"}),
        ("sentence", {"sentence", "lead", "link", "tail"}),
        ("paragraph", {"paragraph", "lead", "link", "rest"}),
    ],
)
def test_fills_put_back_give_the_text(masking, roles):
    examples = [mask(STORY, [masking], 0.2, Random(seed)) for seed in range(200)]
    assert {restore(example).replace(" ", "") for example in examples} == {STORY.replace(" ", "")}
    assert {role for example in examples for role in example.template.roles} == roles
    for example in examples:
        for fill, role in zip(example.fills, example.template.roles, strict=True):
            assert role != "sentence" or fill in sentences(STORY)
            assert role != "word" or " " not in fill


def test_the_rate_sets_how_much_is_masked():
    def masked(rate):
        return sum(len(" ".join(mask(STORY, ["ngram"], rate, Random(seed)).fills).split()) for seed in range(100)) / 100

    assert 0.1 * 23 <= masked(0.1) < 0.25 * 23
    assert 0.4 * 23 < masked(0.5) < 0.6 * 23


def test_one_sentence_is_too_short_for_sentence_masking():
    assert mask("Bees hum all day.", ["sentence"], 0.2, Random(0)) is None


def test_anchors_leave_two_content_words_of_one_clause():
    examples = [mask(STORY, ["anchors"], 0.2, Random(seed)) for seed in range(20)]
    assert {" ".join(restore(example).split()) for example in examples} == {"They lived by the old oak tree."}
    for example in examples:
        kept = " ".join(example.template.texts).replace(".", "").split()
        assert len(kept) == 2 and set(kept) <= {"lived", "old", "oak", "tree"}
        assert all(example.fills) and set(example.template.roles) == {"phrase"}
    assert mask("Bees hum all day.", ["anchors"], 0.2, Random(0)) is None
