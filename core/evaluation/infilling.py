"""How well a model predicts missing text, and whether its sentences and keywords come out in the right form."""

import math
import re
from collections.abc import Sequence
from random import Random

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.engine.engine import Engine
from core.evaluation.report import EvaluationReport, pick, share
from core.infillers.protocol import Infiller
from core.text.draft import splice
from core.text.english import content_words
from core.text.sentences import Span, sentence_spans, sentences, words
from core.text.template import Example
from core.training.loop import characters
from core.training.masking import cut, pick_passage, word_holes

_PHRASE_LENGTHS = dict.fromkeys(range(1, 6), 1)
_PHRASE_RATE = 0.3
_STORY_SENTENCES = 5


def bits_per_character(infiller: Infiller, examples: Sequence[Example]) -> float:
    """The bits of the true fills and their end markers, over their characters plus one a fill."""
    nats = -sum(sum(slot) for example in examples for slot in infiller.log_probabilities(example))
    return nats / math.log(2) / characters(examples)


def measure_bits(infiller: Infiller, texts: Sequence[str], kind: str, limit: int) -> EvaluationReport:
    """`kind` is "phrase" (up to five spans of 1 to 5 words in a passage) or "sentence" (one of a story's five)."""
    if kind == "sentence":
        examples = [cut(story, [(*span, "sentence")]) for story, span in removed_sentences(texts, limit)]
    else:
        random, examples = Random(0), []
        for text in pick(texts, limit):
            passage = pick_passage(text, random)
            if holes := word_holes(passage, _PHRASE_RATE, _PHRASE_LENGTHS, "phrase", random, most=5):
                examples.append(cut(passage, holes))
    return EvaluationReport({"texts": len(examples), "bits per character": bits_per_character(infiller, examples)})


def removed_sentences(stories: Sequence[str], limit: int) -> list[tuple[str, Span]]:
    """Picks a sentence to remove from each story. A story that lacks a full stop is skipped, as its sentences merge."""
    random = Random(0)
    chosen = [(story, random.choice(sentence_spans(story))) for story in pick(stories, len(stories))]
    whole = [pair for pair in chosen if len(sentence_spans(pair[0])) == _STORY_SENTENCES]
    if not whole:
        raise InkfillError(f"This measure needs stories of {_STORY_SENTENCES} sentences.")
    return whole[:limit]


def measure_sentences(engine: Engine, stories: Sequence[str], limit: int) -> EvaluationReport:
    """The best unmodified fill for a sentence removed from each story."""
    whole, copied, outputs = [], [], []
    for seed, (story, span) in enumerate(removed_sentences(stories, limit)):
        draft = splice(story, [span], ["[sentence]"])
        (fill,) = engine.fill(FillRequest(draft=draft, seed=seed)).unmodified[0].fills
        whole.append(len(sentences(fill)) == 1 and bool(re.fullmatch(r'"?[A-Z\d$].* .*[.!?]"?', fill)))
        copied.append(words(fill) in [words(sentence) for sentence in sentences(splice(story, [span], [""]))])
        outputs.append(splice(story, [span], [f"[{fill}]"]))
    return EvaluationReport(
        {"stories": len(outputs), "one whole sentence": share(whole), "copies": sum(copied)}, outputs
    )


def measure_keywords(engine: Engine, stories: Sequence[str], limit: int) -> EvaluationReport:
    """One or two content words of the removed sentence, in random order, are its keywords. All candidates count."""
    random, held, outputs = Random(0), [], []
    for seed, (story, (start, end)) in enumerate(removed_sentences(stories, limit)):
        typed = [word for word in dict.fromkeys(re.findall(r"[\w']+", story[start:end])) if content_words(word)]
        keywords = random.sample(typed, min(len(typed), random.randint(1, 2)))
        draft = splice(story, [(start, end)], [f"[sentence: {', '.join(keywords)}]"])
        fills = [each.fills[0] for each in engine.fill(FillRequest(draft=draft, seed=seed)).unmodified]
        held += [all(re.search(rf"(?<!\w){keyword}(?!\w)", fill) for keyword in keywords) for fill in fills]
        outputs.append(splice(story, [(start, end)], [f"[{', '.join(keywords)}: {fills[0]}]"]))
    return EvaluationReport({"stories": len(outputs), "fills with every keyword": share(held)}, outputs)
