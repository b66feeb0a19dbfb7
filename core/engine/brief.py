"""Works out what a request asks of each blank, and refuses what cannot be done. It needs no model."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from core.attributes.library import Library
from core.attributes.target import Target
from core.attributes.tone import Tone, describe
from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL, SERVER_MODEL, BlankOptions, FillRequest, Kind
from core.decoding.windows import OpenBlank, Prose
from core.engine.guarding import about_group, is_harsh, rewrites_group
from core.infillers.profile import SPAN_MODEL, Profile
from core.infillers.registry import FAMILIES, gradient_module, is_prompted
from core.text.draft import Blank
from core.text.guard import ABOUT_GROUP, has_slur, looks_english
from core.text.sentences import holds_term

_SAMPLED_CHARACTERS = 2_000


@dataclass
class Brief:
    request: FillRequest
    blanks: list[Blank]
    prose: Prose
    """The draft as plain sentences, which is how the guard and the discriminators read it."""
    open: list[OpenBlank] = field(default_factory=list)
    """The blanks that are not locked. Their targets are what may be pushed."""
    targets: list[Target] = field(default_factory=list)
    """What was asked for each blank, locked or not: relevance is measured against this."""
    steered: bool = False
    """Whether the request names any attribute or tone, and so has two columns."""
    hurried: bool = False
    """Whether to choose passages from a long draft, and not read it through, if it has not been read ahead."""
    notes: dict[str, list[int]] = field(default_factory=dict)
    """Maps each note for the writer to the blanks that it names."""

    def prose_for(self, profile: Profile) -> Prose:
        """The draft as a model with this profile reads it."""
        return self.prose if profile is SPAN_MODEL else _prose(self.request, self.blanks, profile)


def make_brief(request: FillRequest, found: Sequence[Blank], library: Library, finished: bool = False) -> Brief:
    """With `finished`, the blanks lie over whole sentences that are to be rewritten."""
    family = "lm" if request.model == CAREFUL_MODEL else request.model.partition(":")[0]
    if request.method == "gradient" and family in (*FAMILIES, SERVER_MODEL):
        gradient_module(family)
    for name, indices in (("locked", request.locked), ("options", request.options)):
        if stray := [index for index in indices if not 0 <= index < len(found)]:
            raise InkfillError(
                f"{name} names blank {stray[0]}, but the draft's blanks are 0 to {len(found) - 1}.", "invalid"
            )
    options = [request.options.get(index, BlankOptions()) for index in range(len(found))]
    blanks = [_with_options(blank, chosen) for blank, chosen in zip(found, options, strict=True)]
    prose = _prose(request, blanks, SPAN_MODEL)
    brief = Brief(request, blanks, prose)

    asked = [tuple(request.attributes) if blank.attributes is None else blank.attributes for blank in blanks]
    targets = {each: library.target(each) for each in dict.fromkeys([tuple(request.attributes), *asked])}
    brief.targets = [targets[each] for each in asked]
    tones = {each: library.typed_tones(each) for each in targets}
    brief.steered = any(brief.targets) or any(tones[each] for each in asked)
    prompted, described = is_prompted(request.model), cache(describe)
    guarded, unheeded = [], []
    for index, (blank, chosen, target) in enumerate(zip(blanks, options, brief.targets, strict=True)):
        if index in request.locked:
            if missing := [keyword for keyword in blank.keywords if not holds_term(request.locked[index], keyword)]:
                brief.notes[f"The locked fill of blank {index + 1} lacks the keyword {missing[0]}."] = [index]
            continue
        _check_keywords(blank, index, request.avoid)
        _check_lengths(blank, index, chosen)
        typed = tones[asked[index]]
        instructions = [each for each in (blank.instruction, request.instruction) if each]
        if not prompted and (typed or instructions):
            unheeded.append(index)
            typed, instructions = (), []
        told = [*(words for words, _ in typed), *instructions, *blank.keywords]
        suspect = typed or instructions or any(aim.unkind for aim in target.aims)
        if suspect and _about_group(brief, index, chosen.like or "", told, finished):
            pushes = target, typed, instructions
            target = Target(tuple(aim for aim in target.aims if not aim.unkind))
            typed = tuple((words, weight) for words, weight in typed if not is_harsh(words, library, weight))
            instructions = [each for each in instructions if not is_harsh(each, library)]
            guarded += [index] * (pushes != (target, typed, instructions))
        brief.open.append(
            OpenBlank(
                index,
                blank.kind,
                tuple(" ".join(keyword.split()) for keyword in blank.keywords),
                target,
                frozenset(chosen.dismissed),
                chosen.like or "",
                chosen.min_words,
                chosen.max_words,
                prose.stops[index],
                described(target, typed, request.relevance) if prompted else Tone(),
                "; ".join(instructions),
            )
        )
        if chosen.like and blank.kind in ("sentence", "paragraph") and not blank.keywords:
            if prompted:
                brief.open[-1] = brief.open[-1].rewriting(chosen.like, request.goal, request.keep_claims)
            else:
                why = f"The model {request.model} cannot say a whole sentence in other words"
                brief.notes[f"{why}, so check {numbered([index])}. The careful model can."] = [index]
    if unheeded:
        why = f"The model {request.model} cannot follow an instruction or a tone typed in words"
        brief.notes[f"{why}, so it filled {numbered(unheeded)} without. The careful model can."] = unheeded
    if guarded:
        brief.notes[f"No negative push was given to {numbered(guarded)}: the sentence is {ABOUT_GROUP}."] = guarded
    if not looks_english(request.draft[max(0, blanks[0].start - _SAMPLED_CHARACTERS) :][: 2 * _SAMPLED_CHARACTERS]):
        brief.notes["This draft does not look like English. Fills and steering are made for English."] = []
    return brief


def seed_for(request: FillRequest) -> int:
    return secrets.randbelow(2**31) if request.seed is None else request.seed


def numbered(indices: Sequence[int]) -> str:
    """Blanks as a writer counts them, from 1."""
    return f"blank{'s' * (len(indices) > 1)} {', '.join(str(index + 1) for index in indices)}"


def _prose(request: FillRequest, blanks: Sequence[Blank], profile: Profile) -> Prose:
    kinds: list[Kind] = [blank.kind for blank in blanks]
    return Prose(request.draft, [(blank.start, blank.end) for blank in blanks], kinds, request.note, profile)


def _with_options(blank: Blank, options: BlankOptions) -> Blank:
    return replace(
        blank,
        kind=options.kind or blank.kind,
        keywords=blank.keywords if options.keywords is None else tuple(dict.fromkeys(options.keywords)),
        attributes=blank.attributes if options.attributes is None else tuple(options.attributes),
        instruction=options.instruction or blank.instruction,
    )


def _check_lengths(blank: Blank, index: int, options: BlankOptions) -> None:
    least, most = options.min_words, options.max_words
    given = sum(len(keyword.split()) for keyword in blank.keywords)
    if least and blank.kind == "word" and least > 1 + given:
        fault = f"its kind: a word cannot be {least} words long. Make it a phrase, or lower its least length"
    elif most and most < given:
        fault = f"its keywords, which alone are {given} words. Remove one, or allow more words"
    else:
        return
    raise InkfillError(f"The length of blank {index + 1} contradicts {fault}.", "nothing-fits", [index])


def _check_keywords(blank: Blank, index: int, avoid: Sequence[str]) -> None:
    for keyword in blank.keywords:
        if has_slur(keyword):
            raise InkfillError(
                f"A keyword of blank {index + 1} is a slur, and Inkfill does not write those.", "bad-keyword", [index]
            )
        if any(holds_term(keyword, term) for term in avoid):
            raise InkfillError(
                f"{keyword} is a keyword of blank {index + 1} and a word never to suggest. Choose one.",
                "bad-keyword",
                [index],
            )


def _about_group(brief: Brief, index: int, like: str, told: Sequence[str], finished: bool) -> bool:
    request, blank = brief.request, brief.blanks[index]
    if finished:
        return rewrites_group(request.draft, (blank.start, blank.end), told)
    left, right = brief.prose.before(index, request.locked), brief.prose.after(index, request.locked)
    return about_group(left, right, like if blank.kind in ("sentence", "paragraph") else "", [*told, like])
