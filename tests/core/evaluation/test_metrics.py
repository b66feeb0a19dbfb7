import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score
from statsmodels.stats.multitest import multipletests

from core.base.errors import InkfillError
from core.evaluation import judges
from core.evaluation.comparison.estimates import compare, figure, jackknife
from core.evaluation.comparison.items import cut
from core.evaluation.comparison.masks import mask
from core.evaluation.comparison.metrics import METRICS, macro_f1, mean_of
from core.studies.systems import parse_system
from core.text.draft import find_blanks, splice

TEN = "One two three four five six seven eight nine ten."


def value(name, *outputs):
    return METRICS[name].measure([SimpleNamespace(**each) for each in outputs])(np.arange(len(outputs)))


def test_dist_worked_by_hand():
    # "the cat the cat sat" has 3 distinct words, 3 pairs and 3 triples in 5 words; "go go" has 1, 1 and 0 in 2.
    texts = [{"text": "The cat, the cat sat."}, {"text": "Go go!"}]
    assert [value(f"dist_{n}", *texts) for n in (1, 2, 3)] == pytest.approx([0.55, 0.55, 0.3])


def test_perplexity_weighs_tokens_and_not_texts():
    # One token at 1/16 and three at 1 are 4 bits in 4 tokens. The mean of the texts' perplexities would be 8.5.
    assert value("perplexity", {"nats": math.log(16), "tokens": 1}, {"nats": 0, "tokens": 3}) == pytest.approx(2)


def test_macro_f1_worked_by_hand():
    # a: precision 1/1, recall 1/3, so 1/2. b: precision 1/2, recall 1/1, so 2/3. c is no text's label.
    assert macro_f1(["a", "a", "a", "b", None], list("abcba"))(np.arange(5)) == pytest.approx(7 / 12)


def test_macro_f1_matches_scikit_learn_on_a_subset():
    truths, verdicts = np.random.default_rng(0).choice(list("abcde"), (2, 60))
    kept = np.arange(0, 60, 2)
    assert macro_f1(truths, verdicts)(kept) == pytest.approx(f1_score(truths[kept], verdicts[kept], average="macro"))


def test_intervals_and_tests_match_scipy_and_statsmodels():
    random = np.random.default_rng(1)
    shared = random.normal(0.5, 0.1, 25)
    values = {name: shared + random.normal(shift, 0.03, 25) for name, shift in (("a", 0), ("b", 0.005), ("c", 0.04))}
    samples = {name: {"dist_1": jackknife(mean_of(list(each)), 25, METRICS["dist_1"])} for name, each in values.items()}
    found = figure(samples["a"]["dist_1"], METRICS["dist_1"])
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values["a"], 0).confidence_interval())
    comparisons = compare(samples)
    expected = [stats.ttest_rel(values[each.system], values[each.versus]) for each in comparisons]
    for each, test in zip(comparisons, expected, strict=True):
        assert (each.p, each.low, each.high) == pytest.approx((test.pvalue, *test.confidence_interval()))
    significant, adjusted, *_ = multipletests([test.pvalue for test in expected], method="fdr_bh")
    assert [each.adjusted_p for each in comparisons] == pytest.approx(adjusted)
    assert [each.significant for each in comparisons] == list(significant) == [False, True, True]


def test_perplexities_are_compared_by_a_ratio():
    # With texts of one length, the log of perplexity is a mean.
    nats, metric = np.random.default_rng(2).normal(4, 0.5, (2, 20)), METRICS["perplexity"]
    measured = [metric.measure([SimpleNamespace(nats=7 * each, tokens=7) for each in row]) for row in nats]
    (found,) = compare({name: {"perplexity": jackknife(m, 20, metric)} for name, m in zip("ab", measured, strict=True)})
    test = stats.ttest_rel(nats[1], nats[0])
    assert (found.kind, found.p) == ("ratio", pytest.approx(test.pvalue))
    assert (found.low, found.high) == pytest.approx(np.exp(test.confidence_interval()))


def test_the_interval_of_macro_f1_is_close_to_the_bootstraps():
    random = np.random.default_rng(3)
    truths = random.choice(list("abc"), 200)
    statistic = macro_f1(truths, np.where(random.random(200) < 0.4, truths, random.choice(list("abc"), 200)))
    found = figure(jackknife(statistic, 200, METRICS["accuracy"]), METRICS["accuracy"])
    expected = stats.bootstrap([np.arange(200)], statistic, n_resamples=1500, method="percentile", random_state=random)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.01)


def test_surprisals_ignore_padding_and_read_past_the_context(monkeypatch):
    class Bigram:
        """The last token comes again with probability 1/2, and each other with 1/4."""

        config = SimpleNamespace(max_position_embeddings=3)

        def __call__(self, ids, use_cache):
            assert ids.shape[1] <= 3
            return SimpleNamespace(logits=torch.nn.functional.one_hot(ids, 3) * math.log(2))

    tokenizer = SimpleNamespace(bos_token_id=0, encode=lambda text, verbose: list(map(int, text)))
    monkeypatch.setattr(judges, "_load", lambda *_: (tokenizer, Bigram()))
    found = judges.surprisals(["1", "1111222", "12"])
    assert [(round(nats / math.log(2), 4), tokens) for nats, tokens in found] == [(2, 1), (9, 7), (4, 2)]
    assert judges.perplexity(["1", "1111222", "12"]) == pytest.approx(2**1.5)


def test_masks_reach_each_rate_and_grow_with_it():
    before = set()
    for tenths in range(1, 8):
        found = mask(TEN, tenths / 10, seed=0)
        gone = set(" ".join(found.answers).split())
        assert len(gone) == found.masked == tenths and gone > before
        assert "<mask> <mask>" not in found.draft
        before = gone


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["word", "it's", "\\alpha", "$f(x)$", "`a b`", "**b**", "é,", "www.a.org", "(1)."])))
def test_a_masks_answers_give_the_text_back(pieces):
    text = " ".join(["Two", "words", *pieces])
    found = mask(text, 0.7, seed=1)
    assert splice(found.draft, [(b.start, b.end) for b in find_blanks(found.draft)], found.answers) == text


def test_texts_are_cut_to_sentences():
    assert [cut("Dr. No came. He left. The end.", n) for n in (1, 9)] == [
        "Dr. No came.",
        "Dr. No came. He left. The end.",
    ]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" t5 ", "t5:guided"),
        ("atip:Gradient@delta=0@lambda=.40", "atip:gradient@kl=0.4@delta=0"),
        ("runs/me@home/a=1@relevance=1", "runs/me@home/a=1:guided@relevance=1"),
        ("bert:unmodified@beams=1@candidates=1", "bert:unmodified@candidates=1@beams=1"),
        ("atip:openai-community/gpt2", "atip:openai-community/gpt2:guided"),
    ],
)
def test_a_system_has_one_name(typed, name):
    assert str(parse_system(typed)) == name == str(parse_system(name))


def test_a_systems_ablation_decodes_as_it_does():
    assert str(parse_system("t5@beams=4@relevance=1").unmodified) == "t5:unmodified@beams=4"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("t5@kl=0", "kl is a setting of the method gradient"),
        ("t5:unmodified@fluency=1", "a steered system"),
        ("t5@relevance=2", "relevance: input should be less than or equal to 1"),
        ("t5@relevance=high", "'high' is not a number"),
        ("t5@beams=1.5", "beams: input should be a valid integer"),
        ("t5@heat=1", "no setting called 'heat'"),
    ],
)
def test_a_bad_setting_is_named(typed, cause):
    with pytest.raises(InkfillError, match=cause):
        parse_system(typed)
