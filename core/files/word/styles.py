"""What a document's styles say about hidden text, and about the paragraph that follows a heading."""

from collections.abc import Iterable

from core.files.word.tags import Element, find, switch, value, w

# Word translates a style's id ("berschrift1" in German), but stores a built-in style's name in English.
_NOT_PROSE = ("heading", "title", "subtitle", "caption", "toc", "index", "bibliography", "table of")
_MOST_ANCESTORS = 20
_BODY_LEVEL = "9"


class Styles:
    def __init__(self, styles: Iterable[Element]) -> None:
        self._styles = {style.get(w("styleId")): style for style in styles if style.tag == w("style")}
        defaults = (
            name
            for name, style in self._styles.items()
            if style.get(w("type")) == "paragraph" and style.get(w("default")) in ("1", "true", "on")
        )
        self.default: str = next(defaults, "")
        self._hiding = {
            name
            for name in self._styles
            if next((on for each in self._lineage(name) if (on := switch(each, "rPr", "vanish")) is not None), False)
        }

    def of(self, paragraph: Element) -> str:
        return value(paragraph, "pPr", "pStyle") or self.default

    def hides(self, run_format: Element, paragraph: Element) -> bool:
        if (direct := switch(run_format, "vanish")) is not None:
            return direct
        return bool(self._hiding) and not self._hiding.isdisjoint((value(run_format, "rStyle"), self.of(paragraph)))

    def after(self, paragraph: Element) -> str | None:
        """The style of a new paragraph beside this one, or None if the new one should look the same."""
        name = self.of(paragraph)
        lineage = self._lineage(name)
        if (following := value(self._styles.get(name), "next")) not in ("", name):
            return following
        names = [name, *(value(style, "name") for style in lineage)]
        levels = (each for each in (paragraph, *lineage) if find(each, "pPr", "outlineLvl") is not None)
        outlined = value(next(levels, None), "pPr", "outlineLvl") not in ("", _BODY_LEVEL)
        return self.default if outlined or any(each.lower().startswith(_NOT_PROSE) for each in names) else None

    def _lineage(self, name: str) -> list[Element]:
        """The style and those that it is based on."""
        styles: list[Element] = []
        while name in self._styles and len(styles) < _MOST_ANCESTORS:
            styles.append(self._styles[name])
            name = value(styles[-1], "basedOn")
        return styles
