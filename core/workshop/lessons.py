"""Turns accepted edits into training examples, called lessons. docs/attributes.md says which edits count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from core.attributes.target import parse
from core.base.errors import InkfillError
from core.files.edits import Edit
from core.store import Store
from core.text.draft import find_blanks, splice
from core.text.sentences import sentence_around

MOST_LESSONS = 5_000
"""Only this many of the newest lessons are listed or learnt."""
_REACH = 600  # characters on each side of a fill


@dataclass(frozen=True)
class Lesson:
    """A sentence that was accepted while the attribute was asked for, or that a study offered."""

    id: str
    """`EDIT.BLANK`, with the first blank of the sentence counted from 1, or `offer.N`."""
    text: str
    asked: str
    """The label that was asked for."""
    label: str | None
    """The label that retraining uses. It is None if the lesson does not count."""
    reason: str
    reviewed: bool = False
    """Whether the owner decided the label. Otherwise the rules did."""

    @property
    def vouched(self) -> bool:
        """Whether the owner or a study's raters gave the label, as opposed to its being inferred from an edit."""
        return self.reviewed or self.id.startswith("offer.")


def gather(store: Store, name: str, labels: Sequence[str]) -> list[Lesson]:
    """Returns the attribute's lessons: offers and then edits, newest first. A repeated sentence counts only once."""
    lessons = []
    for offer in store.lessons.offers(name):
        lesson = Lesson(f"offer.{offer.id}", offer.text, offer.label, offer.label, f"Offered by {offer.source}.")
        lessons.append(_judged(lesson, offer.verdict) if offer.reviewed else lesson)
    verdicts = {f"{edit}.{blank}": label for (edit, blank), label in store.lessons.verdicts(name).items()}
    for edit in store.edits.all(None):
        if len(lessons) >= MOST_LESSONS:
            break
        lessons += [_judged(each, verdicts[each.id]) if each.id in verdicts else each for each in of_edit(edit, name)]
    lessons = [
        each if each.label in (None, *labels) else replace(each, label=None, reason="The attribute lacks this label.")
        for each in lessons[:MOST_LESSONS]
    ]
    # Of the copies of a sentence, use the one that the owner reviewed, or else the newest that counts.
    speakers: dict[str, Lesson] = {}
    for lesson in sorted(lessons, key=lambda each: (not each.reviewed, not each.label)):
        speakers.setdefault(lesson.text, lesson)
    return [
        replace(each, label=None, reason=f"The same sentence as {speakers[each.text].id}.")
        if each.label and speakers[each.text] is not each
        else each
        for each in lessons
    ]


def of_edit(edit: Edit, name: str) -> Iterator[Lesson]:
    """A lesson for each sentence with a blank that asked for the attribute."""
    asked = [aims_of(edit, index, name) for index in range(len(edit.spans))]
    if not any(asked):
        return
    text = splice(edit.draft, edit.spans, edit.fills)
    growth = accumulate(
        (len(f) - (end - start) for f, (start, end) in zip(edit.fills, edit.spans, strict=True)), initial=0
    )
    groups: dict[str, list[int]] = {}
    for index, ((start, _), fill, grown) in enumerate(zip(edit.spans, edit.fills, growth, strict=False)):
        if asked[index] and fill.strip():
            start, end = start + grown, start + grown + len(fill)
            before, after = sentence_around(text[max(0, start - _REACH) : start], fill, text[end : end + _REACH])
            groups.setdefault((before + fill + after).strip(), []).append(index)
    for sentence, indices in groups.items():
        aims = [aim for index in indices for aim in asked[index]]
        counts, reason = _rule(edit, sentence, indices, aims)
        yield Lesson(f"{edit.id}.{indices[0] + 1}", sentence, aims[0][0], aims[0][0] if counts else None, reason)


def _rule(edit: Edit, sentence: str, indices: list[int], aims: list[tuple[str, float]]) -> tuple[bool, str]:
    if edit.source == "unmodified":
        return False, "The writer took the unmodified fill."
    if any(weight < 0 for _, weight in aims):
        return False, "The writer steered away from a label, which does not say what the sentence is."
    if len({label for label, _ in aims}) > 1:
        return False, "The writer asked for more than one of this attribute's labels."
    if edit.settings.get("relevance") == 0:
        return False, "Relevance was 0, so nothing was steered."
    if edit.text.find(sentence) < 0 and " ".join(sentence.split()) not in " ".join(edit.text.split()):
        return False, "The writer went on to change the sentence."
    origins = {_origin(edit, index) for index in indices}
    if "unmodified" in origins:
        return False, "The writer took a fill from the unmodified column."
    if origins == {"both"}:
        return False, "Steering changed nothing: both columns led with this fill."
    if "own" in origins:
        return True, "The writer put in their own words while asking for this label."
    return True, "The writer took the steered fill."


def _origin(edit: Edit, index: int) -> str:
    """Where a fill came from: `steered`, `unmodified`, `both` or `own`."""
    if edit.shown:
        fill, offered = edit.fills[index], edit.shown["blanks"][index]["alternatives"]
        if offered["unmodified"][:1] == [fill]:
            return "both" if edit.source == "steered" or offered["steered"][:1] == [fill] else "unmodified"
        if fill in offered["steered"]:
            return "steered"
        if fill in offered["unmodified"]:
            return "unmodified"
    return "steered" if edit.source == "steered" else "own"


def aims_of(edit: Edit, index: int, name: str) -> list[tuple[str, float]]:
    """Returns the labels and weights of this attribute that a blank asked for."""
    start, end = edit.spans[index]
    asked: Sequence[object] | None = option_of(edit, index, "attributes")
    try:
        if asked is None:
            typed = find_blanks(edit.draft[start:end]) if "|" in edit.draft[start:end] else []
            asked = typed[0].attributes if typed and typed[0].attributes is not None else edit.attributes
        aims = [parse(str(each)) for each in asked]
    except InkfillError:
        return []
    return [(label, weight) for attribute, label, weight in aims if attribute == name and weight]


def option_of(edit: Edit, index: int, option: str) -> list[object] | None:
    """Returns a list among a blank's options. They come from the client unchecked, so a malformed one is ignored."""
    try:
        value = edit.settings["options"][str(index)][option]
    except (KeyError, TypeError):
        return None
    return value if isinstance(value, list) else None


def _judged(lesson: Lesson, label: str | None) -> Lesson:
    reason = "Labelled by the owner." if label else "Excluded by the owner."
    return replace(lesson, label=label, reason=reason, reviewed=True)
