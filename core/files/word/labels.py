"""How the draft shows each element that a paragraph can hold: as characters, as a placeholder, or not at all."""

from collections.abc import Iterator, Mapping

from core.files.word.pieces import Kind
from core.files.word.tags import DELETIONS, MATH_NAMESPACE, TEXT, Element, local_name, w
from core.text.markup import placeholder

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_OBJECTS = {"object": "object", "drawing": "picture", "pict": "picture", "contentPart": "picture"}
_MATH_TEXT = f"{{{MATH_NAMESPACE}}}t"
_LABEL_CHARACTERS = 34
# The characters of the font Symbol, from code 0x20 and from code 0xA1.
_SYMBOLS = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
        0x20,
    )
) | dict(enumerate("ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xA1))


def show(node: Element, notes: Mapping[tuple[str, str], str]) -> tuple[Kind, str]:
    """`notes` has the text of each footnote and endnote, by its kind and id."""
    name = local_name(node)
    if name == "br" and (kind := node.get(w("type"))) in ("page", "column"):
        return Kind.OBJECT, placeholder(f"{kind} break")
    if node.tag == TEXT:
        return (Kind.TEXT, _words(node)) if node.text else (Kind.UNSEEN, "")
    if name in _CHARACTERS:
        return Kind.TEXT, _CHARACTERS[name]
    if name == "sym":
        return _symbol(node)
    if name in _NOTES:
        words = notes.get((_NOTES[name], node.get(w("id"))), "")
        return Kind.OBJECT, placeholder(f"{_NOTES[name]}: {words}".rstrip(": "), _LABEL_CHARACTERS)
    if name in ("oMath", "oMathPara"):
        return _equation(node)
    if node.tag in DELETIONS:
        return Kind.UNSEEN, ""
    inner = {local_name(each) for each in node.iter()}
    if objects := [label for each, label in _OBJECTS.items() if each in inner]:
        return Kind.OBJECT, placeholder("text box" if "txbxContent" in inner else objects[0])
    # Word wraps an emoji, or a word with its pronunciation, in further elements.
    words = "".join(_words(each) for each in _shown(node, TEXT))
    return (Kind.OBJECT, words) if words else (Kind.UNSEEN, "")


def show_plainly(node: Element) -> tuple[Kind, str]:
    """As in drafts from before there were placeholders, which show no object and no symbol."""
    kind, text = show(node, {})
    if kind is Kind.OBJECT or local_name(node) in ("sym", "ptab"):
        return Kind.OBJECT, "".join(_words(each) for each in _shown(node, TEXT))
    return kind, text


def _words(node: Element) -> str:
    return str(node.text or "").replace("\n", " ").replace("\r", " ")


def _shown(node: Element, tag: str) -> Iterator[Element]:
    return (each for each in node.iter(tag) if next(each.iterancestors(*DELETIONS, w("txbxContent")), None) is None)


def _symbol(node: Element) -> tuple[Kind, str]:
    try:
        code = int(node.get(w("char"), ""), 16) & 0xFF
    except ValueError:
        code = 0
    if node.get(w("font"), "").lower() == "symbol" and code in _SYMBOLS:
        return Kind.TEXT, _SYMBOLS[code]
    return Kind.OBJECT, placeholder("symbol")


def _equation(node: Element) -> tuple[Kind, str]:
    text = "".join(_words(each) for each in _shown(node, _MATH_TEXT))
    if not text and next(node.iter(*DELETIONS), None) is not None:
        return Kind.UNSEEN, ""
    return Kind.OBJECT, placeholder(f"equation: {text}", _LABEL_CHARACTERS)
