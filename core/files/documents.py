"""Opening and saving .txt, .md and .docx files. Given the original file, a save differs only where the text does."""

import codecs
import io
import re
import zipfile
import zlib
from pathlib import PurePath

import docx
from docx.document import Document

from core.base import limits
from core.base.errors import InkfillError
from core.files.archives import unpack
from core.files.diff import matches
from core.files.docx_text import read_text, write_text
from core.files.texts import decode
from core.text.draft import find_blanks, splice
from core.text.markup import LINE

SUFFIXES = (".txt", ".md", ".docx")

_RULE = re.compile(r" {0,3}(_{3,}+)[ \t]*+")
_SPACED_RULE = re.compile(r"( {0,3})(_(?: _){2,}+)([ \t]*+)")
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# zipfile, lxml (whose parse errors are SyntaxErrors) and python-docx each fail in their own way on a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, LookupError, ValueError, AttributeError)


def open_document(data: bytes, name: str) -> str:
    """Returns the file's text. A Markdown rule `___` is rewritten as `_ _ _`, so that it is not taken for a blank."""
    suffix = _suffix(name)
    if len(data) > limits.DOCUMENT_BYTES:
        raise InkfillError(f"{name} is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB. Open a part of it.")
    text = read_text(_load(data, name).element.body) if suffix == ".docx" else decode(data, name)
    _check_length(text, name)
    return _space_rules(text) if suffix == ".md" else text


def save_document(text: str, name: str, original: bytes | None = None) -> bytes:
    """The bytes of the file `name`.

    `original` is the file that was opened. It gives a .docx its formatting, and a text file its line ends and
    byte-order mark. It is ignored when a text file is saved as .docx, or the other way round.
    """
    suffix = _suffix(name)
    _check_length(text, name)
    _refuse(_SURROGATE, text, "a broken character (half of a surrogate pair)")
    if original is not None and original.startswith(b"PK\x03\x04") != (suffix == ".docx"):
        original = None
    return _save_docx(text, name, original) if suffix == ".docx" else _save_text(text, name, original)


def _suffix(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InkfillError(f"{name} is not a .txt, .md or .docx file. Save it as one of those.")
    return suffix


def _check_length(text: str, name: str) -> None:
    if len(text) > limits.SAVED_CHARACTERS:
        raise InkfillError(
            f"{name} has {len(text):,} characters, and the limit is {limits.SAVED_CHARACTERS:,}. Split it."
        )


def _refuse(pattern: re.Pattern[str], text: str, what: str) -> None:
    if found := pattern.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InkfillError(f"Line {line} holds {what}, U+{ord(found[0]):04X}. Delete it and save again.")


def _space_rules(text: str) -> str:
    rules = {rule.span(1) for line in LINE.finditer(text) if (rule := _RULE.fullmatch(text, *line.span()))}
    spans = [(blank.start, blank.end) for blank in find_blanks(text) if (blank.start, blank.end) in rules]
    return splice(text, spans, [" ".join(text[start:end]) for start, end in spans])


def _close_rule(line: str) -> str:
    rule = _SPACED_RULE.fullmatch(line)
    return rule[1] + rule[2].replace(" ", "") + rule[3] if rule else line


def _save_text(text: str, name: str, original: bytes | None) -> bytes:
    parts = _LINE_END.split(text)
    lines, ends = parts[::2], parts[1::2]
    saved = [_close_rule(line) for line in lines] if _suffix(name) == ".md" else lines.copy()
    if original is not None:
        # A browser turns every line end into "\n", so they are taken from the original.
        old = _LINE_END.split(decode(original, name))
        old_lines, old_ends = old[::2], old[1::2] or ["\n"]
        ends = [max(("\n", "\r\n", "\r"), key=old_ends.count)] * len(ends)
        for run in matches(_LINE_END.split(open_document(original, name))[::2], lines):
            saved[run.b : run.b + run.size] = old_lines[run.a : run.a + run.size]
            ended = min(run.size, len(old_ends) - run.a, len(ends) - run.b)
            ends[run.b : run.b + ended] = old_ends[run.a : run.a + ended]
    mark = codecs.BOM_UTF8 if original and original.startswith(codecs.BOM_UTF8) else b""
    return mark + "".join(line + end for line, end in zip(saved, [*ends, ""], strict=True)).encode()


def _save_docx(text: str, name: str, original: bytes | None) -> bytes:
    text = _LINE_END.sub("\n", text)
    _refuse(_NOT_IN_XML, text, "a control character that a .docx cannot hold")
    if original is None:
        document = docx.Document()
        document.core_properties.author = document.core_properties.comments = ""
    else:
        document = _load(original, name)
        if read_text(document.element.body) == text:
            return original
    write_text(document.element.body, text)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _load(data: bytes, name: str) -> Document:
    try:
        document = docx.Document(unpack(data, name))
        if document.element.body is None:
            raise ValueError("the document has no body")
    except _DAMAGE:
        raise InkfillError(
            f"{name} cannot be read as a Word document. Save it again as .docx, without a password."
        ) from None
    return document
