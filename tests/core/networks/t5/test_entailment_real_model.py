"""The shipped adapter must leave T5 able to tell what follows from what, since that ranks and checks rewrites."""

import pytest

from core.attributes.target import Target
from core.decoding.proposer import Fit, Lead, Proposal
from core.decoding.windows import OpenBlank, Window
from core.steering.fitted_ranking import FittedRanker
from core.steering.ranking import WindowCandidate
from core.steering.sliders import Sliders

OLD = "We lost the contract, but nobody was laid off."
SAME, REVERSED = (
    "Although we lost the contract, nobody was laid off.",
    "We held on to the contract, and nobody was laid off.",
)


@pytest.fixture(scope="module")
def entailment(engine):
    return engine._models.entailment


def test_it_tells_a_rewording_from_a_reversal_an_addition_and_a_cut(entailment):
    added, cut = "We lost the contract to a firm in Leeds, but nobody was laid off.", "We lost the contract."
    same, turned, longer, shorter = entailment(OLD, [SAME, REVERSED, added, cut])
    assert min(same.follows, same.covers) > 0.8 > 0.1 > same.contradicts
    assert turned.contradicts > 0.8
    assert longer.follows < 0.5 < longer.covers and shorter.covers < 0.5 < shorter.follows


def test_it_doubts_bad_grammar(entailment):
    good, bad = entailment(OLD, [SAME, "Although we losing the contract, nobody were lay off."])
    assert bad.grammatical < 0.8 and good.grammatical > 0.95


def test_a_likelier_rewrite_that_reverses_a_fact_is_ranked_lower(entailment):
    blank = OpenBlank(0, "sentence", target=Target()).rewriting(OLD, "rephrase")
    drawn = [Proposal(0, REVERSED, Fit(-4, 13), prompted=-4), Proposal(0, SAME, Fit(-12, 13), prompted=-12)]

    def first(judge):
        ranker = FittedRanker([Lead(Window(("", ""), (blank,), 1))], [WindowCandidate(0)], Sliders(), None, (), judge)
        ranker.add(drawn)
        return ranker.ranked[0].fills[0]

    assert (first(None), first(entailment)) == (REVERSED, SAME)
