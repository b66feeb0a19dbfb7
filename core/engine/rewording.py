"""Rewrites whole sentences with a model that follows a prompt. `rewrite` swaps words, for a model that cannot."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from core.attributes.target import Target
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import Candidate, FillRequest, Progress
from core.decoding.windows import OpenBlank
from core.engine.brief import Brief
from core.engine.rewrite import Read, read_sentences, untouched
from core.text.draft import Blank, find_blanks, hide_markup, splice
from core.text.guard import ABOUT_GROUP
from core.text.markup import HEADING_MARKER, HIDDEN, LIST_MARKER, cover, scan
from core.text.sentences import WORD, Span, sentence_spans

_SPAN_WORDS = 45  # neighbouring sentences are rewritten together up to this length, so that they still join up
_LONGEST_SENTENCE = 120  # words
_MET = 0.6  # to which is added half of the relevance: the probability from which a sentence is already on target
_QUOTE_MARKER = re.compile(r"(?:> ?)+")


def reword(
    request: FillRequest,
    target: Target,
    read: Read,
    spared: Callable[[Span], bool],
    make_brief: Callable[[Sequence[Blank]], Brief],
    stream: Callable[[Brief], Iterator[Progress]],
) -> Iterator[Progress]:
    text = request.draft
    if not (request.attributes or request.goal or request.instruction):
        raise InkfillError("Rewriting needs an attribute, a goal or an instruction, such as sentiment:positive.")
    if not WORD.search(text):
        raise InkfillError("There is no text to rewrite.")
    if find_blanks(text):
        raise InkfillError("Rewriting takes finished text, and this has blanks. Fill them first.")
    spans, notes = _choose_spans(request, target, read, spared)
    if not spans:
        yield Progress(done=0, total=0, result=untouched(request, notes or ["There is no prose here to rewrite."]))
        return
    brief = make_brief([Blank(start, end, "sentence") for start, end in spans])
    brief.notes |= {note: [] for note in notes}
    brief.open = [_as_rewrite(blank, text[slice(*spans[blank.index])], request) for blank in brief.open]
    yield from map(_without_unchanged, stream(brief))


def _as_rewrite(blank: OpenBlank, old: str, request: FillRequest) -> OpenBlank:
    blank = replace(blank, stop="").rewriting(old, request.goal, request.keep_claims)
    count = len(blank.like.split())
    if request.goal == "longer" and not (blank.min_words or blank.max_words):
        return replace(blank, min_words=count + 2)
    if request.goal == "shorter" and not (blank.min_words or blank.max_words):
        return replace(blank, max_words=max(1, count - 1))
    return blank


def _choose_spans(
    request: FillRequest, target: Target, read: Read, spared: Callable[[Span], bool]
) -> tuple[list[Span], list[str]]:
    """The stretches to rewrite, and notes for the writer."""
    text, notes = request.draft, []
    shown, prose = hide_markup(text), cover(text, scan(text).literal)
    found = [_without_marker(text, *span) for span in sentence_spans(text)]
    found = [span for span in found if WORD.search(shown, *span) and prose[slice(*span)].strip(HIDDEN + " ")]
    wanted = [span for span in found if len(text[slice(*span)].split()) <= _LONGEST_SENTENCE]
    if len(wanted) < len(found):
        notes.append(f"Sentences of over {_LONGEST_SENTENCE} words were left alone. Split them, and rewrite again.")
    # Only a tone that a discriminator can judge tells which sentences have it already.
    if target and len(target.aims) == len(request.attributes) and not (request.goal or request.instruction):
        met = [
            span
            for span, _, relevance in read_sentences(text, target, read)
            if relevance >= _MET + request.relevance / 2
        ]
        inside = cover(text, met)
        wanted, before = [span for span in wanted if WORD.search(inside, *span)], wanted
        if before and not wanted:
            notes.append(
                "Every sentence already has the attribute, so the text is unchanged. More relevance asks for more."
            )
    if guarded := set(filter(spared, wanted)):
        wanted = [span for span in wanted if span not in guarded]
        notes.append(f"Sentences {ABOUT_GROUP}, were not made more negative.")
    spans = wanted if request.goal == "correct" else _joined(text, wanted)
    if len(spans) > limits.BLANKS:
        notes.append(f"Only the first {limits.BLANKS} spans were rewritten. Accept them, and rewrite the rest.")
    return spans[: limits.BLANKS], notes


def _without_marker(text: str, start: int, end: int) -> Span:
    """The marker of a list item, a heading or a quotation stays as it is."""
    if start == 0 or not text[text.rfind("\n", 0, start) + 1 : start].strip():
        for marker in (_QUOTE_MARKER, LIST_MARKER, HEADING_MARKER):
            if found := marker.match(text, start, end):
                start = found.end()
    return start, end


def _joined(text: str, sentences: Sequence[Span]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentences:
        if spans and not text[spans[-1][1] : start].strip(" ") and len(text[spans[-1][0] : end].split()) <= _SPAN_WORDS:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _without_unchanged(progress: Progress) -> Progress:
    """A result's blanks are the spans that change, so those whose best version is the writer's own are left out."""
    result = progress.result
    columns = {"unmodified": result.unmodified, "steered": result.steered}
    firsts = [column[0] for column in columns.values() if column]
    old = [result.draft[blank.start : blank.end] for blank in result.blanks]
    same = {index for index in range(progress.done) if all(each.fills[index] == old[index] for each in firsts)}
    if not same:
        return progress
    kept = {index: place for place, index in enumerate(index for index in range(len(old)) if index not in same)}
    changed: dict[str, object] = {"blanks": [result.blanks[index] for index in kept]}
    spans = [(result.blanks[index].start, result.blanks[index].end) for index in kept]
    for name, column in columns.items():
        distinct: dict[tuple[str, ...], Candidate] = {}
        for candidate in column:
            fills = [candidate.fills[index] for index in kept]
            marks = [
                each.model_copy(update={"blank": kept[each.blank]}) for each in candidate.doubts if each.blank in kept
            ]
            own = {"fills": fills, "text": splice(result.draft, spans, fills), "doubts": marks}
            distinct.setdefault(tuple(fills), candidate.model_copy(update=own))
        changed[name] = list(distinct.values())
    # Notes number the blanks, and those numbers no longer hold.
    changed["notes"] = [note for note in result.notes if note not in progress.note_blanks] + (
        [] if kept else ["Nothing was found to change, so the text is as it was."]
    )
    return Progress(done=progress.done - len(same), total=len(kept), result=result.model_copy(update=changed))
