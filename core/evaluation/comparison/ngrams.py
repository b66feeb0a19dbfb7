"""BLEU, NIST, METEOR and counts of n-grams, from sacrebleu and NLTK. Only this module needs the research extra.

All of them read the same tokens: those of sacrebleu's default tokenizer, 13a, in lower case.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

from nltk import corpus, ngrams
from nltk.translate.meteor_score import single_meteor_score
from nltk.translate.nist_score import nist_length_penalty
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from core.evaluation.comparison.pooled import Pooled, Run, mean, pool

Pair = tuple[str, str]
"""What a system wrote, and the true text."""

_TOKENIZER = Tokenizer13a()
_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])


def tokens(text: str) -> list[str]:
    return _TOKENIZER(text.lower().rstrip()).split()


def counts(pieces: Iterable[str], order: int) -> Counter[Run]:
    """Counts the n-grams of each piece, so that none spans two pieces."""
    return Counter(run for piece in pieces for run in ngrams(tokens(piece), order))


def bleu(pairs: Sequence[Pair], order: int) -> Pooled:
    scorer = BLEU(tokenize="none", max_ngram_order=order, effective_order=True)
    scores = [scorer.sentence_score(" ".join(tokens(said)), [" ".join(tokens(true))]) for said, true in pairs]

    def formula(totals: list[float]) -> float:
        said, true, *runs = map(int, totals)
        return BLEU.compute_bleu(runs[:order], runs[order:], said, true, "exp", max_ngram_order=order).score

    return pool([(score.sys_len, score.ref_len, *score.counts, *score.totals) for score in scores], formula)


def nist(pairs: Sequence[Pair], order: int) -> Pooled:
    """Computes NLTK's `corpus_nist` from sums over texts. A jackknife of NLTK's own would take quadratic time.

    Each n-gram's information is computed from all the true texts, and does not change when one is left out.
    """
    orders = range(1, order + 1)
    known: Counter[Run] = Counter({(): sum(len(tokens(true)) for _, true in pairs)})
    for n in orders:
        known.update(counts((true for _, true in pairs), n))

    def row(said: str, true: str) -> list[float]:
        written = [counts([said], n) for n in orders]
        matched = [own & counts([true], n) for n, own in zip(orders, written, strict=True)]
        bits = [sum(count * math.log2(known[run[:-1]] / known[run]) for run, count in m.items()) for m in matched]
        return [len(tokens(true)), *(own.total() for own in written), *bits]

    def formula(totals: list[float]) -> float:
        true, written, bits = totals[0], totals[1 : order + 1], totals[order + 1 :]
        information = sum(gained / count for gained, count in zip(bits, written, strict=True) if count)
        return information * nist_length_penalty(true, written[0]) if true else 0.0

    return pool([row(*pair) for pair in pairs], formula)


@cache
def wordnet() -> Any:
    """NLTK's WordNet if the user has installed it, and otherwise None."""
    try:
        corpus.wordnet.ensure_loaded()
    except LookupError:
        return None
    return corpus.wordnet


def meteor(pairs: Sequence[Pair]) -> Pooled:
    synonyms = wordnet() or _NO_SYNONYMS
    return mean([single_meteor_score(tokens(true), tokens(said), wordnet=synonyms) for said, true in pairs])
