import pytest

from core.decoding.windows import OpenBlank, Prose
from core.infillers.profile import SPAN_MODEL
from core.text.draft import find_blanks
from core.text.sentences import sentence_around
from core.text.typography import Typography


def read(draft, note=""):
    found = find_blanks(draft)
    prose = Prose(draft, [(blank.start, blank.end) for blank in found], [blank.kind for blank in found], note)
    return prose, [OpenBlank(i, b.kind, b.keywords, stop=prose.stops[i]) for i, b in enumerate(found)]


def shown(draft, note=""):
    prose, blanks = read(draft, note)
    group = prose.group(blanks, {})[0]
    return "#".join(prose.window(group, blanks[len(group) :], {}).template.texts)


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("Pack these:\n- eggs\n- ___\n- rope", "Pack these: eggs, #, rope."),
        ("# Title\nIt was **___**.", "Title. It was #."),
        ("It was a\r\nvery ___\tday", "It was a very # day."),
        ("Tom left. ___. It rained.", "Tom left. # It rained."),
        ("Tom left. ___? No.", "Tom left. #? No."),
        ("Tom left. [sentence: storm, oak tree] It rained.", "Tom left. # storm# oak tree# It rained."),
        ("The soup was ___ ___.", "The soup was #."),
        ("a\1b\2c is ___.", "a b c is #."),
    ],
)
def test_what_the_model_is_shown(draft, expected):
    assert shown(draft).replace("# .", "#.") == expected


def test_the_note_enters_every_window():
    prose, blanks = read("It was ___. " + "Time passed by. " * 200 + "It was ___.", "Mina, a pilot in Oslo")
    for blank in blanks:
        assert prose.window([blank], [], {0: "late"}).texts[0].startswith("Mina, a pilot in Oslo. ")


def test_windows_are_small_and_later_ones_see_earlier_fills():
    prose, blanks = read("The cat was ___. " * 120)
    groups = prose.group(blanks, {})
    assert [len(group) for group in groups] == [5] * 24
    window = prose.window(groups[10], blanks[55:], {index: f"number{index}" for index in range(50)})
    assert "number49" in window.texts[0]
    assert sum(map(len, window.texts)) <= SPAN_MODEL.window_characters


def test_a_text_without_spaces_is_cut_too():
    assert len(shown("x" * 100_000 + " ___ " + "y" * 100_000)) <= SPAN_MODEL.window_characters + 1


def test_sentence_around():
    assert sentence_around("One. Dr. Lee was ", "late", " and ... today. Two.") == ("Dr. Lee was ", " and ... today.")
    assert sentence_around("One. ", "It rained.", " Two.") == ("", "")


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("Muñoz said “it’s so”.", "“It’s Muñoz,” I said"),
        ('Munoz and Muñoz said "so".', '"It\'s Munoz," I said'),
        ("He said ‘it’s so’.", "‘It’s Munoz,’ I said"),
    ],
)
def test_fills_take_the_drafts_spelling_and_quotes(draft, expected):
    assert Typography(draft, lambda word: word.replace("ñ", "n"))('"It\'s Munoz," I said') == expected
