"""A .docx file's archive. Only the part with the main text is ever rewritten; the others are copied as they are."""

import io
import posixpath
import re
import zipfile
import zlib

import docx
from lxml import etree

from core.base import limits
from core.base.errors import InkfillError
from core.files.archives import unpack
from core.files.word.styles import Styles
from core.files.word.tags import MATH_NAMESPACE, TEXT, WORD_NAMESPACE, Element, find, w

# Word's "Strict Open XML" has the same elements in other namespaces.
_STRICT = {
    "http://purl.oclc.org/ooxml/wordprocessingml/main": WORD_NAMESPACE,
    "http://purl.oclc.org/ooxml/officeDocument/math": MATH_NAMESPACE,
}
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
# zipfile and lxml (whose parse errors are SyntaxErrors) each fail in their own ways on a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, LookupError, ValueError)


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._main = ""
        self._renamed: dict[str, str] = {}
        if data.startswith(_OLD_OR_ENCRYPTED):
            raise InkfillError(f"{name} has a password, or is an old .doc file. Save it as .docx, without a password.")
        try:
            self._archive = zipfile.ZipFile(unpack(data, name))
            self._main = self._related("", "officeDocument") or ""
            self._root = self._parse(self._main)
            styles = self._related(self._main, "styles")
            self.styles = Styles(self._parse(styles) if styles else ())
            self.notes = {
                (kind, note.get(w("id"))): "".join(note.itertext(TEXT, with_tail=False))
                for kind in ("footnote", "endnote")
                if (part := self._related(self._main, f"{kind}s"))
                for note in self._parse(part)
            }
        except _DAMAGE:
            raise InkfillError(
                f"{name} cannot be read as a Word document: it is damaged, or of another kind. Save it again as .docx."
            ) from None
        self.body: Element = find(self._root, "body")
        if self.body is None:
            raise InkfillError(f"{name} cannot be read as a Word document: it is another kind of Office file.")
        if (length := sum(len(text.text or "") for text in self.body.iter(TEXT))) > limits.SAVED_CHARACTERS:
            raise InkfillError(
                f"{name} has {length:,} characters, and the limit is {limits.SAVED_CHARACTERS:,}. Split it."
            )

    def to_bytes(self) -> bytes:
        main = etree.tostring(self._root.getroottree(), encoding="UTF-8", xml_declaration=True, standalone=True)
        for strict, usual in self._renamed.items():
            main, _ = _rename(main, usual, strict)
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for part in self._archive.namelist():
                archive.writestr(part, main if part == self._main else self._archive.read(part))
        return file.getvalue()

    def _related(self, part: str, relation: str) -> str | None:
        """The name of the part that `part` refers to in this way. The archive's own name is empty."""
        folder, file = posixpath.split(part)
        parts = {each.lower(): each for each in self._archive.namelist()}
        if listing := parts.get(posixpath.join(folder, "_rels", f"{file}.rels").lower()):
            for link in self._parse(listing):
                if link.get("Type", "").endswith(f"/{relation}"):
                    target = posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
                    return parts.get(target.lstrip("/").lower())
        return None

    def _parse(self, part: str) -> Element:
        xml = self._archive.read(part)
        if xml.count(b"<") > limits.DOCUMENT_TAGS or xml.count(b"<w:p/") + xml.count(b"</w:p>") > limits.PARAGRAPHS:
            raise InkfillError(
                f"{self._name} is over the limit of {limits.PARAGRAPHS:,} paragraphs or {limits.DOCUMENT_TAGS:,} "
                "tags of XML. Split it."
            )
        for strict, usual in _STRICT.items():
            xml, count = _rename(xml, strict, usual)
            if count and part == self._main:
                self._renamed[strict] = usual
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(xml, parser)
        if root.getroottree().docinfo.doctype:
            raise ValueError("Word allows no document type declaration")
        return root


def empty_document() -> bytes:
    document, file = docx.Document(), io.BytesIO()
    document.core_properties.author = document.core_properties.comments = ""
    document.save(file)
    return file.getvalue()


def _rename(xml: bytes, old: str, new: str) -> tuple[bytes, int]:
    """Changes a namespace wherever it is declared, and counts those places."""
    return re.subn(rb"""(xmlns(?::\w+)?=["'])""" + re.escape(old.encode()), rb"\g<1>" + new.encode(), xml)
