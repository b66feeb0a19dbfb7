import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base import limits
from core.base.errors import InkfillError
from core.text.draft import Blank, check_blanks, find_blanks, hide_markup, splice


def typed(draft):
    return [draft[blank.start : blank.end] for blank in find_blanks(draft)]


@pytest.mark.parametrize(
    "blank", ["___", "________", "[MASK]", "[mask]", "[Blank]", "<mask>", "<MASK>", "__m__", "__M__", "[ phrase ]"]
)
def test_each_spelling_is_a_blank(blank):
    assert find_blanks(f"It was {blank} today.") == [Blank(7, 7 + len(blank), "phrase")]


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [
        ("The movie was ___.", "phrase"),
        ("The ___ baker sold ___ to ___ before ___.", "phrase phrase phrase phrase"),
        ("___ went home early.", "phrase"),
        ("___ and ___", "phrase phrase"),
        ("___ ___ went home.", "phrase phrase"),
        ("The soup was ___ ___.", "phrase phrase"),
        ("Tom locked the shop. ___ Then he cycled home.", "sentence"),
        ("Tom locked the shop. _____. Then he cycled home.", "sentence"),
        ("Tom locked the shop. ___ ___ Then he cycled home.", "sentence sentence"),
        ("Tom locked the shop. ___. ___.", "sentence sentence"),
        ("Tom locked the shop. ___ [word] waited.", "phrase word"),
        ("Tom locked the shop. [sentence] ___", "sentence sentence"),
        ("Tom locked the shop. ___", "sentence"),
        ("Tom locked the shop. ___, he cycled home.", "phrase"),
        ("___ Then he cycled home.", "sentence"),
        ("“Go home.” **___** “No.”", "sentence"),
        ("“___,” she said.", "phrase"),
        ("She met Dr. ___.", "phrase"),
        ("One paragraph.\n\n___\n\nAnother.", "sentence"),
        ("One paragraph.\r\n\r\n___\r\n\r\nAnother.", "sentence"),
        ("Dear Tom,\n___\nYours, Ann", "sentence"),
        ("The line is wrapped and the room was\n___. So we left.", "phrase"),
        ("The line is wrapped and the room was\r\n___. So we left.", "phrase"),
        ("# A title\n___. So we left.", "sentence"),
        ("# ___\n\nSome text.", "phrase"),
        ("Pack these:\n- eggs\n- ___\n- rope", "phrase"),
        ("Pack these:\r\n1. eggs\r\n2. **___**\r\n3. ___", "phrase phrase"),
        ("- Crack the eggs.\n- ___\n- Serve hot.", "sentence"),
        ("| eggs | ___ |", "phrase"),
        ("Really ?  It was ___ , I think . ", "phrase"),
        ("It was **___**.", "phrase"),
        ("A [word] [PHRASE]. [Sentence] [paragraph]", "word phrase sentence paragraph"),
    ],
)
def test_kinds(draft, kinds):
    assert [blank.kind for blank in find_blanks(draft)] == kinds.split()


@pytest.mark.parametrize(
    "draft",
    [
        "Call `a___b` or ``a ` ___ b``.",
        "```\nx = ___\n\n[word]\n```",
        "~~~python\nx = ___\n~~~",
        "It was ___both___ and ___very much so!___",
        "It was __bold__, snake_case, a___b and __init__.",
        "See https://example.com/___/page, www.example.com/a/___ or example.com/___.",
        "A [word](https://example.com/a_(b)) and ![a ___ cat](cat.png).",
        "A [word][1].\n\n[1]: https://example.com/___",
        r"Type \___ or \[word] or \<mask> or \__m__ or \_____.",
        '<a href="___">x</a> <!-- ___ -->',
        "Half typed: __ [wor [sentence: storm <mask",
    ],
)
def test_no_blank(draft):
    assert find_blanks(draft) == []


@pytest.mark.parametrize(
    "draft",
    [
        "It was **___**. `a___b` ___both___ https://example.com/___",
        "A stray ` here.\n\nIt was ___ and ` there.",
        "One.\n\n~~~\n\nIt was ___.\n\n~~~\n\nThree.",
        "```\ncode\n```\nIt was ___.",
        "He typed </s> and <extra_id_0>, then ___.",
        "<img src=x onerror=alert(1)> costs ${1+1} and ___",
        r"A backslash \\___ here.",
    ],
)
def test_one_blank_among_markup(draft):
    assert typed(draft) == ["___"]


def test_keywords_and_attributes():
    blanks = find_blanks("A [sentence: tide pool, Anemone,] [phrase | sentiment:negative] [word: rain | a:b=2, c:d]")
    assert [(blank.kind, blank.keywords, blank.attributes) for blank in blanks] == [
        ("sentence", ("tide pool", "Anemone"), None),
        ("phrase", (), ("sentiment:negative",)),
        ("word", ("rain",), ("a:b=2", "c:d")),
    ]


def test_offsets_count_code_points():
    assert [(blank.start, blank.end) for blank in find_blanks("“it’s ___” — 東京 🙂 ___")] == [(6, 9), (18, 21)]


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("It was **___**, _very_ ~~so~~.", "It was ___, very so."),
        ("# Title\n> quote\n- item\n2. [word: a_b]\n***", "Title\nquote\nitem\n[word: a_b]\n"),
        ("A [link](http://example.com) and `a_b*`.", "A link and a_b*."),
        ("See http://example.com/a. <b>Now</b> <mask>", "See . Now <mask>"),
        (r"Keep \___ and \[word], not ___both___.", "Keep ___ and [word], not both."),
        ("2 * 3, 2*3, snake_case, a < b > c, </s>", "2 * 3, 2*3, snake_case, a < b > c, </s>"),
    ],
)
def test_hide_markup(draft, shown):
    assert hide_markup(draft).replace("\0", "") == shown


@pytest.mark.parametrize(
    ("draft", "message"),
    [
        (" \n", "empty"),
        ("All done.", "no blank"),
        ("___", "nothing but blanks"),
        ("- **___** [word].", "nothing but blanks"),
        ("a ___ " * (limits.BLANKS + 1), "limit is 250"),
        ("A [phrase: a, b, c, d, e].", "5 keywords"),
        (f"A [phrase: {'k' * 81}].", "over 80 characters"),
        ("Her reply was un___.", r"inside a word \(un___\)"),
        ("She was ___ing.", r"inside a word \(___ing\)"),
        ("A cafe\u0301[word].", "inside a word"),
        ("It was [word][word].", "touch"),
    ],
)
def test_refusals_say_what_to_do(draft, message):
    with pytest.raises(InkfillError, match=message):
        check_blanks(draft, find_blanks(draft))


@pytest.mark.parametrize("draft", ["a ___-minded clerk", "It is ___'s.", "東京___です", "So ❤️___🙂", "a ___ " * 250])
def test_allowed_neighbours(draft):
    blanks = find_blanks(draft)
    check_blanks(draft, blanks)
    assert len(blanks) == draft.count("___")


@pytest.mark.parametrize(
    "unit",
    ["_", "[", "[a](", "[word:", "`", "` `` ", "<a ", "<a b='", "<!--", "___a ", "___ ", "- ___\n", "a.", " ", "\n "],
)
def test_hostile_text_of_the_largest_size_finishes(unit):
    draft = "x " + unit * (limits.DRAFT_CHARACTERS // len(unit)) + " x ___"
    assert find_blanks(draft)[-1].end == len(draft)


PIECES = ["___", "__m__", "[word]", "[phrase: a | b:c]", "<mask>", "http://a", "<b>", "```", "- ", "\r\n", "\ud800"]
drafts = st.lists(st.sampled_from([*PIECES, *"_*`\\[]()<>.:|# \n\0aZé東🙂"]) | st.text(max_size=3)).map("".join)


@settings(max_examples=400)
@given(drafts)
def test_blanks_are_ordered_and_never_hidden(draft):
    shown, done = hide_markup(draft), 0
    assert all(seen in (character, "\0") for character, seen in zip(draft, shown, strict=True))
    for blank in find_blanks(draft):
        assert done <= blank.start < blank.end <= len(draft)
        assert shown[blank.start : blank.end] == draft[blank.start : blank.end]
        done = blank.end


@given(drafts, st.text(max_size=5))
def test_text_outside_blanks_never_changes(draft, fill):
    spans = [(blank.start, blank.end) for blank in find_blanks(draft)]
    expected = draft
    for start, end in reversed(spans):
        expected = expected[:start] + fill + expected[end:]
    assert splice(draft, spans, [fill] * len(spans)) == expected


@pytest.mark.parametrize(
    ("draft", "kind", "instruction", "attributes"),
    [
        ("Hi.\n\n[write: decline, since I am on leave]\n\nAnn", "sentence", "decline, since I am on leave", None),
        ("It was [ Write : a colour | sentiment:negative].", "phrase", "a colour", ("sentiment:negative",)),
        ("[write: point to *www.example.com/a* at 3:30 |]", "sentence", "point to *www.example.com/a* at 3:30", ()),
        ("Hi. [write: point to https://example.com/a] Bye.", "sentence", "point to https://example.com/a", None),
    ],
)
def test_a_blank_with_an_instruction(draft, kind, instruction, attributes):
    [blank] = find_blanks(draft)
    assert (blank.kind, blank.instruction, blank.attributes, blank.keywords) == (kind, instruction, attributes, ())
    check_blanks(draft, [blank])


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [("", "no instruction"), (" | a:b", "no instruction"), ("x" * (limits.INSTRUCTION_CHARACTERS + 1), "the limit")],
)
def test_an_instruction_is_neither_empty_nor_too_long(instruction, cause):
    draft = f"Hi. [write:{instruction}]"
    with pytest.raises(InkfillError, match=cause):
        check_blanks(draft, find_blanks(draft))


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [
        ("She said ``wait'' and it ___ before she said ``go''. It was ___.", "phrase phrase"),
        ("He said `wait' and ___, then `go'. Call `a___b` or `x = 'a' `.", "phrase"),
        ("```Wait,' she said.''\nIt was ___.", "phrase"),
        (r"\item[word] We set $x[mask] = 1$ and it was \emph{___}, at $___ or $[word].", "phrase phrase word"),
        (r"So \(x[mask] = 1\) and \[ y[word] \] hold, \([word]\) \[word] and \(___\).", "word phrase"),
        ("My notes on [[Mask]], ![[word]] and [[Plays|blank]] are ___.", "phrase"),
        ("As in ⟦equation: x[mask] ___⟧, it was ___⟦footnote: See Ash.⟧.", "phrase"),
        ("It took approx. ___.", "phrase"),
        ("See pp. ___. Vol. ___.", "phrase phrase"),
        ("Bring eggs, rope, etc. ___.", "phrase"),
        ("Come at 9 a.m. ___.", "phrase"),
        ("Bring eggs, rope, etc. ___ Then we left.", "sentence"),
        ("She said no. ___.", "sentence"),
    ],
)
def test_blanks_beside_tex_wiki_links_placeholders_and_abbreviations(draft, kinds):
    assert [blank.kind for blank in find_blanks(draft)] == kinds.split()


def test_what_the_model_reads_of_a_placeholder():
    draft = "So ⟦equation: n=3⟧ ⟦(Ash, 2001)⟧⟦footnote: See it.⟧⟦picture⟧ ends⟦page break⟧[[Plays|here]]"
    assert hide_markup(draft).replace("\0", "") == "So n=3 (Ash, 2001) ends here"
