"""What the draft shows of a Word file, and where new words go in it."""

import pytest

from core.base import limits
from core.base.errors import InkfillError
from core.files.diff import TextChange
from core.files.documents import open_document, save_document
from core.files.examples import read_pages
from tests.core.files import word_files as f
from tests.core.files.word_files import EQUATION, bold, document, edit, heading, italic, link, outline, p, run, text_of

HIDDEN = run("CHECK ", "<w:vanish/>")
CITED = p("Tides vary ", f.field("CITATION a", "(Ash, 2001)"), ".")
DELETED_END = f"<w:rPr>{f.by_ann('del', 1)}</w:rPr>"
FOOTNOTE = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:footnoteReference w:id="2"/></w:r>'


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def compared(original, text):
    notes = []
    saved = save_document(text, "a.docx", original, warn=notes.append)
    return saved, notes


@pytest.mark.parametrize(
    ("blocks", "text"),
    [
        (p("We assume ", EQUATION, " here."), "We assume ⟦equation: n=3⟧ here."),
        (p("Rule:") + p(f"<m:oMathPara>{EQUATION}</m:oMathPara>"), "Rule:\n⟦equation: n=3⟧"),
        (CITED, "Tides vary ⟦(Ash, 2001)⟧."),
        (p(f'<w:fldSimple w:instr="PAGE">{run("4")}</w:fldSimple>', f.field("HYPERLINK x", " map")), "⟦4⟧ map"),
        (p(f.opening("CITATION a"), "Never closed") + p("More"), "Never closed\nMore"),
        (f.CONTENTS + p("Next"), "⟦table of contents⟧\nNext"),
        (p("A", FOOTNOTE, "<w:r><w:drawing/></w:r>"), "A⟦footnote⟧⟦picture⟧"),
        (p(f"<w:r><w:pict><w:txbxContent>{p('Boxed')}</w:txbxContent></w:pict></w:r>"), "⟦text box⟧"),
        (
            p("It was ", HIDDEN, run("X ", '<w:rStyle w:val="Geheim"/>'), run("ok", '<w:vanish w:val="0"/>')),
            "It was ok",
        ),
        (p("A") + p(HIDDEN, more="<w:rPr><w:vanish/></w:rPr>") + p("B"), "A\nB"),
        (p("5 ", symbol("Symbol", "F06D"), "g", symbol("Symbol", "B3"), symbol("Wingdings", "F0FC")), "5 µg≥⟦symbol⟧"),
        (p("end", f.PAGE_BREAK, "Chapter"), "end⟦page break⟧Chapter"),
        (p("The ferry ", more=DELETED_END) + p("left."), "The ferry left."),
        (p("A") + p(f.by_ann("del", 2, "<w:r><w:delText>B</w:delText></w:r>"), more=DELETED_END), "A"),
        (f.table([p("a")], [f"<w:trPr>{f.by_ann('del', 1)}</w:trPr>", p("b")]) + p("c"), "a\nc"),
        ("", ""),
    ],
)
def test_what_the_draft_shows(blocks, text):
    original = document(blocks)
    assert text_of(original) == text
    assert save_document(text, "a.docx", original) == original


@pytest.mark.parametrize(
    ("blocks", "edits", "expected"),
    [
        (
            p("Room ", bold("___"), " and ", italic("___"), "."),
            ["Room [___>clean and tidy]", "and [___>very quiet]"],
            ["Room <b:clean and tidy> and <i:very quiet>."],
        ),
        (
            p("Trip ___.") + heading("___") + p("___") + p("Back ___."),
            ["Trip [___>long]", ".\n[___>Day one]", "Back [___>June]"],
            ["Trip long.", "berschrift1: Day one", "___", "Back June."],
        ),
        (CITED, ["⟧[> a lot]"], ["Tides vary {(Ash, 2001)} a lot."]),
        (CITED, ["[⟦(Ash, 2001)⟧>widely]"], ["Tides vary widely."]),
        (p("Read ", link("the guide"), "."), ["guide[> now]"], ["Read <hyperlink u:the guide> now."]),
        (p(link("the ___")), ["[>Read ]the", "[___>map]"], ["Read <hyperlink u:the map>"]),
        (p("See ", f.field("HYPERLINK x", "it")), ["it[> now]"], ["See {it} now"]),
        (p("See ", f.field("HYPERLINK x", "a map")), ["[See a>One] map"], ["One{ map}"]),
        (p(f.by_ann("ins", 1, run("a ___ b"))), ["[___>fine]", "b[> end]"], ["<ins:a >fine<ins: b> end"]),
        (p("Was ", HIDDEN, "quiet"), ["Was [>very ]"], ["Was <vanish:CHECK >very quiet"]),
        (p("Said", FOOTNOTE), ["⟧[> Ann]"], ["Said Ann"]),
        (
            f.CONTENTS + heading("One"),
            ["⟧[>\nPreface]"],
            [
                "Verzeichnis1: <sdt:{><sdt hyperlink u:One>",
                "Verzeichnis1: <sdt hyperlink u:Two><sdt:}>",
                "Preface",
                "berschrift1: One",
            ],
        ),
        (f.CONTENTS + p("Next"), ["[⟦table of contents⟧\n>]"], ["Next"]),
        (heading(bold("Eins")) + p(italic("Text")), ["Eins[>\nNeu]"], ["berschrift1: <b:Eins>", "<i:Neu>", "<i:Text>"]),
        (heading("Eins"), ["[>Vor\n]Eins", "Eins[>\nNeu]"], ["Vor", "berschrift1: Eins", "Neu"]),
        (p("a", style="Liste") + p("b"), ["a[>\nc]"], ["Liste: a", "Liste: c", "b"]),
        (heading("Title") + p("Body"), ["[\n> ]"], ["berschrift1: Title Body"]),
        (p("Body") + heading("Title"), ["[\nTitle>]"], ["Body"]),
        (p("Rule:") + p(EQUATION) + p("Holds."), ["Rule[:>.]", "⟧[>\n]"], ["Rule.", "=", "", "Holds."]),
        (p("It was ", italic("very"), " cold."), ["[It was very cold.>A very cold day.]"], ["A <i:very> cold day."]),
        (
            heading("Top") + p("See ", link("it"), EQUATION, style="Liste") + p("End"),
            ["[>See it⟦equation: n=3⟧\n]Top", "[See it⟦equation: n=3⟧\n>]"],
            ["Liste: See <hyperlink u:it>=", "berschrift1: Top", "End"],
        ),
        (p("A ", EQUATION, " b."), ["[⟦equation: n=3⟧ >]", "b[> ⟦equation: n=3⟧]"], ["A b =."]),
    ],
)
def test_where_new_words_go_and_how_they_look(blocks, edits, expected):
    saved, notes = edit(document(blocks), *edits)
    assert [line.replace("hyperlink sdt", "sdt hyperlink") for line in outline(saved)] == expected
    assert not any("paragraph end stays" in note for note in notes)


def test_a_comparison_does_not_move_a_style_to_a_line_that_only_reads_the_same():
    original = document(p("Trip ___."), heading("___"), p("___"), p("Back ___."))
    saved, _ = compared(original, "Trip long.\nDay one\n___\nBack June.")
    assert outline(saved) == ["Trip long.", "berschrift1: Day one", "___", "Back June."]


@pytest.mark.parametrize("distinct", [True, False])
def test_a_comparison_keeps_every_italic_when_every_paragraph_changes(distinct):
    original = document(*(p(f"Part {n * distinct} goes " + "on and " * 20, italic("on"), ".") for n in range(300)))
    saved, notes = compared(original, "Title\n\t" + text_of(original).replace("\n", "\n\t"))
    assert (sum(line.endswith(" <i:on>.") for line in outline(saved)), notes) == (300, [])


def test_a_format_that_cannot_be_kept_is_named():
    original = document(p("We all read ", italic("Hamlet"), " that winter."), p("It was long."))
    [note] = compared(original, "Nobody liked any plays.\nIt was long.")[1]
    assert "“Hamlet”" in note
    assert "“Hamlet”" in compared(original, "We all read that winter.\nIt was long. So is Hamlet.")[1][0]
    assert compared(original, "We all read that winter.\nIt was long.")[1] == []


def test_a_placeholder_is_deleted_whole_or_not_at_all():
    original = document(p("So ", EQUATION, "."))
    assert edit(original, "[⟦equation: n=3⟧>]")[1] == ["Deleted from the document: ⟦equation: n=3⟧."]
    assert outline(edit(original, "3[⟧.>⟧!]")[0]) == ["So =!"]
    assert "plain text" in edit(original, ".[> ⟦equation: n=3⟧]")[1][0]
    for change in ("3[⟧>]", "n=[3>4]"):
        with pytest.raises(InkfillError, match="Part of the placeholder"):
            edit(original, change)


def test_a_fill_in_a_content_control_stays():
    properties = "<w:rPr><w:b/></w:rPr><w:showingPlcHdr/><w:dataBinding/>"
    prompt = run("___", '<w:rStyle w:val="Platzhaltertext"/>')
    original = document(p("To ", f.control(prompt, properties)), f.control(p(prompt), properties))
    saved, [note] = edit(original, "To [___>Ann]", "\n[___>Bo]")
    assert outline(saved) == ["To <sdt b:Ann>", "<sdt b:Bo>"]
    assert {f.name(each) for each in f.body(saved).iterfind(f".//{f.W}sdtPr/*")} == {"rPr"}
    assert "content control" in note


def test_an_end_that_cannot_go_is_named():
    _, [note] = edit(document(p("Top"), f.table([p("a"), p("b")]), p()), "a[\n> ]b")
    assert "near line 2" in note


def test_tracked_changes_name_their_authors():
    original = document(p("It was ", bold("___"), "."))
    changes = [TextChange(0, 2, "This", "Writer"), TextChange(7, 10, "warm")]
    saved = save_document("This was warm.", "a.docx", original, changes, tracked=True)
    revisions = [(f.name(each), each.get(f"{f.W}author"), "".join(each.itertext())) for each in f.body(saved)[0]]
    assert revisions[:2] == [("del", "Writer", "It"), ("ins", "Writer", "This")]
    assert revisions[3:5] == [("del", "Inkfill", "___"), ("ins", "Inkfill", "warm")]
    with pytest.raises(InkfillError, match="tracked only"):
        save_document("It was.", "a.docx", tracked=True)


def test_a_tracked_deletion_takes_a_simple_field_whole():
    original = document(p("Page ", f'<w:fldSimple w:instr="PAGE">{run("4")}</w:fldSimple>'))
    [paragraph] = f.body(edit(original, "[⟦4⟧>]", tracked=True)[0]).iter(f"{f.W}p")
    assert [(f.name(each), "".join(each.itertext())) for each in paragraph[1:]] == [
        ("del", "PAGE"),
        ("del", "4"),
        ("del", ""),
    ]


def test_changes_that_do_not_lead_to_the_text_are_not_trusted():
    original = document(p("One ", italic("two")))
    for changes in ([], [TextChange(5, 2, "")], [TextChange(0, 99, "Just two")]):
        assert outline(save_document("Just two", "a.docx", original, changes)) == ["Just <i:two>"]


def test_a_draft_from_before_placeholders_loses_nothing():
    original = document(
        p("So ", EQUATION, " is ___", FOOTNOTE),
        CITED,
        p("Was ", HIDDEN, "5 ", symbol("Symbol", "F06D"), "g", f.PAGE_BREAK),
        p("The ferry ", more=DELETED_END),
        p("left."),
        p(EQUATION),
    )
    stored = "So  is ___\nTides vary (Ash, 2001).\nWas CHECK 5 g\nThe ferry \nleft.\n"
    assert compared(original, stored)[0] == original
    edited = stored.replace("___", "true").replace(")", ") a lot").replace("CHECK ", "CHECK just ").removesuffix("\n")
    assert text_of(compared(original, edited)[0]).split("\n") == [
        "So ⟦equation: n=3⟧ is true⟦footnote⟧",
        "Tides vary ⟦(Ash, 2001)⟧ a lot.",
        "Was just 5 µg⟦page break⟧",
        "The ferry left.",
        "⟦equation: n=3⟧",
    ]


@pytest.mark.parametrize("text", ["Was CHECK quiet now", "Was quiet now"])
def test_hidden_text_stays_hidden_whether_or_not_the_draft_showed_it(text):
    assert outline(compared(document(p("Was ", HIDDEN, "quiet")), text)[0]) == ["Was <vanish:CHECK >quiet now"]


def test_a_footnote_is_known_by_its_first_words_and_is_not_learnt_as_prose():
    links = f.parts_of(document())["word/_rels/document.xml.rels"].replace(b'/numbering"', b'/footnotes"')
    notes = f'<w:footnotes xmlns:w="{f.W[1:-1]}"><w:footnote w:id="2">{p(" See Ash.")}</w:footnote></w:footnotes>'
    original = document(
        CITED, p("So", FOOTNOTE), **{"word/_rels/document.xml.rels": links, "word/numbering.xml": notes}
    )
    assert text_of(original).endswith("So⟦footnote: See Ash.⟧")
    assert read_pages(original, "a.docx") == ["Tides vary (Ash, 2001).\nSo"]


def test_strict_files_and_files_that_lack_a_part_open_and_stay_as_they_are():
    strict = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
    parts = f.parts_of(document(p("It was ", bold("___"))))
    parts = {name: content.replace(f.W[1:-1].encode(), strict) for name, content in parts.items()}
    del parts["word/numbering.xml"]
    saved = f.parts_of(edit(f.archive(parts), "[___>calm]")[0])
    assert saved.keys() == parts.keys()
    assert strict in saved["word/document.xml"]
    assert f.W[1:-1].encode() not in saved["word/document.xml"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "has a password, or is an old .doc"),
        (lambda: document(**{"word/document.xml": "<workbook/>"}), "another kind of Office file"),
        (lambda: document(**{"word/document.xml": "<!DOCTYPE a []><a/>"}), "damaged"),
        (lambda: document("<w:p/>" * (limits.PARAGRAPHS + 1)), "100,000 paragraphs"),
        (lambda: document(p("x" * (limits.SAVED_CHARACTERS + 1))), "limit is 2,000,000"),
    ],
)
def test_a_refusal_names_the_cause(make, cause):
    with pytest.raises(InkfillError, match=cause):
        open_document(make(), "a.docx")
