import pytest

from core.base.errors import InkfillError
from core.files.documents import save_document
from core.files.examples import pasted_examples, read_examples, read_pages, read_texts
from core.files.texts import Row
from tests.core.files.test_tables import workbook

ROWS = [
    Row("Well, that was kind: thank you.", "warm"),
    Row('"Go," she said', "Very cold"),
    Row("Yes", "Warm"),
    Row("No; not today - or ever!", "very cold"),
]


def lines(form, rows=ROWS):
    return "\n".join(form.format(text=row.text, label=row.label, quoted=row.text.replace('"', '""')) for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        lines("{text}\t{label}"),
        lines("{label}\t{text}\t\r\n"),
        lines("{label}: {text}"),
        lines("- {label}: {text}"),
        lines("{label} - {text}"),
        lines("{text}, {label}"),
        lines('"{quoted}";{label}'),
        "Sentence\tCATEGORY\n" + lines("{text}\t{label}"),
        "Here they are:\n```\n" + lines("{label}: {text}") + "\n```",
    ],
)
def test_the_same_examples_however_they_were_pasted(text):
    assert pasted_examples(text) == ROWS
    assert read_examples(text.encode("utf-8-sig"), "a.csv") == ROWS


def test_json_and_workbooks():
    assert pasted_examples('[{"Text": "Hi", "class": 0}]') == [Row("Hi", "0")]
    sheet = [["My examples"], ["Tone", "Text"], *([row.label, row.text] for row in ROWS)]
    assert read_examples(workbook(sheet), "a.xlsx") == ROWS


def test_a_label_is_the_same_with_a_full_stop_or_in_full_width():
    assert pasted_examples("text,label\na,up.\nb,ｕｐ") == [Row("a", "up"), Row("b", "up")]


def test_a_columns_own_name_wins_over_another():
    assert pasted_examples("topic,comment,text,label\na,b,c,d") == [Row("c", "d")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "holds no example"),
        ("text,label\na,up\nb,\nc\n", "line 3: the label is missing.* 1 more"),
        ("text,stars\na,1\nb,1", "line 1: no column is called label"),
        ("text,topic,tone\na,b,c", "line 1: the label could be topic or tone"),
        ('{"text": "a", "label": "x"}\n{"text": "b"}', "line 2: the label is missing"),
        ("One fine day.\nAnother, and then a third one came.", "line 1: no labels were found"),
        ("red\tapple\nblue\tsky", "line 1: it is not clear which part is the label"),
        (lines("{label}: {text}") + "\nI forgot this one.", "line 5: the label is missing"),
        (lines("{text}, {label}") + "\nCome in, my dear", "line 5: no other line has the label 'my dear'"),
        ("Satz\tKlasse\n" + lines("{text}\t{label}"), "line 1: .*If it is a header"),
        (lines("7\t{text}\t{label}"), "line 1: .*header row"),
        ("1,Good day,up\n2,Bad day,down\n3,Fine,up\n4,Poor,down", "line 1: no column is called text or label"),
    ],
)
def test_refusals_name_the_line_and_the_cause(text, message):
    with pytest.raises(InkfillError, match=message):
        pasted_examples(text)


def test_pages_are_whole_and_texts_are_paragraphs():
    document = save_document("One day.\nAnother day.", "a.docx")
    assert read_pages(document, "a.docx") == read_pages(b"One day.\nAnother day.", "a.md") == ["One day.\nAnother day."]
    assert read_texts(document, "a.docx") == read_pages(b"text\nOne day.\nAnother day.", "a.csv")
    with pytest.raises(InkfillError, match="cannot hold labelled examples"):
        read_examples(document, "a.docx")
    with pytest.raises(InkfillError, match="holds no text"):
        read_pages(b" \n", "a.txt")
