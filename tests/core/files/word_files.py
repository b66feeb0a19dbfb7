"""Builds Word files from XML, and reads them back without the code under test."""

import io
import re
import zipfile

from lxml import etree

from core.files.diff import TextChange
from core.files.documents import open_document, save_document
from core.files.word.package import empty_document
from core.text.draft import splice

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
EMPTY = zipfile.ZipFile(io.BytesIO(empty_document()))
STYLES = f"""<w:styles xmlns:w="{W[1:-1]}">
<w:style w:type="paragraph" w:default="1" w:styleId="Standard"><w:name w:val="Normal"/></w:style>
<w:style w:type="paragraph" w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
<w:style w:type="paragraph" w:styleId="Liste"><w:name w:val="List"/></w:style>
<w:style w:type="paragraph" w:styleId="Verzeichnis1"><w:name w:val="toc 1"/><w:next w:val="Standard"/></w:style>
<w:style w:type="character" w:styleId="Geheim"><w:name w:val="Secret"/><w:rPr><w:vanish/></w:rPr></w:style>
</w:styles>"""


def document(*blocks, **parts):
    main = re.sub(
        r"(?s)(?<=<w:body>).*(?=</w:body>)",
        lambda _: "".join(blocks) + "<w:sectPr/>",
        EMPTY.read("word/document.xml").decode(),
    )
    parts = {"word/document.xml": main, "word/styles.xml": STYLES} | parts
    kept = {name: EMPTY.read(name) for name in EMPTY.namelist() if "WithEffects" not in name}
    return archive(kept | parts)


def archive(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return file.getvalue()


def parts_of(data):
    zipped = zipfile.ZipFile(io.BytesIO(data))
    return {name: zipped.read(name) for name in zipped.namelist()}


def run(text, look=""):
    return f'<w:r>{look and f"<w:rPr>{look}</w:rPr>"}<w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*contents, style="", more=""):
    properties = (style and f'<w:pStyle w:val="{style}"/>') + more
    runs = "".join(each if each.startswith("<") else run(each) for each in contents)
    return f"<w:p>{properties and f'<w:pPr>{properties}</w:pPr>'}{runs}</w:p>"


def bold(text):
    return run(text, "<w:b/>")


def italic(text):
    return run(text, "<w:i/>")


def heading(*contents):
    return p(*contents, style="berschrift1")


def link(text):
    return f'<w:hyperlink w:anchor="x">{run(text, "<w:u w:val=" + repr("single") + "/>")}</w:hyperlink>'


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def opening(code):
    return f"{mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{mark('separate')}"


def field(code, text):
    return opening(code) + run(text) + mark("end")


def by_ann(tag, number, content=""):
    return f'<w:{tag} w:id="{number}" w:author="Ann" w:date="2024-01-01T00:00:00Z">{content}</w:{tag}>'


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def table(*rows):
    cells = ("".join(cell if "<w:trPr" in cell else f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    grid = '<w:tblPr/><w:tblGrid><w:gridCol w:w="3000"/><w:gridCol w:w="3000"/></w:tblGrid>'
    return f"<w:tbl>{grid}{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


EQUATION = "<m:oMath><m:r><m:t>n=3</m:t></m:r></m:oMath>"
PAGE_BREAK = '<w:r><w:br w:type="page"/></w:r>'
CONTENTS = control(
    p(opening("TOC"), link("One"), style="Verzeichnis1") + p(link("Two"), mark("end"), style="Verzeichnis1")
)


def text_of(data):
    return open_document(data, "a.docx")


def apply(text, changes):
    return splice(text, [change[:2] for change in changes], [change.text for change in changes])


def edit(original, *edits, **options):
    """Makes each edit, written as "before[old>new]after", as the editor would report it. Returns the file and notes."""
    text, changes, notes = text_of(original), [], []
    for each in edits:
        before, old, new, after = re.fullmatch(r"(?s)(.*?)\[(.*)>(.*)\](.*)", each).groups()
        start = text.index(before + old + after) + len(before)
        changes.append(TextChange(start, start + len(old), new))
    edited = apply(text, changes)
    saved = save_document(edited, "a.docx", original, changes, warn=notes.append, **options)
    assert text_of(saved) == edited or any("paragraph end stays" in note for note in notes)
    return saved, notes


def body(data):
    return etree.fromstring(parts_of(data)["word/document.xml"]).find(f"{W}body")


def name(element):
    return etree.QName(element).localname


def outline(data):
    """Each paragraph as "style: text", where a stretch with a format or in a wrapper is written <b i:like this>."""
    lines = []
    for paragraph in body(data).iter(f"{W}p"):
        stretches = []
        for node in paragraph.iter(f"{W}t", f"{W}fldChar", "{*}oMath"):
            wrappers = [name(each) for each in node.iterancestors(f"{W}hyperlink", f"{W}ins", f"{W}sdt")]
            looks = " ".join([*wrappers, *map(name, node.getparent().findall(f"{W}rPr/*"))])
            text = {"begin": "{", "separate": "", "end": "}"}.get(node.get(f"{W}fldCharType"), node.text or "=")
            if stretches and stretches[-1][0] == looks:
                stretches[-1][1] += text
            else:
                stretches.append([looks, text])
        style = "".join(f"{each.get(f'{W}val')}: " for each in paragraph.findall(f"{W}pPr/{W}pStyle"))
        lines.append(style + "".join(f"<{looks}:{text}>" if looks else text for looks, text in stretches))
    return lines


def flat(root):
    """Every character and leaf in order, with all that surrounds it. The division into runs makes no difference."""

    def described(element):
        own = [(key, value) for key, value in sorted(element.items()) if name(key) not in ("id", "space")]
        return name(element), own, [described(child) for child in element if name(child) != "id"]

    def walk(element, around):
        properties = [child for child in element if name(child).endswith("Pr")]
        said = [described(each) for each in properties if len(each) or name(each) == "sectPr"]
        here = (*around, repr((described(element)[:2] if name(element) != "body" else (), said)))
        if name(element) in ("t", "delText"):
            yield from ((character, around) for character in element.text or "")
        elif name(element) == "p":
            for child in element:
                yield from () if child in properties else walk(child, around)
            yield "\n", here
        elif len(element) == len(properties):
            yield element.text or "", here
        else:
            for child in element:
                yield from () if child in properties else walk(child, here)

    return list(walk(root, ()))


def in_long_form(root):
    """Word has a short and a long way to write a field, and only the long one can be tracked as deleted."""
    for simple in root.findall(f".//{W}fldSimple"):
        *start, end = etree.fromstring(f'<a xmlns:w="{W[1:-1]}">{opening(simple.get(f"{W}instr"))}{mark("end")}</a>')
        parent = simple.getparent()
        parent[parent.index(simple) : parent.index(simple) + 1] = [*start, *simple, end]
    return root


def reject(root, author="Inkfill"):
    """Rejects one author's tracked changes, as the standard describes."""
    for revision in [each for each in root.iter() if each.get(f"{W}author") == author]:
        parent = revision.getparent()
        if name(revision) == "pPrChange":
            parent[:] = [*revision[0], *(each for each in parent if name(each) in ("rPr", "sectPr"))]
        elif name(revision) == "del":
            for each in revision.iter(f"{W}delText", f"{W}delInstrText"):
                each.tag = f"{W}t" if name(each) == "delText" else f"{W}instrText"
            parent[parent.index(revision) : parent.index(revision) + 1] = list(revision)
        elif name(parent) != "rPr":
            parent.remove(revision)
            while name(parent) != "p" and all(name(each).endswith("Pr") for each in parent):
                emptied, parent = parent, parent.getparent()
                parent.remove(emptied)
    for revision in root.findall(f".//{W}rPr/{W}ins[@{W}author='{author}']"):
        paragraph = revision.getparent().getparent().getparent()
        following, contents = paragraph.getnext(), list(paragraph)[1:]
        assert name(following) != "sectPr", "Word cannot remove the last paragraph's end"
        if contents:
            assert name(following) == "p"
            at = len(following.findall(f"{W}pPr"))
            following[at:at] = contents
        paragraph.getparent().remove(paragraph)
    for each in root.findall(f".//{W}pPr/{W}rPr"):
        if not len(each):
            each.getparent().remove(each)
    return root
