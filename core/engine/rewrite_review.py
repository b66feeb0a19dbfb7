"""Judges each sentence of a rewrite by words, and withholds those that miss the target or change a fact.

A withheld sentence is replaced by the best other version that passed. Where none did, it stays as the writer had it.
"""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from core.base.schema import Alternatives, Candidate, Doubt, FillRequest, Progress
from core.engine.brief import numbered
from core.text.draft import splice
from core.text.english import content_words
from core.text.meaning import Change, doubts
from core.text.relations import are_related
from core.text.sentences import Span

_ON_TARGET = 0.5
_OUTDATED = ("Steering ", "Nothing close")
"""The starts of notes about fills that may since have been withheld."""


class Sentence(NamedTuple):
    start: int
    end: int
    spans: tuple[Span, ...]
    """The places in it that are refilled, as offsets into the draft."""


class _Verdict(NamedTuple):
    relevance: float
    keeps_facts: bool
    doubts: list[Doubt]


class _Version(NamedTuple):
    """A sentence's fills, and the candidate that they came from. That is None for the writer's own words."""

    fills: tuple[str, ...]
    source: Candidate | None


class Review:
    def __init__(
        self,
        request: FillRequest,
        sentences: Sequence[Sentence],
        relevances: Callable[[Sequence[str]], list[float]],
        may_reverse: bool,
    ) -> None:
        """With `may_reverse`, the target is one that praise turned into blame can serve, so that is only marked."""
        self._request, self._relevances = request, relevances
        self._may_reverse = may_reverse
        self._spans = [span for sentence in sentences for span in sentence.spans]
        self._blanks: dict[Sentence, range] = {}
        done = 0
        for sentence in sentences:
            self._blanks[sentence] = range(done, done := done + len(sentence.spans))
        self._verdicts: dict[tuple[Sentence, tuple[str, ...]], _Verdict] = {}

    def __call__(self, progress: Progress) -> Progress:
        """What may be shown of a result so far. A sentence counts as done once all its blanks are."""
        result, pushed = progress.result, self._request.relevance > 0
        finished = [sentence for sentence, blanks in self._blanks.items() if blanks.stop <= progress.done]
        unmodified, plain, _ = self._column(result.unmodified, progress, finished, "unmodified", needs_target=False)
        steered, offered, kept = self._column(result.steered, progress, finished, "steered", needs_target=pushed)
        blanks = [
            blank.model_copy(
                update={"alternatives": Alternatives(unmodified=plain.get(index, []), steered=offered.get(index, []))}
            )
            for index, blank in enumerate(result.blanks)
        ]
        notes = {note: progress.note_blanks.get(note, []) for note in result.notes if not note.startswith(_OUTDATED)}
        if kept:
            why = "no change of words reached the attribute and kept the facts"
            notes[f"Your words stay at {numbered(kept)}: {why}. The careful model rewrites whole sentences."] = kept
        changed = {"blanks": blanks, "unmodified": unmodified, "steered": steered, "notes": list(notes)}
        return Progress(
            done=self._blanks[finished[-1]].stop if finished else 0,
            total=progress.total,
            result=result.model_copy(update=changed),
            note_blanks={note: named for note, named in notes.items() if named},
        )

    def _column(
        self, candidates: list[Candidate], progress: Progress, finished: list[Sentence], name: str, needs_target: bool
    ) -> tuple[list[Candidate], dict[int, list[str]], list[int]]:
        """The column's candidates, each blank's alternatives, and the blanks for which nothing passed."""
        passed: dict[Sentence, list[_Version]] = {}
        alternatives: dict[int, list[str]] = {}
        kept: list[int] = []
        for sentence in finished:
            blanks = self._blanks[sentence]
            versions = [_Version(tuple(each.fills[index] for index in blanks), each) for each in candidates]
            for place, index in enumerate(blanks):
                best = versions[0].fills
                others = getattr(progress.result.blanks[index].alternatives, name)
                versions += [_Version((*best[:place], fill, *best[place + 1 :]), candidates[0]) for fill in others]
            passed[sentence] = self._passing(sentence, versions, needs_target)
            if not passed[sentence]:
                own = [self._request.locked.get(index, self._old(index)) for index in blanks]
                passed[sentence] = [_Version(tuple(own), None)]
                kept += blanks
            for place, index in enumerate(blanks):
                alternatives[index] = list(dict.fromkeys(version.fills[place] for version in passed[sentence]))
        joined = [
            self._join(candidate, {each: versions[rank % len(versions)] for each, versions in passed.items()})
            for rank, candidate in enumerate(candidates)
        ]
        distinct: dict[str, Candidate] = {}
        for candidate in joined:
            distinct.setdefault(candidate.text, candidate)
        return list(distinct.values()), alternatives, kept

    def _passing(self, sentence: Sentence, versions: list[_Version], needs_target: bool) -> list[_Version]:
        distinct: dict[tuple[str, ...], _Version] = {}
        for version in versions:
            distinct.setdefault(version.fills, version)
        if all(index in self._request.locked for index in self._blanks[sentence]):
            return list(distinct.values())
        verdicts = self._judge(sentence, list(distinct))
        return [
            version
            for version, verdict in zip(distinct.values(), verdicts, strict=True)
            if verdict.keeps_facts and (verdict.relevance >= _ON_TARGET or not needs_target)
        ]

    def _join(self, candidate: Candidate, versions: dict[Sentence, _Version]) -> Candidate:
        """One candidate for the draft, made of a version of each finished sentence."""
        fills, marks, relevances = list(map(self._old, range(len(self._spans)))), [], []
        tokens = [each[:0] for each in candidate.tokens]
        for sentence, (own, source) in versions.items():
            (verdict,) = self._judge(sentence, [own])
            marks += verdict.doubts
            for index, fill in zip(self._blanks[sentence], own, strict=True):
                fills[index] = fill
                relevances.append(verdict.relevance)
                if source and source.tokens and source.fills[index] == fill:
                    tokens[index] = source.tokens[index]
        fluencies = [source.fluency for _, source in versions.values() if source and source.fluency is not None]
        return Candidate(
            text=splice(self._request.draft, self._spans, fills),
            fills=fills,
            relevance=round(fmean(relevances), 4) if relevances else None,
            fluency=fmean(fluencies) if fluencies else candidate.fluency,
            tokens=tokens,
            doubts=marks,
        )

    def _judge(self, sentence: Sentence, versions: list[tuple[str, ...]]) -> list[_Verdict]:
        draft = self._request.draft
        old = draft[sentence.start : sentence.end]
        spans = [(start - sentence.start, end - sentence.start) for start, end in sentence.spans]
        new = {fills: splice(old, spans, fills) for fills in versions if (sentence, fills) not in self._verdicts}
        for (fills, text), relevance in zip(new.items(), self._relevances(list(new.values())), strict=True):
            changes = doubts(old, text, draft)
            marks = self._marks(sentence, fills, changes) if self._request.keep_claims else []
            keeps_facts = all(change.reversal for change in changes) and (self._may_reverse or not marks)
            self._verdicts[sentence, fills] = _Verdict(relevance, keeps_facts, marks)
        return [self._verdicts[sentence, fills] for fills in versions]

    def _marks(self, sentence: Sentence, fills: tuple[str, ...], changes: list[Change]) -> list[Doubt]:
        """Puts each change in the fill that it is in, or else the last one. A fill of unrelated words is marked too."""
        marks, shift = [], -sentence.start
        for index, (old_start, old_end), fill in zip(self._blanks[sentence], sentence.spans, fills, strict=True):
            start, is_last, old = old_start + shift, index == self._blanks[sentence][-1], self._old(index)
            shift += len(fill) - (old_end - old_start)
            own = [change for change in changes if is_last or change.start <= start + len(fill)]
            changes = changes[len(own) :]
            for change in own:
                begin, end = (min(max(offset - start, 0), len(fill)) for offset in (change.start, change.end))
                marks.append(Doubt(blank=index, start=begin, end=end, kind=change.kind, message=change.message))
            related = any(are_related(a, b) for a in content_words(old) for b in content_words(fill))
            if not own and not related and fill != old:
                message = f"“{fill}” may not mean what your “{old}” did."
                marks.append(Doubt(blank=index, start=0, end=len(fill), kind="claim", message=message))
        return marks

    def _old(self, index: int) -> str:
        start, end = self._spans[index]
        return self._request.draft[start:end]
