"""Does steering reach its target, at what cost in fluency, and do the sliders do what they say?"""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Any

from core.base.schema import DEFAULT_MODEL, Candidate, FillRequest, FillResult
from core.engine.engine import Engine
from core.evaluation.judges import perplexity, polarities
from core.evaluation.report import EvaluationReport, pick, share
from core.text.draft import splice
from core.text.english import NEGATIONS, content_words
from core.text.sentences import words

POLARITIES = ("negative", "positive")
_SLIDER_STOPS = (0.0, 0.25, 0.5, 0.75, 1.0)


def _ask(draft: str, polarity: str, seed: int, **settings: Any) -> FillRequest:
    return FillRequest(draft=draft, attributes=[f"sentiment:{polarity}"], seed=seed, **settings)


def _on_target(candidates: Sequence[Candidate], targets: Sequence[str]) -> float:
    judged = polarities([candidate.text for candidate in candidates])
    return share(label == target for label, target in zip(judged, targets, strict=True))


def _shown(result: FillResult, candidate: Candidate) -> str:
    return splice(result.draft, [(b.start, b.end) for b in result.blanks], [f"[{fill}]" for fill in candidate.fills])


def blank_half(sentence: str, random: Random) -> str:
    """Half the words, in two spans with a word or more between them. Punctuation at a span's edge stays."""
    found = [match.span() for match in re.finditer(r"\w(?:\S*\w)?", sentence)]
    masked = len(found) // 2
    first = random.randint(1, masked - 1)
    start, later = sorted(random.sample(range(len(found) - masked + 1), 2))
    runs = [(start, start + first), (later + first, later + masked)]
    return splice(sentence, [(found[begin][0], found[end - 1][1]) for begin, end in runs], ["___", "___"])


def measure_steering(engine: Engine, sentences: Sequence[str], limit: int) -> EvaluationReport:
    """Sentences of 8 to 20 words, half blanked, each with a random polarity as its target."""
    originals = pick([text for text in sentences if 8 <= len(re.findall(r"\w(?:\S*\w)?", text)) <= 20], limit)
    random = Random(0)
    cases = [(blank_half(text, random), random.choice(POLARITIES)) for text in originals]
    results = [engine.fill(_ask(draft, target, seed)) for seed, (draft, target) in enumerate(cases)]
    targets = [target for _, target in cases]
    original = perplexity(originals)
    figures: dict[str, float | str] = {"sentences": len(cases), "original perplexity": original}
    for column in ("unmodified", "steered"):
        best = [getattr(result, column)[0] for result in results]
        figures[f"{column} on target"] = _on_target(best, targets)
        figures[f"{column} perplexity ratio"] = perplexity([candidate.text for candidate in best]) / original
    return EvaluationReport(figures, [f"{t}: {_shown(r, r.steered[0])}" for t, r in zip(targets, results, strict=True)])


def measure_neutral(engine: Engine, drafts: Sequence[str]) -> EvaluationReport:
    """Drafts that can go either way, steered each way. Only each column's best candidate counts."""
    report = EvaluationReport({"drafts": len(drafts)})
    for polarity in POLARITIES:
        results = [engine.fill(_ask(draft, polarity, seed)) for seed, draft in enumerate(drafts)]
        steered, unmodified = [result.steered[0] for result in results], [result.unmodified[0] for result in results]
        fills, plain = ([fill for each in column for fill in each.fills] for column in (steered, unmodified))
        ((word, count),) = Counter(word for fill in fills for word in set(content_words(fill))).most_common(1)
        report.figures |= {
            f"{polarity}: unmodified on target": _on_target(unmodified, [polarity] * len(drafts)),
            f"{polarity}: steered on target": _on_target(steered, [polarity] * len(drafts)),
            f"{polarity}: commonest word": word,
            f"{polarity}: its share of fills": count / len(fills),
            f"{polarity}: length ratio in words": len(" ".join(fills).split()) / len(" ".join(plain).split()),
        }
        report.outputs += [
            f"{polarity}: {_shown(r, r.steered[0])}  ({' | '.join(r.unmodified[0].fills)})" for r in results
        ]
    return report


def measure_sliders(engine: Engine, drafts: Sequence[str], model: str = DEFAULT_MODEL) -> EvaluationReport:
    """Each slider over its range with the other at its default: the mean of its own score over the steered column."""
    report = EvaluationReport({"drafts": len(drafts)})
    for slider in ("relevance", "fluency"):
        for value in _SLIDER_STOPS:
            settings = {slider: value, "model": model}
            requests = [_ask(draft, POLARITIES[i % 2], i, **settings) for i, draft in enumerate(drafts)]
            columns = [engine.fill(request).steered for request in requests]
            report.figures[f"{slider} at {value}"] = fmean(getattr(each, slider) for c in columns for each in c)
            report.figures[f"{slider} at {value}, best candidate"] = fmean(getattr(c[0], slider) for c in columns)
    return report


def measure_rewrite(engine: Engine, sentences: Sequence[str], limit: int) -> EvaluationReport:
    """Each sentence is rewritten towards the opposite of its judged polarity."""
    originals = pick(sentences, limit)
    targets = [POLARITIES[label == "negative"] for label in polarities(originals)]
    results = [engine.rewrite(_ask(*case, seed)) for seed, case in enumerate(zip(originals, targets, strict=True))]
    rewritten = [result.steered[0].text for result in results]
    flipped = [label == target for label, target in zip(polarities(rewritten), targets, strict=True)]
    pairs = [(Counter(words(old)), Counter(words(new))) for old, new in zip(originals, rewritten, strict=True)]
    kept = [(old & new).total() / old.total() for old, new in pairs]
    changes = [set(old - new) | set(new - old) for (old, new), flip in zip(pairs, flipped, strict=True) if flip]
    figures: dict[str, float | str] = {
        "sentences": len(originals),
        "flipped": share(flipped),
        "words kept": fmean(kept),
        "flipped and kept 60% of words": share(flip and part >= 0.6 for flip, part in zip(flipped, kept, strict=True)),
        "flips by negation alone": share(map(_only_negation, changes)) if changes else 0.0,
    }
    outputs = [
        f"{'flipped' if flip else 'missed'}: {result.draft} -> {_shown(result, result.steered[0])}"
        for result, flip in zip(results, flipped, strict=True)
    ]
    return EvaluationReport(figures, outputs)


def _only_negation(changed: set[str]) -> bool:
    """Whether a negation came or went, and no content word did."""
    return not NEGATIONS.isdisjoint(changed) and not content_words(" ".join(changed))
