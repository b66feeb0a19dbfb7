import io
import zipfile

import docx
import pytest
from docx.enum.text import WD_BREAK
from docx.oxml.parser import OxmlElement

from core.base import limits
from core.base.errors import InkfillError
from core.files.documents import open_document, save_document
from core.text.draft import find_blanks


def to_bytes(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def build():
    document = docx.Document()
    document.add_heading("The inn")
    paragraph = document.add_paragraph("The room was _")
    paragraph.add_run("__").bold = True
    paragraph.add_run(" and ")
    paragraph.add_run("very cold").italic = True
    paragraph.add_run(". See ")
    link = OxmlElement("w:hyperlink")
    link.append(paragraph.add_run("the map")._r)
    paragraph._p.append(link)
    document.add_paragraph("eggs", "List Bullet")
    document.add_paragraph(style="List Bullet").add_run("___").underline = True
    for cell, text in zip(document.add_table(2, 2)._cells, ["___", "yes", "salt", "___"], strict=True):
        cell.text = text
    document.add_paragraph("One\ttwo\nthree").add_run().add_break(WD_BREAK.PAGE)
    document.add_paragraph()
    document.add_paragraph("The end.")
    document.sections[0].header.paragraphs[0].text = "Running head"
    return to_bytes(document)


ORIGINAL = build()
TEXT = open_document(ORIGINAL, "a.docx")


def saved(text):
    data = save_document(text, "a.docx", ORIGINAL)
    assert open_document(data, "a.docx") == text
    return docx.Document(io.BytesIO(data))


def styled(document, style):
    return [run.text for paragraph in document.paragraphs for run in paragraph.runs if getattr(run, style) and run.text]


def cells(document):
    return [cell.text for cell in document.tables[0]._cells]


def test_blanks_are_found_across_runs_and_in_lists_and_tables():
    assert TEXT.split("\n")[1] == "The room was ___ and very cold. See the map"
    assert len(find_blanks(TEXT)) == 4
    assert save_document(TEXT, "a.docx", ORIGINAL) == ORIGINAL


def test_filling_keeps_the_formatting():
    document = saved(TEXT.replace("___", "damp 🙂 & <dark>"))
    assert styled(document, "italic") == ["very cold"]
    assert styled(document, "underline") == ["damp 🙂 & <dark>"]
    assert [p.style.name for p in document.paragraphs[:4]] == ["Heading 1", "Normal", "List Bullet", "List Bullet"]
    assert cells(document) == ["damp 🙂 & <dark>", "yes", "salt", "damp 🙂 & <dark>"]
    assert document.paragraphs[1].hyperlinks[0].text == "the map"
    assert document.sections[0].header.paragraphs[0].text == "Running head"
    assert 'w:type="page"' in document.element.xml


def test_a_cell_that_takes_its_neighbours_text_stays_in_place():
    assert cells(saved(TEXT.replace("___\nyes\n", "yes\nno\n"))) == ["yes", "no", "salt", "___"]


def test_new_paragraphs_look_like_their_neighbours():
    text = TEXT.replace("inn\n", "inn\nOpening.\n").replace("eggs\n", "eggs\nrope\n").replace("One", "After.\nOne")
    styles = {paragraph.text: paragraph.style.name for paragraph in saved(text).paragraphs}
    assert [styles[text] for text in ("Opening.", "rope", "After.")] == ["Normal", "List Bullet", "Normal"]


def test_splitting_joining_and_deleting_paragraphs():
    split = saved(TEXT.replace(" and very", "\nand very"))
    assert styled(split, "italic") == ["very cold"]
    assert split.paragraphs[2].hyperlinks[0].text == "the map"
    joined = saved(TEXT.replace("eggs\n___", "eggs, ___"))
    assert styled(joined, "underline") == ["___"]
    assert saved(TEXT.replace("The inn\n", "")).paragraphs[0].style.name == "Normal"


def test_rows_can_be_deleted_and_a_lone_cell_is_emptied():
    assert cells(saved(TEXT.replace("salt\n___\n", ""))) == ["___", "yes"]
    data = save_document(TEXT.replace("yes\n", ""), "a.docx", ORIGINAL)
    assert cells(docx.Document(io.BytesIO(data))) == ["___", "", "salt", "___"]


def test_a_long_document_with_a_change_in_every_paragraph():
    document = docx.Document()
    for number in range(300):
        document.add_paragraph(f"Paragraph {number} goes on " + "and on " * 30 + "___ ").add_run("here").bold = True
    original = to_bytes(document)
    text = open_document(original, "a.docx").replace("___", "again").replace("Paragraph 9 ", "New.\nParagraph 9 ")
    data = save_document(text, "a.docx", original)
    assert open_document(data, "a.docx") == text
    assert sum("here" in run for run in styled(docx.Document(io.BytesIO(data)), "bold")) == 300


def test_saving_in_another_format():
    assert open_document(save_document("One\r\n\r\n two ", "b.DOCX", b"text"), "b.docx") == "One\n\n two "
    assert save_document("One", "b.txt", ORIGINAL) == b"One"


def test_a_markdown_rule_is_no_blank_and_is_saved_as_it_was():
    original = b"One ___.\r\n\r\n_____\r\n\r\n```\r\n___\r\n```\r\n"
    text = open_document(original, "a.md")
    assert len(find_blanks(text)) == 1
    assert save_document(text, "a.md") == original
    assert len(find_blanks(open_document(original, "a.txt"))) == 2


def test_the_original_restores_line_ends_and_the_byte_order_mark():
    original = "\ufeffOne ___.\r\n_ _ _\r\n___\nEnd\r\n".encode()
    text = open_document(original, "a.md").replace("\r\n", "\n").replace("___", "day\nmore")
    assert save_document(text, "a.md", original) == original.replace(b"___.", b"day\r\nmore.")


def archive(name, size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(name, bytes(size))
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda: b"x", "a.pdf", "not a .txt, .md or .docx"),
        (lambda: "café".encode("cp1252"), "a.txt", "not UTF-8"),
        (lambda: bytes(limits.DOCUMENT_BYTES + 1), "a.txt", "20 MB"),
        (lambda: b"x" * (limits.SAVED_CHARACTERS + 1), "a.md", "limit is 2,000,000"),
        (lambda: b"plain text", "a.docx", "cannot be read"),
        (lambda: ORIGINAL[:5000], "a.docx", "cannot be read"),
        (lambda: archive("[Content_Types].xml", 5), "a.docx", "cannot be read"),
        (lambda: archive("word/document.xml", limits.UNPACKED_DOCUMENT_BYTES + 1), "a.docx", "unpacks to more"),
    ],
)
def test_files_that_cannot_be_opened(make, name, message):
    with pytest.raises(InkfillError, match=message):
        open_document(make(), name)


@pytest.mark.parametrize(("text", "name"), [("a\n\ud800", "a.txt"), ("a\n\x07", "a.docx")])
def test_a_character_that_cannot_be_saved_is_located(text, name):
    with pytest.raises(InkfillError, match="Line 2 holds"):
        save_document(text, name)
