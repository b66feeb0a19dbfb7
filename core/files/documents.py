"""Opening and saving .txt, .md and .docx files. Given the original file, a save differs only where the text does."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from core.base import limits
from core.base.errors import InkfillError
from core.files.diff import TextChange, pair_lines
from core.files.encodings import decode, encode_like
from core.files.word import saving
from core.files.word.package import Package, empty_document
from core.files.word.pieces import text_of
from core.files.word.reading import read
from core.text.draft import find_blanks, splice
from core.text.markup import LINE

SUFFIXES = (".txt", ".md", ".docx")

_RULE = re.compile(r" {0,3}(_{3,}+)[ \t]*+")
_SPACED_RULE = re.compile(r"( {0,3})(_(?: _){2,}+)([ \t]*+)")
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def open_document(data: bytes, name: str) -> str:
    """Returns the file's text. A Markdown rule `___` is rewritten as `_ _ _`, so that it is not taken for a blank."""
    suffix = _suffix(name)
    if len(data) > limits.DOCUMENT_BYTES:
        raise InkfillError(f"{name} is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB. Open a part of it.")
    text = text_of(read(Package(data, name))) if suffix == ".docx" else decode(data, name)
    _check_length(text, name)
    return _space_rules(text) if suffix == ".md" else text


def save_document(
    text: str,
    name: str,
    original: bytes | None = None,
    changes: Sequence[TextChange] | None = None,
    *,
    tracked: bool = False,
    warn: Callable[[str], object] = lambda note: None,
) -> bytes:
    """The bytes of the file `name`.

    `original` is the file that was opened. It gives a .docx its formatting, and a text file its line ends and
    encoding. It is ignored when a text file is saved as .docx, or the other way round.

    `changes` lead from the original's text to `text`. Without them, the two texts are compared. With `tracked`, a .docx
    records them as tracked changes. `warn` is told of whatever could not be saved as it was typed.
    """
    suffix = _suffix(name)
    _check_length(text, name)
    _refuse(_SURROGATE, text, "a broken character (half of a surrogate pair)")
    if original is not None and original.startswith(b"PK\x03\x04") != (suffix == ".docx"):
        original = None
    if tracked and (suffix != ".docx" or original is None):
        raise InkfillError("Changes can be tracked only when a .docx file is saved as .docx.")
    if suffix != ".docx":
        return _save_text(text, name, original)
    text = _LINE_END.sub("\n", text)
    _refuse(_NOT_IN_XML, text, "a control character that a .docx cannot hold")
    if text.count("\n") >= limits.PARAGRAPHS:
        raise InkfillError(f"{name} would be over the limit of {limits.PARAGRAPHS:,} paragraphs. Split it.")
    data, notes = saving.save(original or empty_document(), name, text, changes, tracked)
    for note in notes:
        warn(note)
    return data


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
        shown = _LINE_END.split(open_document(original, name))[::2]
        for i, j in pair_lines(shown, lines):
            if shown[i] == lines[j]:
                saved[j] = old_lines[i]
            if i < len(old_ends) and j < len(ends):
                ends[j] = old_ends[i]
    return encode_like(original or b"", "".join(line + end for line, end in zip(saved, [*ends, ""], strict=True)))
