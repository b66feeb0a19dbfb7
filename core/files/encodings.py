"""The text in a file's bytes: UTF-8, or UTF-16 with a byte-order mark, as Excel and PowerShell write it."""

import codecs

from core.base.errors import InkfillError

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, such as a file of Word, Excel, LibreOffice, Pages or Numbers",
    b"\xd0\xcf\x11\xe0": "an old .doc or .xls file, or one with a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "in Rich Text Format",
    b"PAR1\x15": "a Parquet file",
}


def decode(data: bytes, name: str) -> str:
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise InkfillError(
                f"{name} is not plain text: it is {kind}. Save a document as .docx or .txt, "
                "and a table as .xlsx or .csv."
            )
    mark, encoding = _mark(data)
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
    # A null among the first characters means UTF-16 without its mark, or UTF-32.
    if "\0" in text[:2]:
        raise InkfillError(f"{name} is not UTF-8 text. Save it as UTF-8 and try again.")
    return text


def encode_like(original: bytes, text: str) -> bytes:
    """The text in the encoding of `original`, and with its byte-order mark."""
    mark, encoding = _mark(original)
    return mark + text.encode(encoding)


def is_utf16(data: bytes) -> bool:
    return _mark(data)[1] != "utf-8"


def _mark(data: bytes) -> tuple[bytes, str]:
    return next((each for each in _MARKS.items() if data.startswith(each[0])), (b"", "utf-8"))
