"""The body of a Word document as plain text, and changes to that text made in the document as a typist would.

Each paragraph is a line, in reading order, through tables too. Only changed words are touched, so runs, links, notes,
pictures and everything else keep their place.
"""

from bisect import bisect_right
from collections.abc import Iterator
from copy import deepcopy
from difflib import Match
from itertools import accumulate, pairwise
from typing import Any

from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement

from core.files.diff import TextChange, gaps, matches, word_changes

Element = Any  # an lxml element; lxml ships no types

_P, _RUN, _TEXT, _TABLE, _ROW, _CELL = (qn(f"w:{name}") for name in ("p", "r", "t", "tbl", "tr", "tc"))
_P_FORMAT, _RUN_FORMAT, _SECTION = qn("w:pPr"), qn("w:rPr"), qn("w:sectPr")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "\u2011"}
_NOT_SHOWN = (qn("w:del"), qn("w:moveFrom"), qn("w:txbxContent"))
_LINE_START = 20  # characters by which an edited paragraph is recognised


def read_text(body: Element) -> str:
    return "".join(text for _, text in _pieces(body)).removesuffix("\n")


def write_text(body: Element, text: str) -> None:
    """Make the body read as `text`. A table cell or a section break is not merged away: it stays, empty."""
    if not any(_pieces(body)):
        body.insert(0, OxmlElement("w:p"))
    _Typist(body).retype(text)


class _Typist:
    """Edits a document until it holds a new text.

    Changes are applied from the end backwards, so that earlier offsets stay valid. Paragraphs are joined and split only
    after all the changes.
    """

    def __init__(self, body: Element) -> None:
        pieces = list(_pieces(body))
        self.nodes = [node for node, _ in pieces]
        self.starts = list(accumulate((len(text) for _, text in pieces), initial=0))
        self.lines = "".join(text for _, text in pieces).split("\n")[:-1]
        self.line_starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        self.lost_ends: list[Element] = []
        self.new_ends: list[Element] = []

    def retype(self, text: str) -> None:
        lines = text.split("\n")
        for old, new in reversed(list(gaps(self._keep_cells_in_place(matches(self.lines, lines))))):
            start = self.line_starts[old.start]
            if old.start == old.stop:
                self._add_lines(start, lines[new])
            else:
                for change in reversed(list(_changes(self.lines[old], lines[new], start))):
                    self._apply(change)
        _join(self.lost_ends[::-1])
        for marker in self.new_ends:
            _split(marker)

    def _index(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def _keep_cells_in_place(self, runs: list[Match]) -> list[Match]:
        """Drops matches that would move text between table cells.

        A cell's new text may equal its neighbour's old text by chance, and that should count as an edit of the cell.
        """
        last_with_shift = {run.b - run.a: i for i, run in enumerate(runs)}
        kept = runs[:1]
        for i, run in enumerate(runs[1:-1], 1):
            shift = kept[-1].b - kept[-1].a
            strays = run.b - run.a != shift and last_with_shift[shift] > i
            offsets = self.line_starts[run.a : run.a + run.size]
            if not (strays and all(_in_cell(self.nodes[self._index(offset)]) for offset in offsets)):
                kept.append(run)
        return [*kept, runs[-1]]

    def _apply(self, change: TextChange) -> None:
        """New text takes the format of what it replaces, or else of the character before it."""
        first = self._index(change.start)
        if change.start and (change.start == change.end or self.nodes[first].tag == _P):
            before = self._index(change.start - 1)
            first = first if self.nodes[before].tag == _P else before
        last = max(first, self._index(change.end - 1))
        for index in range(last, first - 1, -1):
            node, offset = self.nodes[index], self.starts[index]
            start, end = max(0, change.start - offset), change.end - offset
            typed = self._elements(change.text) if index == first else []
            if node.tag == _P:
                if typed:
                    node.append(_run(node, typed))
                if end > 0:
                    self.lost_ends.append(node)
            elif node.tag == _TEXT:
                _place_after(node, typed + self._elements(node.text[end:]))
                _set_text(node, node.text[:start])
            elif end <= 0:
                for element in typed:
                    node.addprevious(element)
            else:
                _place_after(node, typed)
                # Leave an empty text element here, since an earlier change may still refer to this position.
                if start == 0:
                    self.nodes[index] = _set_text(OxmlElement("w:t"), "")
                    node.getparent().replace(node, self.nodes[index])

    def _elements(self, text: str) -> list[Element]:
        elements = []
        for number, line in enumerate(text.split("\n")):
            if number:
                elements.append(OxmlElement("w:cr"))
                self.new_ends.append(elements[-1])
            for column, part in enumerate(line.split("\t")):
                elements += [OxmlElement("w:tab")] if column else []
                elements += [_set_text(OxmlElement("w:t"), part)] if part else []
        return elements

    def _add_lines(self, offset: int, lines: list[str]) -> None:
        """New paragraphs look like the one above, unless that is a heading or the end of a table."""
        above = self.nodes[self._index(offset - 1)] if offset else None
        if above is not None and above.tag != _P:
            self._apply(TextChange(offset, offset, "\n".join([*lines, ""])))
            return
        below = _paragraph(self.nodes[self._index(offset)]) if offset < self.starts[-1] else None
        goes_below = above is not None and (below is None or _in_cell(below) or not _in_cell(above))
        neighbour: Element = above if goes_below else below
        models = [p for p in (neighbour, below) if p is not None and not _is_heading(p)]
        model = models[0] if models and _in_cell(models[0]) == _in_cell(neighbour) else OxmlElement("w:p")
        paragraphs = [_shell(model) for _ in lines]
        for paragraph, line in zip(paragraphs, lines, strict=True):
            paragraph.append(_run(model, self._elements(line)))
        if goes_below:
            _place_after(neighbour, paragraphs)
        else:
            for paragraph in paragraphs:
                neighbour.addprevious(paragraph)


def _pieces(body: Element) -> Iterator[tuple[Element, str]]:
    """Yields each element that holds text, with that text. A paragraph element is yielded with its line end."""
    for paragraph in body.iter(_P):
        if next(paragraph.iterancestors(*_NOT_SHOWN), None) is not None:
            continue
        for node in paragraph.iter(_TEXT, *_CHARACTERS):
            hidden = next(node.iterancestors(*_NOT_SHOWN), None) is not None
            if hidden or node.getparent().tag != _RUN or node.get(qn("w:type")) in ("page", "column"):
                continue
            if text := _CHARACTERS.get(node.tag) or node.text:
                yield node, text if node.tag != _TEXT else text.replace("\n", " ").replace("\r", " ")
        yield paragraph, "\n"


def _changes(old: list[str], new: list[str], offset: int) -> Iterator[TextChange]:
    """Compare a stretch of changed lines, in the smallest parts that clearly belong together."""
    starts = list(accumulate((len(line) + 1 for line in old), initial=offset))
    if not new:
        yield TextChange(offset, starts[-1], "")
        return
    if len(old) == len(new):
        cuts = [(i, i) for i in range(1, len(old))]
    else:
        runs = matches([line[:_LINE_START] for line in old], [line[:_LINE_START] for line in new])
        cuts = [(run.a + k, run.b + k) for run in runs for k in range(run.size) if run.a + k and run.b + k]
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *cuts, (len(old), len(new))]):
        yield from word_changes("\n".join(old[i:next_i]), "\n".join(new[j:next_j]), starts[i])


def _join(paragraphs: list[Element]) -> None:
    """Remove the ends of these paragraphs, which are in reading order."""
    lost = set(paragraphs)
    for row in {row for paragraph in paragraphs for row in paragraph.iterancestors(_ROW)}:
        if all(paragraph in lost and _is_empty(paragraph) for paragraph in row.iter(_P)):
            table = row.getparent()
            table.remove(row)
            if table.tag == _TABLE and table.find(_ROW) is None:
                table.getparent().remove(table)
    for paragraph in paragraphs:
        parent, following = paragraph.getparent(), next(paragraph.itersiblings(_P, _TABLE), None)
        if paragraph.find(f"{_P_FORMAT}/{_SECTION}") is not None:
            continue
        if following is not None and following.tag == _P:
            if not _is_empty(paragraph) and following.find(f"{_P_FORMAT}/{_SECTION}") is None:
                following[:] = [*paragraph, *_content(following)]
            else:
                at = len(following) - len(_content(following))
                following[at:at] = [child for child in _content(paragraph) if not _is_empty(child) or child.tag != _RUN]
            parent.remove(paragraph)
        elif _is_empty(paragraph):
            previous = next(paragraph.itersiblings(_P, _TABLE, preceding=True), None)
            if following is not None if previous is None else previous.tag == _P:
                parent.remove(paragraph)


def _split(marker: Element) -> None:
    """End the paragraph at `marker`. What follows moves to a new one, inside copies of its run and link."""
    node = marker
    carried: list[Element] = []
    while node.tag != _P:
        copy = _shell(node.getparent())
        copy.extend([*carried, *node.itersiblings()])
        node, carried = node.getparent(), [copy]
    marker.getparent().remove(marker)
    node.addnext(copy)
    if (section := node.find(f"{_P_FORMAT}/{_SECTION}")) is not None:
        copy.find(_P_FORMAT).append(section)
    elif _is_heading(node) and not _is_empty(node):
        copy.remove(copy.find(_P_FORMAT))


def _shell(element: Element) -> Element:
    """A copy with the format and none of the content."""
    copy = element.makeelement(element.tag, {} if element.tag == _P else element.attrib)
    copy.extend(deepcopy(child) for child in element if child.tag in (_P_FORMAT, _RUN_FORMAT))
    for section in copy.findall(f"{_P_FORMAT}/{_SECTION}"):
        section.getparent().remove(section)
    return copy


def _run(paragraph: Element, children: list[Element]) -> Element:
    """A run in the format of most of the paragraph's text."""
    model = max(paragraph.findall(_RUN), key=lambda run: len(run.text), default=None)
    run = OxmlElement("w:r") if model is None else _shell(model)
    run.extend(children)
    return run


def _set_text(node: Element, text: str) -> Element:
    node.text = text
    node.set(qn("xml:space"), "preserve")
    return node


def _place_after(node: Element, elements: list[Element]) -> None:
    for element in reversed(elements):
        node.addnext(element)


def _content(paragraph: Element) -> list[Element]:
    return [child for child in paragraph if child.tag != _P_FORMAT]


def _paragraph(node: Element) -> Element:
    return node if node.tag == _P else next(node.iterancestors(_P))


def _is_empty(element: Element) -> bool:
    """Whether its runs hold neither text nor anything else, such as a picture."""
    children = (child for run in element.iter(_RUN) for child in run if child.tag != _RUN_FORMAT)
    return all(child.tag == _TEXT and not child.text for child in children)


def _in_cell(node: Element) -> bool:
    return next(node.iterancestors(_CELL), None) is not None


def _is_heading(paragraph: Element) -> bool:
    return (paragraph.style or "").lower().startswith(("heading", "title", "subtitle"))
