"""Tables whose columns or rows are in doubt."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.base.errors import InkfillError
from core.files.columns import ColumnChoice, UnclearColumns
from core.files.examples import read_examples
from core.files.rows import escaped
from core.files.tables import read_table
from core.files.texts import Row
from tests.core.files.test_tables import workbook

ROWS = [Row("Good, I say.", "1"), Row("Bad.", "0"), Row("Fine.", "1"), Row("Poor.", "0")]
THREE = [[row.label, f"Title {number}", row.text] for number, row in enumerate(ROWS)]


def saved(name, rows):
    if name.endswith("xlsx"):
        return workbook(rows)
    text = io.StringIO()
    csv.writer(text, delimiter={"csv": ",", "tsv": "\t", "txt": ";"}[name[-3:]]).writerows(rows)
    return text.getvalue().encode()


def preview(data, name):
    with pytest.raises(UnclearColumns) as caught:
        read_examples(data, name)
    return caught.value.preview


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.xlsx"])
@pytest.mark.parametrize(
    ("above", "first_row", "names"),
    [
        ([], 1, None),
        ([["Sterne", "Titel", "Satz"]], 2, {"text": "SATZ", "label": "sterne"}),
        ([["My reviews"], [], ["Sterne", "Titel", "Satz"]], 4, {"text": "Satz", "label": "Sterne"}),
        ([["tone", "topic", "text"]], 2, {"label": "tone"}),
        ([["stars", "text", "text"]], 2, None),
    ],
)
def test_unclear_columns_are_shown_and_can_be_chosen(name, above, first_row, names):
    data = saved(name, above + THREE)
    shown = preview(data, name)
    assert (shown.first_row, shown.rows[-1]) == (first_row, (len(above) + 4, THREE[-1]))
    assert read_examples(data, name, ColumnChoice(columns={"text": "3", "label": "1"}, first_row=first_row)) == ROWS
    if names:
        assert read_examples(data, name, ColumnChoice(columns=names)) == ROWS


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_two_columns_need_no_header_but_an_unknown_one_is_asked_about(name):
    rows = [[row.text, row.label] for row in ROWS]
    assert read_examples(saved(name, rows), name) == ROWS
    assert read_examples(saved(name, [["reviews", "sentiment"], *rows]), name) == ROWS
    assert preview(saved(name, [["Satz", "Klasse"], *rows]), name).first_row == 2


def test_fields_of_json_are_chosen_by_name_and_a_list_of_one_is_its_item():
    data = b'{"id": 1, "Satz": "Hi", "cats": ["chat"]}\n{"cats": [1.0], "Satz": "No"}'
    assert preview(data, "a.jsonl").rows == [
        (0, ["id", "satz", "cats"]),
        (1, ["1", "Hi", "chat"]),
        (2, ["", "No", "1.0"]),
    ]
    choice = ColumnChoice(columns={"text": "Satz", "label": "cats"})
    assert read_examples(data, "a.jsonl", choice) == [Row("Hi", "chat"), Row("No", "1")]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"columns": {"text": "Satz", "label": "Note"}}, "no column is called Note.*2 “Sterne”"),
        ({"columns": {"text": "1", "label": "2"}}, "say where the data begin"),
        ({"columns": {"text": "1", "label": "3"}, "first_row": 2}, "no column is called 3"),
        ({"columns": {"text": "Satz", "label": "Satz"}}, "both the text and the label"),
        ({"columns": {"txt": "Satz"}}, "no use for a column of txt"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(choice, cause):
    with pytest.raises(InkfillError, match=cause):
        read_examples(b"Satz,Sterne\nGut,1", "a.csv", ColumnChoice(**choice))


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("step", [1, -1])
def test_stray_quotation_marks_never_merge_rows_in_silence(delimiter, step):
    rows = [["text", "label"], ['"Go away.', "cold"], ["Come in.", "warm"], ['Never again."', "cold"], ["Tea?", "warm"]]
    data = "\n".join(delimiter.join(row[::step]) for row in rows).encode()
    with pytest.raises(InkfillError, match="line 2: a quotation mark"):
        read_examples(data, "a.csv")


def test_a_cell_of_several_lines_is_one_cell():
    data = b'text,label\n"Dear Ann, hello\nBye, Bo",warm\nGo.,cold'
    assert read_examples(data, "a.csv") == [Row("Dear Ann, hello\nBye, Bo", "warm"), Row("Go.", "cold")]


@given(st.text("'=-@ a,\"\n", min_size=1, max_size=8).map(str.strip))
def test_an_escaped_cell_reads_back(text):
    [record] = read_table(saved("a.csv", [["item", "text"], ["7", escaped(text)]]), "a.csv", ["item", "text"])
    assert record.cells["text"] == text


def test_a_cell_may_hold_a_whole_draft():
    assert len(read_examples(b"text,label\n" + b"a" * 200_000 + b",up", "a.csv")[0].text) == 200_000
