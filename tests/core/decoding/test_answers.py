import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.decoding.answers import declines, find_fill
from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank, Rewrite
from core.infillers.profile import CHAT_MODEL

TENT = "We camped by the lake. The tent took an hour and ___, so we slept in the car. It was cold."
CAKE = "I left the cake outside. ___ By then it was gone."
SPEECH = 'He shook his head. "___"\n\n"What time is his flight?"'


def rules_for(draft, kind, **options):
    before, after = draft.split("___")
    stop = after[0] if kind == "sentence" and after[:1] in tuple(".,?!") else ""
    return FillRules(OpenBlank(0, kind, stop=stop, **options), before, after, (), CHAT_MODEL)


def taken(answer, rules, cut=False):
    found = find_fill(answer, rules, cut)
    return rules.finish(found.fill) if found and rules.accepts(found.fill) else None


@pytest.mark.parametrize(
    "answer",
    [
        "leaked badly",
        "Leaked badly.",
        '"leaked badly"',
        "and leaked badly,",
        "The tent took an hour and leaked badly, so we slept in the car.",
        "The tent took an hour and **leaked badly**, so we slept in the car.",
        "the tent took an hour and leaked badly, so we slept outside.",
        "The tent took an hour and leaked badly.",
        TENT.replace("___", "leaked badly"),
        f"<text>{TENT.replace('___', 'leaked badly')}</text>",
        "Sure! Here is the text:\n\nThe tent took an hour and leaked badly, so we slept in the car.\n\nEnjoy it.",
    ],
)
def test_a_phrase_is_found_however_much_of_the_draft_is_repeated(answer):
    assert taken(answer, rules_for(TENT, "phrase")) == "leaked badly"


@pytest.mark.parametrize(
    ("draft", "kind", "answer", "fill"),
    [
        (CAKE, "sentence", "Missing: A magpie ate it.", "A magpie ate it."),
        (CAKE, "sentence", "**Missing sentence:**\nA magpie ate it. Then it flew off.", "A magpie ate it."),
        (CAKE, "sentence", CAKE.replace("___", "A magpie ate it."), "A magpie ate it."),
        (CAKE, "sentence", '"A magpie ate it."', "A magpie ate it."),
        (CAKE, "sentence", "Here is the point: a magpie ate it.", "Here is the point: a magpie ate it."),
        (SPEECH, "sentence", "Missing: “I’m driving Tom there.”", "I'm driving Tom there."),
        (SPEECH, "sentence", 'Missing: He shook his head. "I am busy."', "I am busy."),
        ('"___," she said.', "sentence", 'Missing: "I am going home," she said.', "I am going home"),
        ("It broke. ___. We left.", "sentence", "Missing: Nobody came.", "Nobody came"),
        ("It broke. ___? We left.", "sentence", "Missing: Who would mend it?", "Who would mend it"),
        ("The room was ___. We left.", "phrase", "The room was damp. So we went.", "damp"),
        ("The ___ was bad.", "word", "The food was bad.", "food"),
        ("The ___ was bad.", "word", "The food was dreadful, so we left.", "food"),
        ("We flew to ___ in May.", "word", "Paris", "Paris"),
        ("I met Sage. I gave it to ___ today.", "word", "Sage", "Sage"),
        ("___ came first.", "phrase", "the old man", "The old man"),
        ("It cost ___ in all.", "phrase", "It cost 1,500.50 dollars in all.", "1,500.50 dollars"),
    ],
)
def test_each_kind_of_blank_gets_its_fill(draft, kind, answer, fill):
    assert taken(answer, rules_for(draft, kind)) == fill


@pytest.mark.parametrize(
    ("draft", "kind", "answer"),
    [
        ("The ___ was bad.", "phrase", "The cat sat on the mat."),
        (TENT, "phrase", TENT.replace("___", "[GAP]")),
        (TENT, "phrase", TENT.replace(" ___", "")),
        (TENT, "phrase", "It leaked. We left"),
        (CAKE, "sentence", "Missing:"),
        (CAKE, "sentence", "I left the cake outside. By then it was gone."),
    ],
)
def test_an_answer_with_no_fill_in_it_gives_none(draft, kind, answer):
    assert taken(answer, rules_for(draft, kind)) is None


def test_an_answer_that_ran_out_of_tokens_keeps_only_its_whole_sentences():
    whole = "The rain came early that year. We stayed in."
    assert taken(f"{whole} Then the", rules_for("Spring\n\n___", "paragraph", min_words=5), cut=True) == whole
    assert taken("The tent took an hour and leaked at", rules_for(TENT, "phrase"), cut=True) is None


@pytest.mark.parametrize(
    "shape", ["{}", '"{}"', "<text>{}</text>", "Here is the rewritten text:\n\n{}\n\nI made it formal."]
)
def test_a_rewrite_loses_its_wrapping_and_keeps_its_markup(shape):
    rules = rules_for("___", "sentence", like="hey, the **2** boxes never came. Chase them.", rewrite=Rewrite())
    text = "The **2** boxes did not arrive. Please follow them up."
    assert taken(shape.format(text), rules) == text


@pytest.mark.parametrize(
    ("answer", "fill"),
    [("Night fell, and birds ate the cake.", "Night fell."), ("A magpie landed on the cake.", "A magpie landed.")],
)
def test_only_in_a_hurry_is_a_long_sentence_cut_short(answer, fill):
    rules = rules_for(CAKE, "sentence", max_words=5)
    assert taken(answer, rules) is None and find_fill(answer, rules, hurry=True).fill == fill


def test_a_model_s_refusal_is_told_from_a_fill_that_declines():
    rules = rules_for(CAKE, "sentence")
    assert declines("I’m sorry, but I can’t help with that request.", rules)
    assert not declines("Missing: I'm sorry, but I can't help with that.", rules)
    assert not declines("I can't help laughing at it.", rules)


@given(
    st.lists(st.sampled_from([*TENT.split(), *'"*.,\n', "Missing:", "<text>", "İ", "🙂"]), max_size=12),
    st.sampled_from(["word", "phrase", "sentence", "paragraph"]),
    st.sampled_from([TENT, CAKE, SPEECH, "___"]),
    st.booleans(),
)
def test_any_answer_gives_a_place_within_it_or_nothing(parts, kind, draft, cut):
    found = find_fill(answer := " ".join(parts), rules_for(draft, kind), cut)
    assert found is None or (0 <= found.start < found.end <= len(answer) and "\n" not in found.fill)
