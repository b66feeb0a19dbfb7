"""What is known of a prompted model's fill, and the few numbers that its rank is worked out from."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from core.attributes.lexicon import lexicon_for
from core.attributes.reader import Reader
from core.decoding.proposer import Fit, Lead, Proposal
from core.decoding.windows import OpenBlank
from core.text.english import content_words
from core.text.meaning import Entailment, Verdict, doubts
from core.text.mentions import find_mentions
from core.text.sentences import holds_term, sentence_around, sentences, words

Task = Literal["phrase", "sentence", "told", "rewrite"]
"""Each has its own weights. `told` is a sentence or a paragraph with an instruction or a typed tone."""

_STEM = 5  # letters
_NEARBY_CHARACTERS = 300
_TEMPERATURE = 1.5  # flatter probabilities keep a gain in sight where the discriminator is sure
_LEXICON = 0.08
_TOTAL_NATS, _BRIDGE_NATS, _HEED_NATS = 5.0, 12.0, 20.0
_NAMES_AND_FIGURES = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]+")


@dataclass(frozen=True)
class Evidence:
    """Plain data, so that labelled cases can be stored and the weights fitted again without the model."""

    task: Task
    before: str
    fill: str
    after: str
    original: str = ""
    """For a rewrite, the writer's own words."""
    may_reverse: bool = False
    plain: float = 0.0
    """The fill's log-probability as the draft's plain continuation, over `tokens` tokens."""
    tokens: int = 1
    prompted: float = 0.0
    bridge: float = 0.0
    relevance: float = 0.0
    heed: float = 0.0
    agreement: float = 0.0
    recalled: int = 0
    """How many of the fill's names, dates and numbers the draft or the notebook has."""
    invented: int = 0
    """How many it does not have."""
    noted: int = 0
    """How many of the fill's words come from the notebook and the distant passages, and are not near the blank."""
    verdict: Verdict = Verdict()


def gather(
    leads: Sequence[Lead], proposals: Sequence[Proposal], reader: Reader | None, entailment: Entailment | None = None
) -> list[Evidence]:
    blank, sides = leads[0].blank, [lead.sides for lead in leads]
    relevances = np.zeros(len(proposals))
    if blank.target:
        relevances += [_LEXICON * lexicon_for(blank.target).lean(sides[each.lead][0], each.text) for each in proposals]
    if reader and blank.target and proposals:
        around = [sentence_around(sides[each.lead][0], each.text, sides[each.lead][1]) for each in proposals]
        whole, own = reader.fills([(a, each.text, b) for (a, b), each in zip(around, proposals, strict=True)])
        relevances += sum(np.exp(blank.target.log_probability(each, _TEMPERATURE)) for each in (whole, own)) / 2
    verdicts = [Verdict()] * len(proposals)
    if entailment and blank.rewrite:
        verdicts = entailment(blank.like, [each.text for each in proposals])
    return [
        Evidence(
            _task(blank),
            sides[each.lead][0][-_NEARBY_CHARACTERS:],
            each.text,
            sides[each.lead][1][:_NEARBY_CHARACTERS],
            blank.like if blank.rewrite else "",
            bool(blank.rewrite and not blank.rewrite.keep_claims),
            (each.fit or Fit()).log_probability,
            max((each.fit or Fit()).tokens, 1),
            each.prompted,
            each.bridge,
            float(relevance),
            each.heed,
            agreement(each.text, [other.text for other in proposals if other is not each]),
            *sources(leads[each.lead], each.text),
            verdict,
        )
        for each, relevance, verdict in zip(proposals, relevances, verdicts, strict=True)
    ]


def _task(blank: OpenBlank) -> Task:
    if blank.rewrite:
        return "rewrite"
    return "phrase" if blank.kind in ("word", "phrase") else "told" if blank.told else "sentence"


def agreement(fill: str, rivals: Sequence[str]) -> float:
    """The mean share of words that a fill has in common with each rival. A sample that went astray has few."""
    own, others = set(words(fill)), [set(words(rival)) for rival in rivals]
    return sum(len(own & other) / max(len(own | other), 1) for other in others) / max(len(others), 1)


def sources(lead: Lead, fill: str) -> tuple[int, int, int]:
    """`recalled`, `invented` and `noted`."""
    before, after = lead.sides
    notes, lead_in = "\n".join(lead.window.notes), sentence_around(before, fill, after)[0]
    text, known = lead_in + fill, f"{notes}\n{lead.window.earlier}{before} {after}"
    named = [text[each.start : each.end] for each in find_mentions(text)[0] if each.firm and each.end > len(lead_in)]
    recalled = sum(holds_term(known, each) for each in named)
    return recalled, len(named) - recalled, len(_stems(fill) & _stems(notes) - _stems(f"{before} {after}"))


def features(known: Evidence) -> dict[str, float]:
    """Each is scaled to vary by about 1 among a blank's fills. docs/method.md says what they mean."""
    shared = {
        "prompted": known.prompted / known.tokens,
        "relevance": 3 * known.relevance,
        "agreement": 8 * known.agreement,
    }
    return shared | (_of_rewrite(known) if known.task == "rewrite" else _of_fill(known))


def _of_fill(known: Evidence) -> dict[str, float]:
    said = _stems(known.fill)
    following = _stems(" ".join(sentences(known.after)[:2]))
    return {
        "plain": known.plain / (_TOTAL_NATS if known.task == "phrase" else known.tokens),
        "length": 2 * math.log(known.tokens),
        "bridge": known.bridge / 4 if known.task == "phrase" else 3 * math.tanh(known.bridge / _BRIDGE_NATS),
        "echo_after": 3 * len(said & following) / max(len(said), 2),
        "recalled": float(min(known.recalled, 1)),
        "invented": float(min(known.invented, 1)),
        "noted": math.sqrt(known.noted),
        "heed": 3 * math.tanh(known.heed / _HEED_NATS),
    }


def _of_rewrite(known: Evidence) -> dict[str, float]:
    old, new = words(known.original), words(known.fill)
    changes = doubts(known.original, known.fill, f"{known.before} {known.after}", known.verdict)
    verdict = Verdict(grammatical=known.verdict.grammatical) if known.may_reverse else known.verdict
    kinds = [each.kind for each in changes if not (known.may_reverse and each.kind in ("claim", "negation"))]
    growth = math.log(max(len(new), 1) / max(len(old), 1))
    return {
        "total": known.prompted / _TOTAL_NATS,
        "facts": float(min(2, sum(kind not in ("claim", "negation") for kind in kinds))),
        "claims": float(min(2, sum(kind in ("claim", "negation") for kind in kinds))),
        "respelt": float(min(2, sum(each not in known.fill for each in _NAMES_AND_FIGURES.findall(known.original)))),
        "follows": 3 * verdict.follows,
        "covers": 3 * verdict.covers,
        "contradicts": 3 * verdict.contradicts,
        "grammatical": _log_odds(min(max(verdict.grammatical, 0.01), 0.99)),  # T5 calls nearly everything acceptable
        "closeness": 4 * SequenceMatcher(None, old, new, autojunk=False).ratio(),
        "padding": 3 * max(growth, 0.0),
        "shrinking": 3 * max(-growth, 0.0),
    }


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in content_words(text)}
