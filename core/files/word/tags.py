"""The names in Word's XML, and small questions about its elements."""

from typing import Any

from lxml import etree

Element = Any  # lxml ships no types.

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
MATH_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"


def w(name: str) -> str:
    return f"{{{WORD_NAMESPACE}}}{name}"


def tags(names: str) -> tuple[str, ...]:
    return tuple(map(w, names.split()))


PARAGRAPH, RUN, TEXT, TABLE, ROW, CELL, CONTROL = tags("p r t tbl tr tc sdt")
PARAGRAPH_FORMAT, RUN_FORMAT, VALUE = tags("pPr rPr val")
INSERTIONS, DELETIONS = tags("ins moveTo"), tags("del moveFrom")
REVISIONS = (*INSERTIONS, *DELETIONS, *tags("rPrChange pPrChange"))
PROPERTIES = tags("pPr rPr sdtPr sdtEndPr smartTagPr customXmlPr fldData")
"""The children that describe an element, as opposed to those that it contains."""


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element, *names: str) -> Element:
    """Follows a path of children, as in `find(paragraph, "pPr", "pStyle")`. Gives None if a step is missing."""
    for name in names:
        element = None if element is None else next(element.iterchildren(w(name)), None)
    return element


def value(element: Element, *names: str) -> str:
    found = find(element, *names)
    return "" if found is None else str(found.get(VALUE, ""))


def switch(element: Element, *names: str) -> bool | None:
    """Whether a property such as bold is on or off, or None if it is not mentioned."""
    found = find(element, *names)
    return None if found is None else found.get(VALUE) not in ("0", "false", "off")


def new(name: str) -> Element:
    return etree.Element(w(name), nsmap={"w": WORD_NAMESPACE})


def remove(element: Element) -> None:
    element.getparent().remove(element)


def ends_section(paragraph: Element) -> bool:
    return find(paragraph, "pPr", "sectPr") is not None


def cell_of(element: Element) -> Element:
    return next(element.iterancestors(CELL), None)
