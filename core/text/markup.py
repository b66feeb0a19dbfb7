"""The Markdown, HTML, TeX and placeholders in a draft: what the model should not see, and where no blank can be.

Every pattern stops at the next character that could start another match, so the work is linear in the text's length.
"""

import re
from dataclasses import dataclass, field

from core.text.sentences import Span

HIDDEN = "\0"

LIST_MARKER = re.compile(r"[ \t>]*+(?:[-*+•]|\d{1,3}[.)])[ \t]++(?:\[[ xX]\][ \t]++)?")
HEADING_MARKER = re.compile(r"[ \t>]*+#{1,6}[ \t]++")
LINE = re.compile(r"[^\r\n\u2028\u2029]+")
PLACEHOLDER = re.compile(r"⟦[^⟦⟧\r\n]{1,80}+⟧")
"""Stands for a part of a Word document that cannot be edited as text, such as an equation."""

# The model reads a field's or an equation's text, and the space in "page break", which keeps two words apart.
_READ_IN_PLACEHOLDER = re.compile(
    r"(?:page|column)( )break|(?:footnote|endnote|picture|object|symbol|text box)(?::.*)?()|(?:equation: )?(.*)"
)
_QUOTE_MARKER = re.compile(r"[ \t]*+>[ \t>]*+")
_RULE = re.compile(r"[ \t]*+(?:(?:[-*=~][ \t]*+){3,}+|_(?: _){2,}+[ \t]*+)")
_FENCE = re.compile(r"[ \t>]*+(?P<marks>`{3,}+|~{3,}+)(?P<language>(?:(?!'')[^`])*+)")
_PARAGRAPH_BREAK = r"\n[ \t\r]*+\n"
_EMPTY_LINE_AHEAD = re.compile(rf"\r?{_PARAGRAPH_BREAK}")
_BACKTICKS = re.compile(rf"(?<![\\`])`++|{_PARAGRAPH_BREAK}")
_OPENING_QUOTE = re.compile(r"(?<![^\s(\[{~—-])`{1,3}+(?=[\w\[<\\$.])")
_CLOSING_QUOTE = re.compile(r"""\S['"](?!\w)""")
_DEFINITION = re.compile(r" {0,3}\[([^\[\]]++)\]:[ \t]*+<?(?:\w++://|www\.|\.{0,2}/|#)\S.*")
_TAGS = (
    "a|abbr|b|blockquote|br|center|cite|code|del|details|div|em|figcaption|figure|font|h[1-6]|hr|i|iframe|img|ins|kbd|"
    "li|mark|ol|p|pre|q|script|section|small|span|strong|style|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul"
)
_INLINE = re.compile(
    rf"""
      (?P<placeholder>{PLACEHOLDER.pattern})
    | (?P<tex>\\[a-z]++\*?\[[a-z ]++\] | \$(?![\s\[])(?:(?!___)[^$\[\r\n])*+\[(?:(?!___)[^$\r\n])*+(?<!\s)\$(?![\w\[])
        | \\[(\[](?:(?!___|\\[(\[])[^\[\r\n])*+(?<=\w)\[(?:(?!___|\\[()\[\]])[^\r\n])*+\\[)\]])
    | (?P<escape>\\(?:__m__|_++|[\\\[\]<*`\#]))
    | !?\[\[(?:[^\[\]|\r\n]*+\|)?(?P<page>[^\[\]\r\n]++)\]\]
    | !?\[(?P<text>[^\[\]\r\n]*+)\]\((?:[^()\r\n]|\([^()\r\n]*+\))*+\)
    | \[(?P<cited>[^\[\]\r\n]++)\](?=\[(?P<label>[^\[\]\r\n]*+)\])
    | (?P<tag></?(?:{_TAGS})(?:\s++[\w:-]++(?:=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))?)*+\s*+/?>
        | <!--[^<>]*+(?<=--)>
        | <(?:https?://|mailto:)[^\s<>]*+>)
    | (?P<url>(?:\b(?:(?:https?|ftp|file)://|www\.|mailto:)
        | (?<![\w.-])(?:[a-z0-9-]++\.)++(?:com|org|net|edu|gov|io|co|uk)/)
        (?:[^\s<>"“”\0\[\]]|\[[^\s<>"“”\0\[\]]*+\])*+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EMPHASIS = re.compile(r"\*++|_++|~~++")


@dataclass
class Markup:
    hidden: list[Span] = field(default_factory=list)
    """The spans of markup characters, which the model is not shown."""
    literal: list[Span] = field(default_factory=list)
    """Code, links, addresses, tags and escapes: they hold no blank and no emphasis."""

    def add(self, whole: Span, shown: Span | None = None) -> None:
        """Record a literal stretch, of which the model sees only `shown`."""
        self.literal.append(whole)
        self.hidden += [(whole[0], shown[0]), (shown[1], whole[1])] if shown else [whole]


def scan(text: str) -> Markup:
    """Finds all markup except emphasis, whose underscores can be told from blanks only after the blanks are found."""
    markup = Markup()
    _scan_fences(text, markup)
    labels = _scan_lines(cover(text, markup.literal), markup)
    _scan_code(cover(text, markup.literal), markup)
    _scan_inline(cover(text, markup.literal), labels, markup)
    return markup


def placeholder(label: str, most_characters: int = 80) -> str:
    label = " ".join(re.sub("[⟦⟧]", "", label).split()) or "field"
    return f"⟦{label}⟧" if len(label) <= most_characters else f"⟦{label[: most_characters - 1].rstrip()}…⟧"


def without_placeholders(text: str) -> str:
    """A document's text as prose to learn from. A field or an equation leaves its words."""

    def read(match: re.Match[str]) -> str:
        found = _READ_IN_PLACEHOLDER.fullmatch(match[0][1:-1])
        return found[found.lastindex or 0] if found else ""

    return PLACEHOLDER.sub(read, text)


def cover(text: str, spans: list[Span]) -> str:
    """`text` with HIDDEN for each character in `spans`, which may overlap."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], HIDDEN * (end - start)]
            done = end
    return "".join([*pieces, text[done:]])


def emphasis_marks(text: str) -> list[Span]:
    """Finds runs of `*`, `_` or `~~` at the edge of a word. Those in `2 * 3` or `snake_case` are not emphasis."""
    marks = []
    for run in _EMPHASIS.finditer(text):
        before, after = text[max(0, run.start() - 1) : run.start()], text[run.end() : run.end() + 1]
        if (before + after).strip() and not (before.isalnum() and after.isalnum()):
            marks.append(run.span())
    return marks


def _scan_fences(text: str, markup: Markup) -> None:
    opening: re.Match[str] | None = None
    for line in LINE.finditer(text):
        fence = _FENCE.fullmatch(text, *line.span())
        if not fence:
            continue
        if not opening:
            # Stories use a row of tildes and an empty line as a scene break.
            if fence["marks"][0] == "`" or not _EMPTY_LINE_AHEAD.match(text, line.end()):
                opening = fence
        elif fence["marks"].startswith(opening["marks"]) and not fence["language"].strip():
            markup.add((opening.start(), fence.end()), (opening.end(), fence.start()))
            opening = None
    if opening and opening["marks"][0] == "`":
        markup.add((opening.start(), len(text)), (opening.end(), len(text)))


def _scan_lines(text: str, markup: Markup) -> set[str]:
    """Records rules, line markers and link definitions. Returns the labels that reference links can cite."""
    labels = set()
    for line in LINE.finditer(text):
        span = line.span()
        if definition := _DEFINITION.fullmatch(text, *span):
            labels.add(definition[1].lower())
            markup.add(span)
        elif marker := (
            _RULE.fullmatch(text, *span)
            or LIST_MARKER.match(text, *span)
            or HEADING_MARKER.match(text, *span)
            or _QUOTE_MARKER.match(text, *span)
        ):
            markup.hidden.append(marker.span())
    return labels


def _scan_code(text: str, markup: Markup) -> None:
    """A run of backticks is closed by the next run of the same length in its paragraph.

    TeX opens a quotation with backticks. Two runs that both open one, with a closing mark between them, are not code.
    """
    runs = list(_BACKTICKS.finditer(text))
    closers: dict[int, Span] = {}
    ahead: dict[str, Span] = {}
    for run in reversed(runs):
        if run[0][0] != "`":
            ahead = {}
            continue
        if run[0] in ahead:
            closers[run.start()] = ahead[run[0]]
        ahead[run[0]] = run.span()
    done = 0
    for run in runs:
        if run.start() >= done and run.start() in closers:
            inner_end, end = closers[run.start()]
            if _OPENING_QUOTE.match(text, inner_end) and _CLOSING_QUOTE.search(text, run.end(), inner_end):
                continue
            done = end
            markup.add((run.start(), done), (run.end(), inner_end))


def _scan_inline(text: str, labels: set[str], markup: Markup) -> None:
    for match in _INLINE.finditer(text):
        start, end = match.span()
        if match["escape"]:
            markup.add((start, end), (start + 1, end))
        elif match["placeholder"]:
            read = _READ_IN_PLACEHOLDER.fullmatch(text, start + 1, end - 1)
            markup.add((start, end), read and read.span(read.lastindex or 0))
        elif match["tex"] or match["page"]:
            markup.add((start, end), match.span("tex" if match["tex"] else "page"))
        elif match["text"] is not None:
            markup.add((start, end), match.span("text"))
        elif match["cited"]:
            if (match["label"] or match["cited"]).lower() in labels:
                markup.add((start, match.end("label") + 1), match.span("cited"))
        elif match["url"]:
            markup.add((start, start + len(match[0].rstrip(".,;:!?)'’*"))))
        else:
            markup.add((start, end))
