"""What the fluency slider does to the ranking of a prompted model's fills."""

import pytest

from core.attributes.target import Aim, Target
from core.decoding.proposer import Fit, Lead, Proposal
from core.decoding.windows import OpenBlank, Window
from core.steering.fitted_ranking import FittedRanker
from core.steering.ranking import WindowCandidate
from core.steering.sliders import Sliders
from tests.core.steering.test_taste_in_ranking import TasteReader


@pytest.mark.parametrize("kind", ["phrase", "sentence"])
@pytest.mark.parametrize(("fluency", "expected"), [(0, "zork apt"), (0.5, "zork apt"), (1, "zork smooth")])
def test_high_fluency_prefers_the_smoother_of_two_fills_that_are_on_target(library, kind, fluency, expected):
    discriminator, version = library.live("sentiment")
    blank = OpenBlank(0, kind, target=Target((Aim(discriminator, version, "negative", 1.0),)))
    leads = [Lead(Window(("", "."), (blank,), 1))]
    ranker = FittedRanker(leads, [WindowCandidate(0)], Sliders(0.6, fluency), TasteReader(discriminator))
    ranker.add([Proposal(0, "zork smooth", Fit(-4.0, 2)), Proposal(0, "zork apt", Fit(-6.0, 2), bridge=6.5)])
    assert ranker.ranked[0].fills == (expected,)
