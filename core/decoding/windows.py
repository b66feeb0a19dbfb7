"""Cuts a draft into windows: a few open blanks with the plain text around them. Pure text.

What a model reads does not grow with the draft's length. Normalising here is for the model only; fills are spliced
into the untouched draft.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from core.attributes.target import Target
from core.attributes.tone import Tone
from core.base import limits
from core.base.schema import Goal, Kind
from core.infillers.profile import SPAN_MODEL, Profile
from core.text.draft import hide_markup, splice
from core.text.markup import HEADING_MARKER, HIDDEN, LINE, LIST_MARKER
from core.text.passages import bearing, cues, split_passages
from core.text.sentences import SENTENCE_CHARACTERS, Span, sentence_spans
from core.text.stand_ins import StandIns, with_stand_ins
from core.text.template import MAX_SLOTS, Role, Template, roles_around_keywords

UNFILLED = "..."
"""How an open blank reads in a text that is judged before the blank is filled."""

_INNER_CHARACTERS = 300
_NEARBY_CHARACTERS = 520
_LOOK_AHEAD = 3
_CLOSE = 100  # the characters on each side of a blank whose words count double in choosing passages
_NOTE_CHARACTERS = 300
_PROMPTED_NOTE_CHARACTERS = 500
_PASSAGES_CHARACTERS = 620
_STRIDE = 2_000
_WRAPPED_LINE = 55
_PHRASE, _SENTENCE = "\1", "\2"


@dataclass(frozen=True)
class Rewrite:
    goal: Goal | None = None
    keep_claims: bool = True
    stand_ins: StandIns = ()
    """The tags in the blank's `like`, which every rewrite of it must hold."""


@dataclass(frozen=True)
class OpenBlank:
    """A blank to fill, with everything that was asked of it."""

    index: int
    kind: Kind
    keywords: tuple[str, ...] = ()
    target: Target = Target()
    dismissed: frozenset[str] = frozenset()
    like: str = ""
    min_words: int | None = None
    max_words: int | None = None
    stop: str = ""
    """For a sentence, the closing mark that the draft already has."""
    tone: Tone = Tone()
    """The target, and any tone typed in words, as a prompt puts them."""
    instruction: str = ""
    rewrite: Rewrite | None = None
    """Set where the blank is a stretch of finished text, given in `like`, that is to be written again."""

    @property
    def corrects(self) -> bool:
        """Whether it is a rewrite that only mends mistakes, and so may give the writer's words back."""
        return self.rewrite is not None and self.rewrite.goal == "correct"

    @property
    def proofreads(self) -> bool:
        """Whether mending mistakes is all that was asked."""
        return self.corrects and not (self.steered or self.instruction)

    @property
    def retones(self) -> bool:
        """Whether it is a rewrite that is to change the tone and nothing else."""
        rewrite = self.rewrite
        return bool(rewrite and rewrite.keep_claims and self.steered and not (rewrite.goal or self.instruction))

    @property
    def bridges(self) -> bool:
        """Whether it is a missing sentence or paragraph of the kind that a chat model's adapter is trained on."""
        return self.kind in ("sentence", "paragraph") and not (self.rewrite or self.like or self.wishful)

    @property
    def wishful(self) -> bool:
        """Whether the writer asks for something of their own, in words or by an attribute made of their examples."""
        return self.told or bool(self.tone.samples)

    @property
    def steered(self) -> bool:
        return bool(self.target or self.tone)

    @property
    def asks(self) -> bool:
        """Whether it is a question or exclamation. The model sees that mark, and writes the words up to it."""
        return self.kind == "sentence" and self.stop in ("?", "!")

    @property
    def unsteered(self) -> "OpenBlank":
        return replace(self, target=Target(), tone=Tone())

    @property
    def told(self) -> bool:
        """Whether it has a wish in the writer's own words, which no discriminator can judge."""
        return bool(self.instruction) or self.tone.typed

    @property
    def untold(self) -> "OpenBlank":
        return replace(self, instruction="", tone=Tone() if self.tone.typed else self.tone)

    def rewriting(self, old: str, goal: Goal | None, keep_claims: bool = True) -> "OpenBlank":
        """The same blank as a rewrite of the writer's words. A new tone may drop their emoji."""
        like, stand_ins = with_stand_ins(old, symbols=not self.tone)
        return replace(self, like=like, rewrite=Rewrite(goal, keep_claims, stand_ins))

    @property
    def roles(self) -> list[Role]:
        role: Role = "phrase" if self.asks else self.kind
        return roles_around_keywords(role, len(self.keywords)) if self.keywords else [role]


@dataclass(frozen=True)
class Window:
    """`texts[i]` stands before `blanks[i]`. Blanks from `size` on belong to a later window, and are only shown."""

    texts: tuple[str, ...]
    blanks: tuple[OpenBlank, ...]
    size: int
    notes: tuple[str, ...] = ()
    """The notebook's entries and the distant passages that bear on the blanks."""
    earlier: str = ""
    """The stretch of the draft that leads up to `texts[0]`, for a model that reads that much."""

    @property
    def template(self) -> Template:
        texts, roles = [self.texts[0]], []
        for blank, text in zip(self.blanks, self.texts[1:], strict=True):
            after = text if blank.asks else text.removeprefix(blank.stop)
            texts += [*(f" {keyword}" for keyword in blank.keywords), after]
            roles += blank.roles
        return Template(tuple(texts), tuple(roles))

    def around(self, position: int, fills: Sequence[str]) -> tuple[str, str]:
        """The text before and after one blank, given the fills chosen so far."""
        known = [*fills, *[UNFILLED] * (len(self.blanks) - len(fills))]
        parts = [part for pair in zip(self.texts, [*known, ""], strict=True) for part in pair]
        return "".join(parts[: 2 * position + 1]), "".join(parts[2 * position + 2 :])


class Prose:
    """The draft as the model reads it: the stretches between its blanks, in the form that its profile asks for."""

    def __init__(
        self, draft: str, spans: Sequence[Span], kinds: Sequence[Kind], note: str = "", profile: Profile = SPAN_MODEL
    ) -> None:
        self._profile = profile
        marks = [_SENTENCE if kind in ("sentence", "paragraph") else _PHRASE for kind in kinds]
        shown = splice(re.sub("[\1\2]", " ", draft if profile.keeps_lines else hide_markup(draft)), spans, marks)
        self.gaps = re.split(
            "[\1\2]", shown if profile.keeps_lines else _join_lines(shown, splice(draft, spans, marks))
        )
        self.stops = [
            own[0] if mark == _SENTENCE and (own := re.match(r"\.+|[…,;:?!]", gap)) else ""
            for mark, gap in zip(marks, self.gaps[1:], strict=True)
        ]
        self._entries = split_passages(note)

    def before(self, index: int, fills: Mapping[int, str], budget: int = _NEARBY_CHARACTERS) -> str:
        """At least `budget` characters before a blank, where the draft has them."""
        parts = [self.gaps[index][-budget - 1 :]]
        length = len(parts[0])
        while length <= budget and index > 0:
            index -= 1
            parts.append(self.gaps[index][-budget:] + fills.get(index, UNFILLED))
            length += len(parts[-1])
        return "".join(reversed(parts))

    def after(self, index: int, fills: Mapping[int, str], budget: int = _NEARBY_CHARACTERS) -> str:
        text = self.gaps[index + 1][: budget + 1]
        while len(text) <= budget and index + 2 < len(self.gaps):
            index += 1
            text += fills.get(index, UNFILLED) + self.gaps[index + 1][:budget]
        return text

    def between(self, first: int, last: int, fills: Mapping[int, str]) -> str:
        """The text between two open blanks, through the locked ones."""
        return "".join(self.gaps[index] + fills[index] for index in range(first + 1, last)) + self.gaps[last]

    def group(self, blanks: Sequence[OpenBlank], locked: Mapping[int, str]) -> list[list[OpenBlank]]:
        """The blanks of each window."""
        groups: list[list[OpenBlank]] = []
        inner = 0
        for blank in blanks:
            group = groups[-1] if groups else []
            gap = self.between(group[-1].index, blank.index, locked) if group else ""
            inner += len(gap)
            if (
                group
                and (gap.strip(" .") or not self._profile.parts_adjacent_blanks)
                and inner <= _INNER_CHARACTERS
                and len(group) < self._profile.window_blanks
                and sum(len(each.roles) for each in [*group, blank]) <= MAX_SLOTS - _LOOK_AHEAD
                and "paragraph" not in (group[-1].kind, blank.kind)
            ):
                group.append(blank)
            else:
                groups.append([blank])
                inner = 0
        return groups

    def window(self, group: Sequence[OpenBlank], later: Sequence[OpenBlank], fills: Mapping[int, str]) -> Window:
        """`fills` has every blank before the group, and the locked ones. `later` are the open blanks after it."""
        inner = [self.between(a.index, b.index, fills) for a, b in zip(group, group[1:], strict=False)]
        size = self._profile.window_characters
        room = size - sum(map(len, inner))
        before = self.before(group[0].index, fills, size)
        right_room = max(2 * room // 5, room - len(before))

        shown, texts, last = list(group), [""], group[-1].index
        for blank in later:
            texts[-1] += self.between(last, blank.index, fills)[: right_room + 1]
            if sum(map(len, texts)) > right_room or len(texts) > _LOOK_AHEAD:
                break
            if texts[-1].strip(" ."):
                shown.append(OpenBlank(blank.index, blank.kind, stop=blank.stop))
                texts.append("")
            last = blank.index
        else:
            texts[-1] += self.after(last, fills, size)
        texts[-1] = _head(texts[-1], max(20, right_room - sum(map(len, texts[:-1]))))
        left = _tail(before, max(size // 4, room - sum(map(len, texts))))
        window = Window((left, *inner, *texts), tuple(shown), len(group))
        return self._with_background(window, fills)

    def _with_background(self, window: Window, fills: Mapping[int, str]) -> Window:
        """Adds what the rest of the draft and the notebook have to say about the window."""
        blank, (left, right) = window.blanks[0], window.around(0, [])
        asked = " ".join([*blank.keywords, blank.instruction, blank.like])
        wanted = cues((left + " " + right, 1.0), (f"{left[-_CLOSE:]} {right[:_CLOSE]} {asked}", 2.0))
        room = _PROMPTED_NOTE_CHARACTERS if self._profile.prompted else _NOTE_CHARACTERS
        entries = self._entries
        if sum(map(len, entries)) > room:
            entries = bearing(entries, wanted, room, rival=0.3) or entries[:1]
        if not self._profile.prompted:  # such a model can only read them as the start of the text
            note = " ".join(" ".join(entries).split())
            note = note and note + (". " if note[-1].isalnum() else " ")
            return replace(window, texts=(note + window.texts[0], *window.texts[1:]), notes=tuple(entries))
        if blank.rewrite:
            return replace(window, notes=tuple(entries))
        earlier = self.before(blank.index, fills, limits.DRAFT_CHARACTERS).removesuffix(left)
        later = self.after(blank.index, fills, limits.DRAFT_CHARACTERS)[len(right) :]
        passages = bearing(split_passages(earlier) + split_passages(later), wanted, _PASSAGES_CHARACTERS)
        return replace(
            window, notes=(*entries, *passages), earlier=steady(earlier, self._profile.earlier_characters, _STRIDE)
        )

    def continues(self, blank: OpenBlank, earlier: OpenBlank, locked: Mapping[int, str]) -> bool:
        """Whether two blanks share a sentence, so that one's fill must be chosen for the other's."""
        gap = self.between(earlier.index, blank.index, locked)
        inside = earlier.kind in ("word", "phrase") and len(gap) < SENTENCE_CHARACTERS
        return inside and len(sentence_spans(f"X{gap}X")) == 1


def steady(text: str, budget: int, stride: int) -> str:
    """At most `budget` characters from the end. Their start moves in strides, so that typing seldom shifts it."""
    start = math.ceil(max(0, len(text) - budget) / stride) * stride
    return text[start:].partition(" ")[2] if start else text


def _head(text: str, budget: int) -> str:
    """At most `budget` characters from the start, ending with a sentence if that keeps a fair part of them."""
    if len(text) <= budget:
        return text
    ends = [end for _, end in sentence_spans(text[: budget + 1])[:-1] if end > budget // 3]
    return text[: ends[-1]] if ends else text[:budget].rpartition(" ")[0] or text[:budget]


def _tail(text: str, budget: int) -> str:
    """At most `budget` characters from the end, beginning with a sentence if that keeps a fair part of them."""
    if len(text) <= budget:
        return text
    text = text[-budget:]
    starts = [start for start, _ in sentence_spans(text)[1:] if start < 2 * budget // 3]
    return text[starts[0] :] if starts else text.partition(" ")[2] or text


def _join_lines(shown: str, typed: str) -> str:
    """The text without line ends. Where one was all that parted two items or sentences, a comma or a full stop does."""
    lines = [(line, text) for line in LINE.finditer(shown) if (text := " ".join(line[0].replace(HIDDEN, "").split()))]
    joined = []
    for (line, text), (below, next_text) in zip(lines, [*lines[1:], (None, "")], strict=False):
        item = LIST_MARKER.match(typed, *line.span())
        if text[-1].isalnum() or text[-1] == _PHRASE:
            adjacent = below is not None and typed[line.end() : below.start()] in ("\n", "\r\n", "\r")
            next_item = below is not None and LIST_MARKER.match(typed, *below.span())
            runs_on = next_text[:1].islower() or next_text[:1] == _PHRASE or len(text) > _WRAPPED_LINE
            if item and next_item:
                text += ","
            elif next_item or not (adjacent and runs_on) or HEADING_MARKER.match(typed, *line.span()):
                text += "."
        joined.append(text)
    return " ".join(joined)
