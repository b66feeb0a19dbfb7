"""A column of candidates as it grows, window by window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.attributes.reader import Reader
from core.base.schema import SERVER_MODEL, Candidate, Doubt, Token
from core.decoding.rules import straighten
from core.decoding.windows import OpenBlank, Prose, Window
from core.engine.brief import Brief
from core.steering.guided import WindowResult
from core.steering.sliders import Sliders
from core.text.draft import splice
from core.text.meaning import Entailment, doubts
from core.text.sentences import sentence_around
from core.text.stand_ins import restored
from core.text.typography import Typography

_FLUENCY_SCALE = 4.0  # a mean of -2.8 nats a token reads as 0.5


@dataclass
class DraftCandidate:
    """One candidate for the whole draft. Fills, relevances and tokens are by the blank's index."""

    fills: dict[int, str]
    relevances: dict[int, float] = field(default_factory=dict)
    log_probability: float = 0.0
    length: int = 0
    tokens: dict[int, list[Token]] = field(default_factory=dict)

    @property
    def relevance(self) -> float | None:
        """The mean over the blanks that have a target."""
        return round(sum(self.relevances.values()) / len(self.relevances), 4) if self.relevances else None


class Column:
    def __init__(
        self, brief: Brief, prose: Prose, typography: Typography, steered: bool, entailment: Entailment | None
    ) -> None:
        self._brief, self._prose, self._typography, self._entailment = brief, prose, typography, entailment
        request = brief.request
        self._pushed = steered and request.relevance > 0
        self.candidates = [DraftCandidate(dict(request.locked))]
        self._doubted: dict[tuple[int, str], list[Doubt]] = {}
        self.alternatives = {index: [fill] for index, fill in request.locked.items()}

    def plan(
        self, group: Sequence[OpenBlank], later: Sequence[OpenBlank], continued: bool
    ) -> tuple[tuple[Window, ...], Sliders]:
        """The windows to fill next, and how to steer them.

        A new sentence is written once, after the best candidate's earlier fills, and serves every candidate. Only a
        sentence that is `continued` needs a window for each.
        """
        request = self._brief.request
        steered = self._pushed and any(blank.steered for blank in group)
        group = group if steered else [blank.unsteered for blank in group]
        candidates = self.candidates if continued else self.candidates[:1]
        windows = tuple(self._prose.window(group, later, so_far.fills) for so_far in candidates)
        if steered:
            return windows, Sliders(request.relevance, request.fluency)
        return windows, Sliders(fluency=request.fluency if group[0].rewrite else 0.0)

    def extend(self, group: Sequence[OpenBlank], result: WindowResult, continued: bool) -> None:
        additions, earlier = result.candidates, self.candidates
        if continued:
            pairs = [(earlier[addition.window], addition) for addition in additions]
        else:
            pairs = [
                (earlier[i % len(earlier)], additions[i % len(additions)])
                for i in range(max(len(earlier), len(additions)))
            ]
        indices = [blank.index for blank in group]
        self.candidates = [
            replace(
                so_far,
                fills=so_far.fills | dict(zip(indices, map(self._typed, group, addition.fills), strict=True)),
                relevances=dict(so_far.relevances),
                log_probability=so_far.log_probability + addition.fit.log_probability,
                length=so_far.length + addition.fit.tokens,
                tokens=so_far.tokens
                | {
                    index: tokens
                    for count, index in enumerate(indices, 1)
                    if (tokens := result.tokens.get((addition.window, addition.fills[:count])))
                },
            )
            for so_far, addition in pairs
        ]
        for blank, fills in zip(group, result.alternatives, strict=True):
            shown = [so_far.fills[blank.index] for so_far in self.candidates]
            offered = dict.fromkeys([*shown, *(self._typed(blank, fill) for fill in fills)])
            self.alternatives[blank.index] = list(offered)[: len(fills)]

    def _typed(self, blank: OpenBlank, fill: str) -> str:
        before = self._brief.prose.gaps[blank.index]
        if not blank.rewrite:
            return self._typography(fill, blank.keywords, before)
        # Where nothing changed, not even the kind of a quotation mark does.
        same = straighten(fill) == straighten(blank.like)
        typed = blank.like if same else self._typography(fill, [*blank.keywords, blank.like], before)
        return restored(typed, blank.rewrite.stand_ins)

    def measure(self, indices: Sequence[int], reader: Reader) -> None:
        """Reads the sentences that hold these blanks' fills."""
        prose, targets = self._brief.prose, self._brief.targets
        wanted = [(so_far, index) for so_far in self.candidates for index in indices if targets[index]]
        texts = []
        for so_far, index in wanted:
            fill = so_far.fills[index]
            before, after = sentence_around(prose.before(index, so_far.fills), fill, prose.after(index, so_far.fills))
            texts.append(before + fill + after)
        for (so_far, index), features in zip(wanted, reader.texts(texts) if texts else [], strict=True):
            so_far.relevances[index] = math.exp(targets[index].log_probability(features[None])[0])

    def shown(self) -> list[Candidate]:
        draft = self._brief.request.draft
        spans = [(blank.start, blank.end) for blank in self._brief.blanks]
        rewritten = [blank for blank in self._brief.open if blank.rewrite]
        distinct: dict[str, Candidate] = {}
        for so_far in self.candidates:
            fills = [so_far.fills.get(index, draft[start:end]) for index, (start, end) in enumerate(spans)]
            candidate = Candidate(
                text=splice(draft, spans, fills),
                fills=fills,
                relevance=so_far.relevance,
                fluency=self._fluency(so_far),
                tokens=[so_far.tokens.get(index, []) for index in range(len(spans))] if so_far.tokens else [],
                doubts=[doubt for blank in rewritten for doubt in self._doubts(blank, so_far.fills.get(blank.index))],
            )
            distinct.setdefault(candidate.text, candidate)
        return list(distinct.values())

    def _fluency(self, so_far: DraftCandidate) -> float | None:
        if self._brief.request.model == SERVER_MODEL and not so_far.length:
            return None
        return round(math.exp(so_far.log_probability / max(so_far.length, 1) / _FLUENCY_SCALE), 4)

    def _doubts(self, blank: OpenBlank, fill: str | None) -> list[Doubt]:
        if fill is None:
            return []
        if (blank.index, fill) not in self._doubted:
            around = " ".join(self._prose.window([blank], [], {}).texts)
            old = self._typed(blank, blank.like)
            verdict = self._entailment(old, [fill])[0] if self._entailment and fill != old else None
            self._doubted[blank.index, fill] = [
                Doubt(blank=blank.index, start=each.start, end=each.end, kind=each.kind, message=each.message)
                for each in doubts(old, fill, around, verdict)
                if self._brief.request.keep_claims or not each.reversal
            ]
        return self._doubted[blank.index, fill]
