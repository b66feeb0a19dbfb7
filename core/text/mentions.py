"""Finds what a rewrite must carry over as it is: markup, links, citations, numbers, dates and names."""

import re
from collections import Counter
from collections.abc import Iterator

from core.text.dictionary import is_known_name, is_word
from core.text.english import FUNCTION_WORDS, word_set
from core.text.inflection import readings
from core.text.markup import HIDDEN, PLACEHOLDER, cover, emphasis_marks, scan
from core.text.quantities import Mention, find_quantities
from core.text.sentences import Span, sentence_spans

NAME_PART = re.compile(r"[^\W\d_][^\W_]*(?:['’](?!(?:s|d|m|t|ll|re|ve)\b)[^\W_]+)*", re.IGNORECASE)
"""A word without its hyphens and without an ending such as 's."""

VERBATIM = re.compile(
    r"""\[(?:\^\w{1,20}|-?@[^\[\]]{1,200}|\d[\d,;–\ -]{0,40})\]  # [^note], [@key] and [1, 2]
      | \\[a-zA-Z]{2,20}\*?(?:\[[^\[\]]{0,80}\])?(?:\{[^{}]{0,200}\})?  # TeX's commands
      | \$(?![\d\s])[^$\n]{1,200}(?<!\s)\$
      | \{\{?\w{1,40}\}\}?
      | (?<![\w.+-])[\w.+-]{0,64}@[\w-]{1,64}(?:\.[\w-]{1,64}){0,5}
      | (?<![\w&])\#[^\W\d]\w{0,60}""",
    re.VERBOSE,
)
_NOT_NAMES = word_set(
    """mr mrs ms mx dr prof sir madam team everyone colleagues regards internet ok okay asap fyi btw imo imho tbh idk
    omg lol eod eta aka ps rsvp tv wi fi wifi hi hey hiya yo ya yep yup nope nah ugh hmm oops thx pls plz ur u gonna
    wanna gotta dunno lemme gimme kinda sorta im ive id dont cant wont didn doesn don isn wasn aren weren haven hasn
    hadn couldn wouldn shouldn won am pm"""
)
_STARTS_SPEECH = re.compile(r"""(?:[:"“‘(\[]|(?<!\w)'|[—–] ?|: )[*_\0]*$""")


def find_mentions(text: str) -> tuple[list[Mention], str]:
    """The mentions in order, and the text with its markup hidden."""
    markup = scan(text)
    spans = {*markup.hidden, *(span for span in markup.literal if text[span[0]] == "`")}
    spans |= {match.span() for match in PLACEHOLDER.finditer(text)}
    prose = cover(text, sorted(spans))
    spans |= {match.span() for match in VERBATIM.finditer(prose)}
    prose = cover(text, sorted(spans))
    spans |= set(emphasis_marks(prose.replace(HIDDEN, " ")))
    prose = cover(text, sorted(spans))
    quantities = find_quantities(prose)
    names = _names(cover(prose, [(each.start, each.end) for each in quantities]), prose)
    return sorted([*_markup(text, sorted(spans)), *quantities, *names]), prose


def _markup(text: str, spans: list[Span]) -> Iterator[Mention]:
    """Each piece's key counts the equal pieces before it, so that two bold phrases differ from one."""
    seen: Counter[str] = Counter()
    done = 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done and (piece := text[start:end].strip()):
            seen[piece] += 1
            done = end
            yield Mention(start, end, "markup", f"{piece} {seen[piece]}")


def _names(rest: str, prose: str) -> Iterator[Mention]:
    """`rest` is the prose without its numbers and dates."""
    for start, end in sentence_spans(prose):
        is_prose = any(word.islower() and word not in FUNCTION_WORDS for word in NAME_PART.findall(prose, start, end))
        for match in NAME_PART.finditer(rest, start, end):
            word, lower = match[0], match[0].lower()
            if word.islower() or lower in _NOT_NAMES or (lower in FUNCTION_WORDS and word not in ("US", "WHO", "Will")):
                continue
            before = prose[max(start, match.start() - 12) : match.start()]
            if not is_word(lower) or (len(word) == 1 and before):
                yield Mention(*match.span(), "name", lower, firm=len(word) > 1)
            elif re.search(r"[^\W_]", before) and not _STARTS_SPEECH.search(before):
                # An ordinary word has a capital in a shout or a heading too.
                yield Mention(*match.span(), "name", lower, firm=is_known_name(word) or (is_prose and word.istitle()))
            elif is_known_name(word):
                yield Mention(*match.span(), "name", lower, firm=_acts(prose[match.end() : match.end() + 30]))


def _acts(after: str) -> bool:
    """Whether a sentence's first word is followed as a person's name would be: "Mark said", but not "Mark the date"."""
    following = re.match(r"['’]s\b| (is|was|has|had|will|can|would|and I)\b| ([a-z]+)", after)
    if not following or not following[2]:
        return bool(following)
    parts = {(part, form) for _, part, form in readings(following[2])}
    return ("v", "past") in parts or (("v", "s") in parts and ("n", "s") not in parts)
