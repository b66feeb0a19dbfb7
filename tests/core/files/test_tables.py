import datetime
import gzip
import io
import zipfile

import openpyxl
import pytest

from core.base import limits
from core.base.errors import InkfillError
from core.files.tables import Record, read_table

CELLS = [{"draft": "One, two", "score": "4", "note": ""}, {"draft": '"Go," he said', "score": "2.5", "note": ""}]


def read(name, content):
    return read_table(content if isinstance(content, bytes) else content.encode(), name, ["draft", "score"], ["note"])


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'draft,score\n"One, two",4\n"""Go,"" he said",2.5', [2, 3]),
        ("a.CSV", '\ufeffDraft\r\n\r\n SCORE ;"Draft";\r\n4;One, two;\r\n;;\r\n2.5;"""Go,"" he said"', [4, 6]),
        ("a.csv", 'Here:\n```csv\ndraft,score\n"One, two",4\n"""Go,"" he said",2.5\n```\nEnjoy!', [4, 5]),
        ("a.csv", 'draft,score\n"One, two",4\n\ufeffdraft,score\n"""Go,"" he said",2.5', [2, 4]),
        ("a.tsv", 'draft\tscore\nOne, two\t4\n"Go," he said\t2.5\n', [2, 3]),
        ("a.csv", '| Draft | Score |\n|:---|---|\n| One, two | 4 |\n| """Go,"" he said"| 2.5 |', [3, 4]),
        ("a.jsonl", '{"Draft": "One, two", "score": 4}\r\n\r\n{"draft": "\\"Go,\\" he said", "score": 2.5}', [1, 3]),
        ("a.json", '[\n{"draft": "One, two",\n"score": 4},\n{"draft": "\\"Go,\\" he said", "score": "2.5"}]', [2, 4]),
        ("a.json", '```\n[{"draft":"One, two","score":4},{"draft":"\\"Go,\\" he said","score":2.5}]\n```', [2, 2]),
    ],
)
def test_the_same_records_however_they_were_saved(name, content, lines):
    expected = [Record(line, cells) for line, cells in zip(lines, CELLS, strict=True)]
    assert read(name, content) == expected
    assert read(f"{name}.gz", gzip.compress(content.encode())) == expected


def test_a_workbook_gives_its_first_sheet_with_the_columns_and_numbers_as_typed():
    rows = [["Ratings"], [], [None, "Score", "DRAFT"], [None, 4.0, "One, two"], [], [None, 2.5, '"Go," he said']]
    assert read("a.xlsx", workbook([["Read me"]], rows)) == [Record(4, CELLS[0]), Record(6, CELLS[1])]
    (record,) = read("a.xlsx", workbook([["draft", "score"], [datetime.date(2020, 3, 1), 0.1 + 0.2]]))
    assert record.cells == {"draft": "2020-03-01", "score": "0.3", "note": ""}


def test_other_columns_are_kept_and_a_fence_in_a_cell_is_text():
    (record,) = read("a.csv", 'draft,"Who, then",score\n"a\n```\nb\n```",me,1')
    assert record.cells == {"draft": "a\n```\nb\n```", "who, then": "me", "score": "1", "note": ""}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "draft,score", "not a .csv"),
        ("a.csv", "", "no column is called draft or score"),
        ("a.csv", "Title\ndraft,stars\na,1", "line 2: no column is called score"),
        ("a.csv", "draft,score,note,Note", "two columns are both called note"),
        ("a.csv", b"\x1f\x8b broken", "Could not read"),
        ("a.json", '[{"draft": "a", "score": 1},\n{"draft": "b", "score": 1}', "line 2: the array is not closed"),
        ("a.json", '[{"draft": "a", "score": 1},\n{"draft": b}]', "line 2: write one JSON object"),
        ("a.json", '[{"draft": "a"}]', "no object has a field called score"),
        ("a.xlsx", "draft,score", "cannot be read as a workbook"),
    ],
)
def test_refusals_name_the_line_and_the_cause(name, content, message):
    with pytest.raises(InkfillError, match=message):
        read(name, content)


def test_a_workbook_is_refused_by_row_and_by_its_unpacked_size(monkeypatch):
    with pytest.raises(InkfillError, match="row 2: no column is called score"):
        read("a.xlsx", workbook([["Title"], ["draft"]]))
    monkeypatch.setattr(limits, "UNPACKED_DOCUMENT_BYTES", 10**6)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * 10**6))
    with pytest.raises(InkfillError, match="unpacks to more than 1 MB"):
        read("a.xlsx", file.getvalue())
