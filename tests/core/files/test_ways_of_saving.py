"""The same texts, examples, outputs and ratings, saved in the ways that spreadsheets and pandas offer."""

import csv
import gzip
import io
import json

import pytest
from pandas import DataFrame

from core.base.errors import InkfillError
from core.files.columns import UnclearColumns
from core.files.examples import read_examples
from core.files.rows import whole_number
from core.files.texts import parse_rows
from core.studies.exchange import read_ratings
from core.studies.outputs import read_outputs
from tests.core.files.test_tables import workbook

TEXTS = ['Zoë said "no", twice.', "- Come in; sit.", "NA", "Tea?\nOr cake."]
LABELLED = {"text": TEXTS, "label": ["cold", "warm"] * 2}
PAIRS = {"item": [1, 1, 2, 2], "system": ["ours", "base"] * 2}


def outputs(*file):
    """A study keeps an item's name as it was first written, and counts 1.0 as 1."""
    return [(whole_number(each.item), each.system, each.text) for each in read_outputs(*file)]


def ratings(*file):
    found = read_ratings(*file).ratings
    return [(whole_number(each.unit.item), each.unit.system, each.rater, each.criterion, each.value) for each in found]


TABLES = {
    "texts": (LABELLED, parse_rows),
    "examples": (LABELLED, read_examples),
    "outputs": (PAIRS | {"text": TEXTS}, outputs),
    "ratings": (PAIRS | {"rater": "Zoë", "criterion": "fluency", "rating": [4, 2, 5, 1]}, ratings),
}


def text(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def sheet(table, **options):
    file = io.BytesIO()
    table.to_excel(file, **options)
    return file.getvalue()


def floats(table):
    return table.astype(dict.fromkeys(table.select_dtypes("number"), float))


SAME = {
    "index.csv": lambda t: text(t, index=True),
    "excel.csv": lambda t: text(t, lineterminator="\r\n").encode("utf-8-sig"),
    "doubled-line-ends.csv": lambda t: text(t, lineterminator="\r\r\n"),
    "floats.csv": lambda t: text(floats(t)),
    "german.csv": lambda t: text(floats(t), sep=";", decimal=","),
    "sep-line.csv": lambda t: "sep=;\n" + text(t, sep=";"),
    "quoted.csv": lambda t: text(t, quoting=csv.QUOTE_ALL),
    "capitals.csv": lambda t: text(t.rename(columns=lambda name: f"{name.title()}\xa0")),
    "reordered.csv": lambda t: text(t.iloc[:, ::-1]),
    "joined.csv": lambda t: text(t[:2]) + "\n\ufeff" + text(t[2:]),
    "commas.tsv": text,
    "utf-16.tsv": lambda t: text(t, sep="\t").encode("utf-16"),
    "utf-16-big.csv": lambda t: f"\ufeff{text(t)}".encode("utf-16-be"),
    "zipped.csv.gz": lambda t: gzip.compress(text(t).encode()),
    "index.xlsx": sheet,
    "offset.xlsx": lambda t: sheet(t, index=False, startrow=3, startcol=2),
    "lines.jsonl": lambda t: floats(t).to_json(orient="records", lines=True),
    "lists.json": lambda t: json.dumps(t.to_dict("list")),
    "wrapped.json": lambda t: json.dumps({"version": 2, "rows": t.to_dict("records")}),
    **{
        f"{orient}.json": lambda t, orient=orient: t.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table")
    },
}
REFUSED = {
    "windows-1252.csv": (lambda t: text(t).encode("cp1252"), "not UTF-8"),
    "no-mark.csv": (lambda t: text(t).encode("utf-16-le"), "not UTF-8"),
    "renamed.csv": (sheet, "zip archive"),
    "renamed.xlsx": (text, "cannot be read as a workbook"),
    "old.xls": (lambda t: b"\xd0\xcf\x11\xe0", "old .doc or .xls|not a .csv"),
    "textedit.csv": (lambda t: f"{{\\rtf1 {text(t)}}}", "Rich Text"),
    "one-cell.xlsx": (lambda t: workbook([[line] for line in text(t).splitlines()]), "in a single cell"),
    "row-names.tsv": (lambda t: text(t, sep="\t", index=True).lstrip("\t"), "give every column a name"),
    "values.json": (lambda t: t.to_json(orient="values"), "one JSON object a line"),
}


def read(kind, name, save):
    columns, reader = TABLES[kind]
    data = save(DataFrame(columns))
    return reader(data if isinstance(data, bytes) else data.encode(), name)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", SAME)
def test_the_clean_files_result(kind, name):
    clean = read(kind, "clean.csv", text)
    assert len(clean) == 4 and read(kind, name, SAME[name]) == clean


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", REFUSED)
def test_a_message_that_names_the_cause(kind, name):
    save, cause = REFUSED[name]
    with pytest.raises(InkfillError, match=cause):
        read(kind, name, save)


@pytest.mark.parametrize("kind", ["texts", "examples"])
def test_excels_unicode_text_is_a_table(kind):
    assert read(kind, "a.txt", SAME["utf-16.tsv"]) == read(kind, "a.csv", text)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", ["index.csv", "index.xlsx", "lines.jsonl", "columns.json"])
def test_unknown_names_lead_to_a_choice_of_columns(kind, name):
    with pytest.raises(UnclearColumns):
        read(kind, name, lambda table: SAME[name](table.add_prefix("my ")))


def test_a_single_json_object_with_a_text_is_one_row():
    [row] = parse_rows(b'{"text": "Hi", "spans": [{"text": "H"}, {"text": "i"}]}', "a.json")
    assert row.text == "Hi"
