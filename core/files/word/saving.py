"""Saves an edited text into the Word file that it came from, and says what could not be saved as it was typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from textwrap import shorten

from core.base.errors import InkfillError
from core.files.diff import TextChange
from core.files.word.changes import restate
from core.files.word.editing import Editor
from core.files.word.formats import Look, is_linked, look
from core.files.word.package import Package
from core.files.word.pieces import Kind, Piece, text_of
from core.files.word.reading import read
from core.files.word.writing import Writer
from core.text.draft import splice
from core.text.markup import PLACEHOLDER
from core.text.sentences import words

_EXAMPLES = 3


def save(
    original: bytes, name: str, text: str, changes: Sequence[TextChange] | None, tracked: bool
) -> tuple[bytes, list[str]]:
    """Returns the file and notes for the writer. The texts are compared unless `changes` lead from one to the other."""
    package = Package(original, name)
    pieces, plainly = read(package), False
    old = text_of(pieces)
    if changes is None or not _lead_to(old, changes, text):
        plain = read(package, plainly=True)
        if plainly := _was_opened_plainly(text, old, text_of(plain)):
            pieces, old = plain, text_of(plain)
        changes = [TextChange(0, len(old), text, "Writer")]
    if old == text:
        return original, []
    editor = Editor(pieces, restate(pieces, changes), package.styles, tracked)
    known = {piece.text for piece in pieces if piece.kind is Kind.OBJECT}
    _check_placeholders(editor, known)
    notes = list(_notes(editor, known))
    writer = Writer(package.body, tracked)
    writer.write(editor.pieces)
    if writer.unbound:
        notes.append(
            "A content control that you changed no longer follows the document's data, so that it keeps your words."
        )
    if (saved := text_of(read(package, plainly))) != text and not (plainly and tracked):
        pairs = zip(saved.split("\n"), text.split("\n"), strict=False)
        line = next((number for number, (a, b) in enumerate(pairs, 1) if a != b), text.count("\n") + 1)
        notes.append(
            f"A paragraph end stays near line {line}. Table cells, section breaks and pictures are not merged away."
        )
    return package.to_bytes(), notes


def _lead_to(old: str, changes: Sequence[TextChange], new: str) -> bool:
    edges = [0, *(offset for change in changes for offset in change[:2]), len(old)]
    spans, texts = [(change.start, change.end) for change in changes], [change.text for change in changes]
    return edges == sorted(edges) and splice(old, spans, texts) == new


def _was_opened_plainly(text: str, shown: str, plain: str) -> bool:
    """Whether the draft dates from before placeholders. If so, their absence does not mean that they were deleted."""
    if labels := set(PLACEHOLDER.findall(shown)) - set(PLACEHOLDER.findall(plain)):
        return labels.isdisjoint(PLACEHOLDER.findall(text)) and all(text.count(c) <= plain.count(c) for c in "⟦⟧")
    if shown == plain:
        return False
    now, *readings = (Counter(pairwise(re.findall(r"\w+|\n", each))) for each in (text, shown, plain))
    from_shown, from_plain = ((now - reading).total() + (reading - now).total() for reading in readings)
    return from_plain < from_shown


def _check_placeholders(editor: Editor, known: set[str]) -> None:
    for edit in editor.edits:
        rest = PLACEHOLDER.sub(lambda label: "" if label[0] in known else label[0], edit.text)
        if "⟦" in rest or "⟧" in rest:
            for piece in edit.deleted:
                if piece.kind is Kind.OBJECT and piece not in editor.clipboard.moved:
                    raise InkfillError(
                        f"Part of the placeholder {piece.text} was changed, in “{shorten(edit.text, 80)}”. "
                        "Type it as it was to keep what it stands for, or delete all of it."
                    )


def _notes(editor: Editor, known: set[str]) -> Iterator[str]:
    lost = [piece for edit in editor.edits for piece in edit.deleted if piece not in editor.clipboard.moved]
    typed = [piece for edit in editor.edits for piece in edit.typed if piece.kind is Kind.TEXT]
    if deleted := [piece.text for piece in lost if piece.kind is Kind.OBJECT and PLACEHOLDER.match(piece.text)]:
        yield f"Deleted from the document: {_some(deleted)}."
    if copies := [label for piece in typed for label in PLACEHOLDER.findall(piece.text) if label in known]:
        yield f"A copy of a placeholder is saved as plain text: {_some(copies)}."
    if plain := [f"“{shorten(piece.text, 40) or piece.text[:40]}”" for piece in _formats_lost(editor, typed)]:
        yield f"The new words do not have the format or link of {_some(plain)}. Check these places in Word."


def _formats_lost(editor: Editor, typed: list[Piece]) -> Iterator[Piece]:
    """Words that stood out, and that were replaced by, or typed again as, words that look different."""
    looks: dict[str, set[Look]] = defaultdict(set)
    for piece in typed:
        own = look(piece.run)
        for word in words(piece.text):
            looks[word].add(own)
    for edit in editor.edits:
        given = {look(piece.run) for piece in edit.typed if piece.text.strip()}
        for piece in edit.deleted:
            if piece.kind is not Kind.TEXT or piece in editor.clipboard.moved or not (said := words(piece.text)):
                continue
            own, unlinked = look(piece.run), is_linked(piece, edit.inside if given else set())
            replaced = bool(given) and (unlinked or own not in given)
            retyped = all(word in looks and (unlinked or own not in looks[word]) for word in said)
            if (replaced or retyped) and (unlinked or own != editor.formats.usual):
                yield piece


def _some(items: list[str]) -> str:
    return ", ".join(items[:_EXAMPLES]) + (f" and {len(items) - _EXAMPLES:,} more" if len(items) > _EXAMPLES else "")
