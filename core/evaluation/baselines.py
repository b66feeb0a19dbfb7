"""The measures that are particular to one baseline: T-CVAE's latent, and INSET's vectors."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

import numpy as np
import torch
from scipy.stats import binomtest, sem

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.decoding import sampler
from core.decoding.form import Form
from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank
from core.engine.engine import Engine
from core.evaluation.infilling import removed_sentences
from core.evaluation.judges import surprisals
from core.evaluation.report import EvaluationReport, share
from core.infillers.baselines.inset import InsetInfiller, gaps_in
from core.infillers.baselines.rows import split
from core.infillers.baselines.tcvae import TcvaeInfiller
from core.infillers.profile import SPAN_MODEL
from core.infillers.protocol import Steps, Tokens
from core.text.draft import splice
from core.text.sentences import words
from core.training.masking import cut

DRAWS = 5
CHOICES = 10
_BEAM = 4
_CANDIDATES = 8


def measure_latent(infiller: TcvaeInfiller, stories: Sequence[str], limit: int) -> EvaluationReport:
    """The KL for a sentence removed from each story, and how the likeliest fill varies when only z does."""
    divergences, fills, outputs = [], [], []
    for story, span in removed_sentences(stories, limit):
        example = cut(story, [(*span, "sentence")])
        with torch.no_grad():
            divergences.append(infiller.network.bound([example])[1].item())
        steps = [infiller.begin(example.template, draw) for draw in range(DRAWS)]
        fills.append([_likeliest(each, infiller.vocabulary, *example.template.texts) for each in steps])
        outputs.append(splice(story, [span], [f"[{' | '.join(fills[-1])}]"]))
    pairs = [pair for first, *_ in fills for pair in zip(words(first), words(first)[1:], strict=False)]
    figures: dict[str, float | str] = {
        "stories": len(fills),
        "KL, nats a sentence": fmean(divergences),
        f"different sentences from {DRAWS} draws of z": fmean(len(set(each)) for each in fills),
        "Dist-2 of the first draws": len(set(pairs)) / max(1, len(pairs)),
    }
    return EvaluationReport(figures, outputs)


@torch.no_grad()
def measure_vectors(infiller: InsetInfiller, stories: Sequence[str], limit: int) -> EvaluationReport:
    """How often a vector is nearer to a story's removed sentence than to those removed from nine other stories."""
    removed, planner, random = removed_sentences(stories, limit), infiller.network.planner, Random(0)
    if len(removed) < CHOICES:
        raise InkfillError(f"This measure needs at least {CHOICES} stories.")
    true = planner.encoder([story[start:end] for story, (start, end) in removed])
    predicted, averaged = list[bool](), list[bool]()
    for index, (story, span) in enumerate(removed):
        template = cut(story, [(*span, "sentence")]).template
        rivals = true[[other + (other >= index) for other in random.sample(range(len(removed) - 1), CHOICES - 1)]]
        mean = planner.encoder([part.texts[0] for part in split(template) if not part.roles]).mean(0)
        for found, vector in ((predicted, planner(gaps_in(template)[:1])[0]), (averaged, mean)):
            found.append(bool(true[index] @ vector > (rivals @ vector).max()))
    differing = [ours for ours, theirs in zip(predicted, averaged, strict=True) if ours != theirs]
    return EvaluationReport(
        {
            "stories": len(removed),
            "picked by the predicted vector": share(predicted),
            "picked by the mean of the context's vectors": share(averaged),
            "p, by the exact McNemar test": float(binomtest(sum(differing), len(differing)).pvalue if differing else 1),
        }
    )


def measure_coherence(
    engine: Engine, model: str, scorer: InsetInfiller, stories: Sequence[str], limit: int, weight: float
) -> EvaluationReport:
    """The model's own best sentence, against its candidate with the highest `weight` x coherence - rank.

    Neither judge is INSET's encoder, which would favour its own choice.
    """
    overlaps, texts, outputs = [], [], []
    for seed, (story, (start, end)) in enumerate(removed_sentences(stories, limit)):
        draft = splice(story, [(start, end)], ["[sentence]"])
        candidates = engine.fill(FillRequest(draft=draft, model=model, seed=seed, candidates=_CANDIDATES)).unmodified
        coherence = scorer.coherence(story[:start], [each.fills[0] for each in candidates], story[end:])
        pair = candidates[0], candidates[np.argmax(weight * coherence - np.arange(len(candidates)))]
        overlaps.append([_overlap(each.fills[0], story[start:end]) for each in pair])
        texts.append([each.text for each in pair])
        if pair[0] is not pair[1]:
            outputs.append(splice(story, [(start, end)], [f"[{pair[0].fills[0]} -> {pair[1].fills[0]}]"]))
    distinct = list(dict.fromkeys(text for both in texts for text in both))
    costs = {text: nats / tokens for text, (nats, tokens) in zip(distinct, surprisals(distinct), strict=True)}
    figures: dict[str, float | str] = {"stories": len(texts), "choices changed": len(outputs)}
    figures["word F1 with the true sentence"] = _change(overlaps)
    figures["GPT-2's nats a token of the story"] = _change([[costs[text] for text in both] for both in texts])
    return EvaluationReport(figures, outputs)


def interpolate(infiller: InsetInfiller, first: str, second: str, count: int) -> list[str]:
    """The two sentences as the autoencoder gives them back, with `count` evenly spaced ones between."""
    shares = np.linspace(0, 1, count + 2).tolist()
    return [_likeliest(infiller.between(first, second, each), infiller.vocabulary, "", "") for each in shares]


def _likeliest(steps: Steps, vocabulary: Tokens, before: str, after: str) -> str:
    """A sentence by plain beam search, which has no randomness of its own."""
    rules = FillRules(OpenBlank(0, "sentence"), before, after, (), SPAN_MODEL, vocabulary.normalise)
    start = sampler.Start(steps, steps.first, Form(rules, vocabulary))
    for hurry in (False, True):
        search = sampler.Search([start], _BEAM, vocabulary.pieces, SPAN_MODEL.temperatures["sentence"], None, hurry)
        sampler.run([search])
        if search.whole:
            return max(search.whole, key=lambda sample: sample.log_probability / sample.length).text.strip()
    return ""


def _overlap(fill: str, true: str) -> float:
    said, wanted = set(words(fill)), set(words(true))
    return 2 * len(said & wanted) / (len(said) + len(wanted))


def _change(pairs: Sequence[Sequence[float]]) -> str:
    """Formats the means without and with coherence, and their paired difference with its 95% interval."""
    without, reranked = np.array(pairs).T
    margin = f" ± {1.96 * sem(reranked - without):.4f}" if len(pairs) > 1 else ""
    return f"{without.mean():.4f} -> {reranked.mean():.4f} ({(reranked - without).mean():+.4f}{margin})"
