"""A learnt taste reorders the steered fills of every kind of model."""

from dataclasses import replace

import numpy as np
import pytest

from core.attributes.target import Aim, Target
from core.decoding.proposer import Fit, Lead, Proposal
from core.decoding.windows import OpenBlank, Window
from core.infillers.profile import SPAN_MODEL
from core.steering.fitted_ranking import FittedRanker
from core.steering.ranking import Ranker, WindowCandidate
from core.steering.sliders import Sliders
from tests.core.steering.test_ranking import OneWordReader

LONG_WORDS = [0.0] * 768 + [0.0, 20.0, -36.0]


class TasteReader(OneWordReader):
    def texts(self, texts):
        return np.zeros((len(texts), 768))


def first(library, fills, taste, prompted, old=""):
    """The fills are given from the likeliest down, and those with "zork" in them have the attribute."""
    discriminator, version = library.live("sentiment")
    target = Target((Aim(replace(discriminator, taste=taste), version, "negative", 1.0),))
    blank = OpenBlank(0, "sentence", target=target).rewriting(old, None) if old else OpenBlank(0, "word", target=target)
    parents, sliders, reader = [WindowCandidate(0)], Sliders(0.6, 0.5), TasteReader(discriminator)
    if prompted:
        ranker = FittedRanker([Lead(Window(("", "."), (blank,), 1))], parents, sliders, reader)
    else:
        ranker = Ranker(blank, parents, [("", ".")], sliders, SPAN_MODEL, reader)
    ranker.add([Proposal(0, fill, Fit(-2.0 - rank, 2), prompted=-2.0 - rank) for rank, fill in enumerate(fills)])
    return ranker.ranked[0].fills[0]


@pytest.mark.parametrize("prompted", [False, True])
def test_a_taste_chooses_among_the_fills_that_have_the_attribute(library, prompted):
    assert first(library, ["zork", "zorkification"], [], prompted) == "zork"
    assert first(library, ["zork", "zorkification"], LONG_WORDS, prompted) == "zorkification"
    assert first(library, ["blipification", "zork"], LONG_WORDS, prompted) == "zork"


@pytest.mark.parametrize(("number", "wins"), [(12, True), (13, False)])
def test_a_taste_does_not_promote_a_rewrite_that_changes_a_fact(library, number, wins):
    fills = ["I saw 12 zork", f"I saw {number} zorkificationalisticalities"]
    assert first(library, fills, LONG_WORDS, True, old="I saw 12 blip") == fills[wins]
