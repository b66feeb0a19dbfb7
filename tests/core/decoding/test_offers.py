from core.decoding.offers import offers
from core.decoding.proposer import Ask, Effort, Fit, Lead, Proposal
from core.decoding.windows import OpenBlank, Window
from core.infillers.profile import SPAN_MODEL


class Scout:
    profile = SPAN_MODEL

    def propose(self, asks, stop=None):
        self.read = asks[0].leads[0].sides
        return [[Proposal(0, f"fill{rank}", Fit(-rank, 1)) for rank in reversed(range(9))] for _ in asks]


def ask(before, kind="phrase", notes=()):
    return Ask((Lead(Window((before, " at\nnoon."), (OpenBlank(0, kind),), 1, notes)),), Effort(8))


def test_the_names_and_numbers_of_the_draft_and_the_notebook_are_offered_whole():
    (offered,) = offers([ask("We moved to Room 31, so go to ", notes=("The host is Priya Shah.",))], None, None)
    assert {"Room 31", "Priya", "Priya Shah"} <= set(offered)


def test_the_scout_reads_both_sides_and_its_likeliest_fills_are_offered():
    scout = Scout()
    assert offers([ask("So\n\ngo to ")], lambda: scout, None) == [["fill0", "fill1", "fill2", "fill3"]]
    assert scout.read == ("So go to ", " at noon.")


def test_nothing_is_offered_for_a_sentence():
    assert offers([ask("We met Priya. ", "sentence")], Scout, None) == [[]]
