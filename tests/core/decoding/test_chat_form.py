import pytest

from core.decoding.chat_form import ChatForm, token_classes
from core.decoding.prompts import prompt_for
from core.decoding.proposer import Lead
from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank, Window
from core.infillers.profile import CHAT_MODEL

PHRASE = OpenBlank(0, "phrase")


class Vocabulary:
    pieces, end = ["", " and"], 0


def form_before(after):
    return ChatForm(FillRules(PHRASE, "The room was ", after, (), CHAT_MODEL), token_classes(Vocabulary()))


@pytest.mark.parametrize(
    "after, text, admitted",
    [
        (" and cheap too.", " clean and", True),
        (" and cheap too.", " clean and cheap", False),
        (" and ... too.", " clean", True),
        (" and ... too.", " clean and", False),
        (" and ... too.", " sand", True),
        (", ... and cheap.", " clean,", False),
        (" wasn't ... at all.", " it wasn't", False),
    ],
)
def test_a_phrase_may_not_run_on_into_the_next_words_or_the_next_blank(after, text, admitted):
    assert form_before(after).admits(text) == admitted


@pytest.mark.parametrize("before, opening", [("", "It begins:\n"), ("We left. It was ", "It was")])
def test_the_answer_for_a_phrase_is_always_begun(before, opening):
    assert prompt_for(Lead(Window((before, " too late."), (PHRASE,), 1))).opening == opening


@pytest.mark.parametrize("after, crowded", [(" and ... too.", True), (" too.", False), (" too." * 20 + " ...", False)])
def test_a_blank_is_crowded_only_by_one_that_follows_closely(after, crowded):
    assert form_before(after).crowded == crowded
