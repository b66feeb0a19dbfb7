import gzip

import pytest

from core.base.errors import InkfillError
from core.files.texts import Row, read_bytes, read_rows

ROWS = [Row("Good, très bon", "up"), Row('A "bad" day', "down")]


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,label\n"Good, très bon",up\n"A ""bad"" day",down\n'),
        ("a.CSV", '\ufeffMy reviews;;\r\n\r\n Label ;"TEXT";\r\nup;Good, très bon;\r\n;;\r\ndown;A "bad" day;'),
        ("a.tsv", 'id\ttext\tlabel\r1\tGood, très bon\tup\r2\tA "bad" day\tdown\r'),
        ("a.jsonl", '{"Text": "Good, très bon", "label": "up"}\n\n{"text": "A \\"bad\\" day", "label": "down"}'),
    ],
)
def test_the_same_rows_however_they_were_saved(read, name, content):
    assert read(name, content) == ROWS
    assert read(f"{name}.gz", gzip.compress(content.encode())) == ROWS


def test_files_without_labels(read):
    assert read("a.txt", "One, two\r\n\r\n three \n") == [Row("One, two"), Row("three")]
    assert read("a.csv", 'text\nOne, two\n"three\nfour"\n') == [Row("One, two"), Row("three\nfour")]


def test_a_label_may_be_a_number(read):
    assert read("a.jsonl", '{"text": "a", "label": 0}') == [Row("a", "0")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "holds no text"),
        ("a.txt", "café".encode("cp1252"), "not UTF-8"),
        ("a.txt", "one".encode("utf-16-le"), "not UTF-8"),
        ("a.txt", b"one\0", "line 1: a character is broken"),
        ("a.txt.gz", "plain", "Could not read"),
        ("a.csv", "stars,label\na,b", "no column is called text"),
        ("a.csv", "text,Text\na,b", "two columns"),
        ("a.csv", 'text,label\n"a\nb",up\nc, d,down', "line 4: more cells"),
        ("a.csv", 'text,label\n"open,up\nb,down', "line 2: .*quotation marks"),
        ("a.csv", "text,label\n,up", "line 2: text is missing"),
        ("a.jsonl", '{"text": "a"}\n[1]', "line 2: write one JSON object"),
        ("a.jsonl", '{"text": "a", "label": []}', "one name or number"),
    ],
)
def test_refusals_name_the_line_and_the_cause(read, name, content, message):
    with pytest.raises(InkfillError, match=message):
        read(name, content)


def test_the_limit_is_on_the_decompressed_size(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(2 * 10**6)))
    with pytest.raises(InkfillError, match="limit of 1 MB"):
        read_bytes(tmp_path / "a.gz", 10**6)
