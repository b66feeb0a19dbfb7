"""Keep my meaning, on the real model."""

import pytest

from core.base.schema import FillRequest
from core.decoding.proposer import Ask, Effort, Lead, Proposal
from core.decoding.windows import OpenBlank, Window
from core.infillers.profile import SPAN_MODEL
from core.steering.thesaurus import Thesaurus


def look_up(engine, draft, like, attributes=(), **options):
    return engine.fill(FillRequest(draft=draft, attributes=attributes, options={0: {"like": like, **options}}, seed=0))


def test_alternatives_are_inflected_and_dismissing_one_brings_up_others(engine):
    result = look_up(engine, "He ___ smoking last year.", "gave up")
    assert {"quit", "stopped"} <= set(result.blanks[0].alternatives.unmodified[:3]) and not result.notes
    later = look_up(engine, "He ___ smoking last year.", "gave up", dismissed=["quit"]).blanks[0].alternatives
    assert "stopped" in later.unmodified and "quit" not in later.unmodified


def test_steering_brings_neither_an_opposite_nor_the_original(engine):
    alternatives = look_up(engine, "The house was ___.", "huge", ["sentiment:negative"]).blanks[0].alternatives
    assert alternatives.unmodified[0] in {"large", "big", "enormous", "massive", "gigantic", "immense", "vast"}
    assert {"huge", "tiny", "small", "little", "cramped"}.isdisjoint(alternatives.unmodified + alternatives.steered)


def test_a_note_says_when_nothing_is_close(engine):
    assert look_up(engine, "We ate ___ for lunch.", "quinoa").notes[0].startswith("Nothing close to “quinoa”")


def test_another_number_is_not_offered(engine):
    offered = look_up(engine, "I bought ___ apples.", "three").blanks[0].alternatives.unmodified
    assert "3" in offered and {"two", "four", "some"}.isdisjoint(offered)


class Lister:
    """A model that gives only text."""

    profile, version, runtime = SPAN_MODEL, "lister", "none"

    def propose(self, asks, stop=None):
        return [[Proposal(0, text, trace="its own") for text in ("pizza", "humongous", "tiny")] for _ in asks]


def test_the_list_of_a_model_that_gives_only_text_is_weighed_by_another(engine):
    lead = Lead(Window(("Dear Jo,\n\nThe house was ", "."), (OpenBlank(0, "word", like="huge"),), 1))
    models = engine._models
    (offered,) = Thesaurus(Lister(), models.proposer("t5"), models.reader).propose([Ask((lead,), Effort(8))])
    texts = [each.text for each in offered]
    assert {"humongous", "immense"} <= set(texts) and "tiny" not in texts and "pizza" not in texts[:8]
    assert all(each.trace is None for each in offered)


def test_a_weighed_fill_has_the_fit_of_a_drawn_one_and_can_be_followed(engine):
    proposer = engine._models.proposer("t5")
    window = Window(("The room was ", " and the staff were ", "."), (OpenBlank(0, "word"), OpenBlank(1, "word")), 2)
    ask = Ask((Lead(window),), Effort(3))
    drawn = proposer.propose([ask])[0][0]
    (weighed,) = proposer.weigh(ask, [drawn.text, "two words"])
    assert weighed.fit == pytest.approx(drawn.fit)
    after = [proposer.propose([Ask((Lead(window, (each.text,), each.trace),), Effort(3))]) for each in (drawn, weighed)]
    assert after[0] == after[1]
