"""Rebuilds the paragraphs whose pieces have changed. No other paragraph is touched.

With tracking, what is gone stays in the document as a deletion, and what is new is marked as an insertion, so that
rejecting them in Word gives the original back.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count

from lxml import etree

from core.files.word.joining import emptied_blocks, settle_ends
from core.files.word.pieces import Kind, Piece, State
from core.files.word.tags import (
    CELL,
    CONTROL,
    DELETIONS,
    PARAGRAPH,
    PARAGRAPH_FORMAT,
    PROPERTIES,
    REVISIONS,
    ROW,
    RUN,
    RUN_FORMAT,
    TEXT,
    VALUE,
    WORD_NAMESPACE,
    Element,
    find,
    local_name,
    new,
    remove,
    tags,
    w,
)

_OF_THE_END = tags("rPr sectPr pPrChange")  # These parts of a paragraph's format stay with its end.
_WHEN_DELETED = {TEXT: w("delText"), w("instrText"): w("delInstrText")}
_REVISIONS = {State.NEW: "ins", State.GONE: "del"}
_SIMPLE_FIELD = w("fldSimple")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Writer:
    def __init__(self, body: Element, tracked: bool) -> None:
        self.unbound = False
        """Whether a content control had to be cut off from the data that it showed."""
        self._tracked = tracked
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        used = {*body.xpath(".//@w:id | .//w:id/@w:val", namespaces={"w": WORD_NAMESPACE})}
        # Revisions in headers and notes are numbered from 0, and these stay clear of them.
        self._ids = (str(number) for number in count(1_000_000) if str(number) not in used)
        self._copied: set[Element] = set()
        self._deleted_fields: dict[Element, str] = {}

    def write(self, pieces: list[Piece]) -> None:
        blocks = emptied_blocks(pieces)
        lost = {paragraph for block in blocks for paragraph in block.iter(PARAGRAPH)}
        rest = settle_ends([piece for piece in pieces if piece.paragraph not in lost])
        self._free_controls([piece for piece in rest if piece.state is not State.KEPT and piece.kind is not Kind.END])
        if self._tracked:
            rest += [piece for piece in pieces if piece.paragraph in lost]
        touched = {piece.paragraph for piece in rest if piece.state is not State.KEPT}
        # The formats are all worked out first, since a paragraph may be the model for another.
        paragraphs = [
            (end, own, self._format(end, line, author))
            for end, own, line, author in self._paragraphs(rest)
            if line is not end.node or not touched.isdisjoint(piece.paragraph for piece in (*own, end))
        ]
        for end, own, properties in paragraphs:
            end.node[:] = [properties] if len(properties) else []
            self._fill(end.node, own)
        for field, author in self._deleted_fields.items():
            self._spell_out(field, author)
        for piece in rest:
            if piece.kind is Kind.END and piece.state is State.GONE and not self._tracked:
                remove(piece.node)
        for block, author in blocks.items():
            self._delete_block(block, author)

    def _paragraphs(self, pieces: list[Piece]) -> Iterator[tuple[Piece, list[Piece], Element, str]]:
        """Yields each end that is written, with the pieces before it and the paragraph whose format it takes.

        Last comes the author of the latest change, who is the cause of any change to that format.
        """
        own: list[Piece] = []
        line, author = None, ""
        for piece in pieces:
            author = piece.author or author
            if line is None and piece.text and piece.state is not State.GONE:
                line = piece.line
            if piece.kind is not Kind.END:
                own.append(piece)
            elif self._tracked or piece.state is not State.GONE:
                stays = piece.ends_line and piece.state is not State.GONE
                yield piece, own, line if stays else piece.node, author
                own, line = [], None if stays else line

    def _format(self, end: Piece, line: Element, author: str) -> Element:
        properties = new("pPr")
        properties.extend(_shared_format(line))
        old = find(end.node, "pPr")
        if end.state is State.NEW:
            if (mark := find(line, "pPr", "rPr")) is not None:
                shared = (each for each in mark if each.tag not in (*REVISIONS, w("vanish")))
                etree.SubElement(properties, RUN_FORMAT).extend(map(deepcopy, shared))
        elif old is not None:
            properties.extend(deepcopy(each) for each in old if each.tag in _OF_THE_END)
        if not self._tracked:
            return properties
        if end.state is not State.KEPT:
            self._track_end(properties, end)
        elif list(map(_canonical, _shared_format(end.node))) != list(map(_canonical, _shared_format(line))):
            if find(old, "pPrChange") is not None:  # A format can hold only one tracked change.
                return deepcopy(old)
            properties.append(change := self._revision("pPrChange", author))
            etree.SubElement(change, PARAGRAPH_FORMAT).extend(_shared_format(end.node))
        return properties

    def _track_end(self, properties: Element, end: Piece) -> None:
        if (mark := find(properties, "rPr")) is None:
            properties.insert(sum(each.tag not in _OF_THE_END for each in properties), mark := new("rPr"))
        if not any(each.tag in DELETIONS for each in mark):
            mark.insert(int(find(mark, "ins") is not None), self._revision(_REVISIONS[end.state], end.author))

    def _fill(self, paragraph: Element, pieces: list[Piece]) -> None:
        """Neighbouring pieces that were in the same link or run share one copy of it."""
        entered: list[tuple[object, Element]] = []
        for piece in pieces:
            if (piece.state is State.GONE and not self._tracked) or (piece.node is None and not piece.text):
                continue
            steps: list[object] = list(piece.path)
            if self._tracked and piece.state is not State.KEPT:
                steps.insert(len(steps) - (piece.run is not None), (_REVISIONS[piece.state], piece.author))
            shared = next((i for i, (step, _) in enumerate(entered) if steps[i : i + 1] != [step]), len(entered))
            del entered[shared:]
            for step in steps[shared:]:
                (entered[-1][1] if entered else paragraph).append(wrapper := self._wrapper(step))
                entered.append((step, wrapper))
                if wrapper.tag == _SIMPLE_FIELD and piece.state is State.GONE:
                    self._deleted_fields[wrapper] = piece.author
            (entered[-1][1] if entered else paragraph).extend(_elements(piece))

    def _spell_out(self, field: Element, author: str) -> None:
        """Writes a deleted simple field in the long form, as Word does. Otherwise only its text would be deleted."""
        contents = [each for each in field if each.tag not in PROPERTIES]
        if any(each.tag not in DELETIONS for each in contents):
            return
        opening, closing = self._revision("del", author), self._revision("del", author)
        code = _text(field.get(w("instr"), ""))
        code.tag = w("delInstrText")
        for revision, nodes in ((opening, [_mark("begin"), code, _mark("separate")]), (closing, [_mark("end")])):
            for node in nodes:
                etree.SubElement(revision, RUN).append(node)
        parent = field.getparent()
        place = parent.index(field)
        parent[place : place + 1] = [opening, *contents, closing]

    def _wrapper(self, step: Element) -> Element:
        """An empty copy of a link, run or the like, or else a new revision with this name and author."""
        if isinstance(step, tuple):
            return self._revision(*step)
        copy = new(local_name(step))
        copy.attrib.update(step.attrib)
        copy.extend(deepcopy(child) for child in step if child.tag in PROPERTIES)
        if step in self._copied:
            for each in copy.iter(*REVISIONS, w("id")):
                each.set(VALUE if each.tag == w("id") else w("id"), next(self._ids))
        self._copied.add(step)
        return copy

    def _revision(self, name: str, author: str) -> Element:
        revision = new(name)
        revision.attrib.update({w("id"): next(self._ids), w("author"): author, w("date"): self._date})
        return revision

    def _free_controls(self, changed: list[Piece]) -> None:
        """Word would take the new words in a content control for its prompt, or replace them from its bound data."""
        controls = {each for piece in changed for each in piece.path if each.tag == CONTROL}
        controls.update(*(paragraph.iterancestors(CONTROL) for paragraph in {piece.paragraph for piece in changed}))
        for control in controls:
            for each in control.findall(f"{w('sdtPr')}/*"):
                if local_name(each) in ("showingPlcHdr", "dataBinding"):
                    self.unbound |= local_name(each) == "dataBinding"
                    remove(each)

    def _delete_block(self, block: Element, author: str) -> None:
        if self._tracked:
            for row in block.iter(ROW):
                if (properties := find(row, "trPr")) is None:
                    row.insert(int(find(row, "tblPrEx") is not None), properties := new("trPr"))
                if find(properties, "del") is None:
                    later = find(properties, "trPrChange") is not None
                    properties.insert(len(properties) - later, self._revision("del", author))
            return
        parent = block.getparent()
        remove(block)
        if parent.tag == CELL and not (len(parent) and parent[-1].tag in (PARAGRAPH, CONTROL)):
            parent.append(new("p"))


def _shared_format(paragraph: Element) -> list[Element]:
    properties = find(paragraph, "pPr")
    return [] if properties is None else [deepcopy(each) for each in properties if each.tag not in _OF_THE_END]


def _canonical(element: Element) -> object:
    return [(each.tag, sorted(each.items())) for each in element.iter()]


def _elements(piece: Piece) -> list[Element]:
    if piece.node is None:
        nodes = [new("tab") if part == "\t" else _text(part) for part in re.findall(r"\t|[^\t]+", piece.text)]
    else:
        nodes = [piece.node]
        piece.node.tail = None
    for node in nodes if piece.state is State.GONE else ():
        node.tag = _WHEN_DELETED.get(node.tag, node.tag)
    return nodes


def _mark(kind: str) -> Element:
    node = new("fldChar")
    node.set(w("fldCharType"), kind)
    return node


def _text(words: str) -> Element:
    node = new("t")
    node.text = words
    node.set(_SPACE, "preserve")
    return node
