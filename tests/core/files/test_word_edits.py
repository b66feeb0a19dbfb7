"""Seeded random edits to a document with styles, fields, links, equations, tables and tracked changes."""

import random
import re
from collections import Counter
from functools import cache

import pytest
from lxml import etree

from core.files.diff import TextChange, changes_between
from core.files.documents import save_document
from core.text.markup import PLACEHOLDER
from tests.core.files import word_files as f

BLOCKS = [
    f.heading('<w:bookmarkStart w:id="1" w:name="top"/>', "The inn", '<w:bookmarkEnd w:id="1"/>'),
    f.p("The room was ", f.bold("___"), " and ", f.italic("very cold"), ". See ", f.link("the map")),
    f.p("Tides vary ", f.field("CITATION a", "(Ash, 2001)"), f.field("HYPERLINK x", "by day"), " 🙂."),
    f.p("We assume ", f.EQUATION, " in ", f.run("CHECK", "<w:vanish/>"), "every run", f.PAGE_BREAK),
    f.p(f.EQUATION, more='<w:jc w:val="center"/>'),
    f.p(
        "It ",
        f.by_ann("ins", 2, f.run("truly did")),
        f.by_ann("del", 3, "<w:r><w:delText>not</w:delText></w:r>"),
        " rain",
    ),
    f.p("The ferry ", more=f"<w:rPr>{f.by_ann('del', 4)}</w:rPr>") + f.p("left late", style="Liste"),
    f.p(f.by_ann("ins", 5, f.run("Ann's line")), more=f"<w:rPr>{f.by_ann('ins', 6)}</w:rPr>") + f.p("goes on"),
    f.p("eggs", style="Liste") + f.p("rope<w:br/>twine".replace("<w:br/>", "</w:t><w:br/><w:t>"), style="Liste"),
    f.p(
        "Name: ",
        f.control(f.italic("Zoë Ash"), '<w:id w:val="7"/>'),
        f'<w:fldSimple w:instr="PAGE">{f.run("4")}</w:fldSimple>',
    ),
    f.p(),
]
WALLS = [
    f.table([f.p("salt"), f.p(f.bold("yes"))], [f.p("one") + f.p("two", style="Liste"), f.p()]) + f.p("After it"),
    f.CONTENTS + f.p("Next"),
    f.p("Section end", more="<w:sectPr/>") + f.p("New section"),
]
TYPED = ["", "", "x", " qq ", "zed 🙂", "\t", "\n", "a\nb", "\nnew line", "new line\n", "\n\n"]


def case(seed, walls):
    """A document, its text, and changes that cut no placeholder in two."""
    rng = random.Random(seed)
    blocks = rng.sample(BLOCKS, 5) + (rng.sample(WALLS, 2) if walls else [])
    rng.shuffle(blocks)
    original = f.document(*blocks)
    text = f.text_of(original)
    inner = {offset for label in PLACEHOLDER.finditer(text) for offset in range(label.start() + 1, label.end())}
    offsets = [offset for offset in range(len(text) + 1) if offset not in inner]
    edges = [0, len(text), *(at for found in re.finditer("[\n⟦⟧]", text) for at in found.span() if at not in inner)]
    cuts = sorted(rng.choice(rng.choice([offsets, edges])) for _ in range(2 * rng.randint(1, 4)))
    spans = zip(cuts[::2], cuts[1::2], strict=True)
    changes = [TextChange(start, rng.choice([start, end]), rng.choice(TYPED)) for start, end in spans]
    return original, text, changes


def characters(data):
    """Counts the characters by their format and by the links and revisions that they are in."""
    return Counter(
        (text, tuple(each for each in around if not re.match(r"\(\(('t[bcr]|'sdt|\))", each)))
        for text, around in f.flat(f.body(data))
        if text.strip()
    )


def check(seed, walls, known, tracked):
    original, text, changes = case(seed, walls)
    edited, notes = f.apply(text, changes), []
    if not known and PLACEHOLDER.search(text) and not PLACEHOLDER.search(edited):
        return  # Such a text is taken for a draft from before placeholders, and its objects stay.
    saved = save_document(edited, "a.docx", original, changes if known else None, tracked=tracked, warn=notes.append)

    if any("paragraph end stays" in note for note in notes):
        assert walls and f.text_of(saved).replace("\n", "") == edited.replace("\n", "")
    else:
        assert f.text_of(saved) == edited
    main = {"word/document.xml": None}
    assert f.parts_of(saved) | main == f.parts_of(original) | main
    body = f.body(saved)
    ids = [each.get(f"{f.W}id") for each in body.iter() if each.get(f"{f.W}author")]
    assert len(ids) == len(set(ids))
    marks = Counter(each.get(f"{f.W}fldCharType") for each in body.iter(f"{f.W}fldChar"))
    assert marks["begin"] == marks["separate"] == marks["end"]
    assert all(f.name(cell[-1]) == "p" for cell in body.iter(f"{f.W}tc"))
    for kept in ("CHECK", ">not<", "bookmarkStart", "bookmarkEnd"):
        assert f.parts_of(saved)["word/document.xml"].count(kept.encode()) == sum(
            content.count(kept.encode()) for name, content in f.parts_of(original).items() if name in main
        )
    if tracked:
        rejected = f.reject(body, "Inkfill" if known else "Writer")
        assert f.flat(f.in_long_form(rejected)) == f.flat(f.in_long_form(f.body(original)))
    elif known:
        assert not untouched_paragraphs(original, text, changes) - paragraphs(saved)
        deleted = "".join(text[change.start : change.end] for change in changes)
        lost = Counter(
            character
            for (character, _), count in (characters(original) - characters(saved)).items()
            for _ in range(count)
            if len(character) == 1
        )
        assert not lost - Counter(deleted.replace("table of contents", "OneTwo"))


def paragraphs(data):
    return Counter(
        etree.tostring(paragraph, method="c14n", exclusive=True) for paragraph in f.body(data).iter(f"{f.W}p")
    )


@cache
def line_of(xml):
    return f.text_of(f.document(xml.decode()))


def untouched_paragraphs(original, text, changes):
    """The XML of each paragraph that is a whole line, and that no change reaches or borders."""
    found = Counter()
    for xml in paragraphs(original):
        line = line_of(xml)
        start = f"\n{text}\n".find(f"\n{line}\n")
        if line and start >= 0 and all(each.end < start - 1 or each.start > start + len(line) + 1 for each in changes):
            found[xml] = 1
    return found


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize("known", [True, False], ids=["changes known", "texts compared"])
@pytest.mark.parametrize("walls", [False, True], ids=["paragraphs", "with tables"])
def test_random_edits(walls, known, tracked):
    for seed in range(30):
        check(seed, walls, known, tracked)


def test_a_comparison_always_leads_to_the_new_text():
    rng = random.Random(0)
    for _ in range(300):
        old, new = ("".join(rng.choices(["a ", "b ", "cc", "\n", ". ", "⟦x y⟧"], k=rng.randrange(40))) for _ in "12")
        assert f.apply(old, list(changes_between(old, new))) == new
