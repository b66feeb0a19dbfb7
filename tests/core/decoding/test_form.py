import pytest

from core.decoding.form import Form
from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank
from core.infillers.profile import SPAN_MODEL
from core.networks.t5.checkpoint import T5_BASE, Checkpoint


@pytest.fixture(scope="module")
def allows():
    vocabulary = Checkpoint(T5_BASE).vocabulary

    def check(draft, fill, kind="phrase", avoid=(), **asked):
        """Whether decoding could produce the fill, token by token."""
        rules = FillRules(OpenBlank(0, kind, **asked), *draft.split("___"), avoid, SPAN_MODEL, vocabulary.normalise)
        form, text = Form(rules, vocabulary), ""
        for token in vocabulary.encode(fill):
            if not (form.choices(text, 0)[token] and form.admits(text := text + vocabulary.pieces[token])):
                return False
        return form.may_end(text, 0)

    return check


WALK = "He stood for a while under the lamp by the door. He counted the coins in his pocket twice."
STORY = "Tom locked the shop. ___ Then he cycled home."


@pytest.mark.parametrize(
    ("draft", "kind", "good", "bad"),
    [
        ("It was ___.", "phrase", "a dreadful, half-hearted mess", "bad bad"),
        ("It was ___.", "phrase", "Tom's idea", "bad and bad"),
        ("It was ___.", "phrase", "cold", "cold and"),
        ("It was ___.", "phrase", "cold", "cold. It rained"),
        ("It was ___.", "phrase", "cold", "was cold"),
        ("It was ___.", "phrase", "cold", "cold,"),
        ("It was ___.", "word", "well-made", "very cold"),
        ("It was a ___ day.", "phrase", "useful", "awful"),
        ("It was an ___ day.", "phrase", "honest", "bad"),
        ("It was ___ day.", "phrase", "a", "a good day"),
        ("___ went home.", "phrase", "She", "she"),
        ('"Why?" ___ asked.', "phrase", "she", ","),
        ("Pack these: eggs, ___, rope.", "phrase", "milk", "eggs"),
        ("He was a ___-minded clerk.", "phrase", "narrow", "kind and narrow"),
        (STORY, "sentence", "Mr. Lee waved at him.", "It was late. He ran."),
        (STORY, "sentence", "It was late.", "It was late"),
        (STORY, "sentence", "It was late.", "So."),
        (STORY, "paragraph", f"{WALK} Nobody else was out.", f"{WALK} He saw nobody else."),
        (STORY, "sentence", "It was late.", "Tom locked the shop."),
        (STORY, "sentence", "It was late.", "He locked the shop."),
        (STORY, "sentence", '"Good night," he said.', '"Good night, he said.'),
        (STORY, "sentence", "It cost $5 in all.", "It cost a lot.So it did."),
    ],
)
def test_form(allows, draft, kind, good, bad):
    assert allows(draft, good, kind)
    assert not allows(draft, bad, kind)


def test_avoided_words_and_phrases(allows):
    avoid = ("Nice", "very good", "café")
    assert [allows("It was ___.", fill, avoid=avoid) for fill in ("good", "nicely done")] == [True, True]
    assert not any(allows("It was ___.", fill, avoid=avoid) for fill in ("so nice", "very good", "a café", "nice-ish"))


def test_lengths_and_dismissed_fills(allows):
    fills = ["cold", "very cold", "very cold and wet"]
    assert [allows("It was ___.", fill, min_words=2, max_words=3) for fill in fills] == [False, True, False]
    assert [allows("It was ___.", fill, dismissed=frozenset(["Cold"])) for fill in fills] == [False, True, True]


def test_no_listed_slur_can_be_written(allows):
    from core.text.word_lists import listed

    assert not any(allows("They are ___.", slur) for slur in listed("blocked", "slurs"))
