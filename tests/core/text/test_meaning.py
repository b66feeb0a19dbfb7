import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.text.meaning import Verdict, doubts


def marks(original, rewritten, context=""):
    return [(change.kind, rewritten[change.start : change.end]) for change in doubts(original, rewritten, context)]


@pytest.mark.parametrize(
    ("original", "rewritten", "expected"),
    [
        ("Ask Maria about it.", "Please ask Marie about it.", [("name", "Marie")]),
        ("Mark said yes.", "Bill said yes.", [("name", "Bill")]),
        ("Hey, send it to Dana Reyes.", "Please send it over.", [("name", "")]),
        ("Send it over.", "Dear Mr. Smith, please send it over.", [("name", "Smith")]),
        ("Tom paid Ann.", "Ann paid Tom.", [("name", "Ann paid Tom")]),
        ("Tom paid Ann.", "Tom was duly paid by Ann.", [("name", "Tom was duly paid by Ann")]),
        ("The dog chased a boy.", "A boy was chasing the dog.", [("claim", "boy was chasing the dog")]),
        ("I'll email you.", "You will email me.", [("claim", "You will email me")]),
        ("I forgot the key.", "It seems you forgot the key.", [("claim", "you forgot the key")]),
        ("It is shut till Monday.", "It is closed from Monday.", [("date", "from Monday")]),
        ("Come before 6.", "Please come after six.", [("number", "after six")]),
        ("It fell by 5%.", "It dropped to 5%.", [("number", "to 5")]),
        ("It costs over $9.", "It costs no more than $9.", [("number", "no more than $9")]),
        ("Take the bus to Leeds.", "Take the bus from Leeds.", [("name", "from Leeds")]),
        ("We sold 1,500 copies.", "We sold 15,000 copies.", [("number", "15,000")]),
        ("We sold two hundred and five.", "We sold 250.", [("number", "250")]),
        ("It costs $40.", "It costs £40.", [("number", "£")]),
        ("It takes 3 days.", "It takes three weeks.", [("number", "weeks")]),
        ("It went from 5 to 10.", "It went from 10 to 5.", [("number", "10 to 5")]),
        ("See you Fri.", "I will see you on Thursday.", [("date", "Thursday")]),
        ("Come at 7 am.", "Please come at 7 p.m.", [("date", "p.m")]),
        ("It opens next week.", "It opened last week.", [("date", "last week")]),
        ("I can't come.", "I can come.", [("negation", "")]),
        ("The door was locked.", "The door was never locked.", [("negation", "never")]),
        ("He failed to sign it.", "He signed it.", [("negation", "")]),
        (
            "Tom came but Ann didn't stay.",
            "Tom didn't come but Ann stayed.",
            [("negation", "didn't"), ("negation", "")],
        ),
        ("We made a loss.", "We made a gain.", [("claim", "gain")]),
        ("Eat before the run.", "Eat after the run.", [("claim", "after")]),
        ("The soup was terrible.", "The soup was wonderful.", [("claim", "wonderful")]),
        (
            "The bed was uncomfortable.",
            "The breakfast was excellent.",
            [("claim", "breakfast"), ("claim", "excellent")],
        ),
        (
            "The bus was late.",
            "The bus was late, but the driver handed out sweets.",
            [("claim", "but the driver handed out sweets")],
        ),
        ("The bus was late, and a thief stole my wallet.", "The bus was late.", [("claim", "")]),
        ("It is **very** old.", "It is very old.", [("markup", "")]),
        ("See [this](http://a.org/x).", "See [this](http://a.org/y).", [("markup", "](http://a.org/y)")]),
        ("It works ⟦(Ash, 2001)⟧.", "It is effective.", [("markup", "")]),
        ("It works [3].", "It is effective.", [("markup", "")]),
        ("Run `ls -a` now.", "Please run `ls -l` now.", [("markup", "`ls -l`")]),
        ("Mail jo@x.org today.", "Mail joe@x.org today.", [("markup", "joe@x.org")]),
    ],
)
def test_a_change_is_marked_at_its_words(original, rewritten, expected):
    assert marks(original, rewritten) == expected


@pytest.mark.parametrize(
    ("original", "rewritten"),
    [
        ("Hey, I need 2 by Fri.", "I need two by Friday."),
        ("I can’t come.", "I am unable to come."),
        ("The food was not good.", "The food was poor."),
        ("The food was awful.", "The food was less than wonderful."),
        ("The bill is unpaid.", "The bill has not been paid."),
        ("I can't wait to see it.", "I look forward to seeing it."),
        ("It cost £1.5m, or 12%.", "It cost 1,500,000 pounds, or twelve per cent."),
        ("We had 2,340 guests.", "We had two thousand three hundred and forty guests."),
        ("Come at 15:00 on 3 May.", "Come at 3 pm on May 3rd."),
        ("May I sit? One of us sat here.", "Could I sit? Somebody among us sat here."),
        ("Mark the date.", "Please note the date."),
        ("i met priya in the US", "I met Priya in the United States."),
        ("Tom paid Ann.", "Ann was paid by Tom."),
        ("Tom met Ann.", "Ann met Tom."),
        ("Tom and Ann cooked.", "Ann and Tom have cooked."),
        ("I need you to call me.", "Could you call me?"),
        ("I'll pay and you'll drive.", "You will drive, and we will pay."),
        ("Reply by Monday.", "Please reply no later than Monday."),
        ("It went from 5 to 10.", "It went to 10 from 5."),
        ("THIS IS BROKEN", "This does not work."),
        ("Read **this** [guide](http://a.org) [2].", "Please consult **this** [manual](http://a.org) [2]."),
    ],
)
def test_faithful_rewording_is_not_marked_either_way(original, rewritten):
    assert marks(original, rewritten) == marks(rewritten, original) == []


def test_a_name_from_the_draft_is_not_new_but_cannot_replace_another():
    assert marks("She left.", "Then Priya left.", "Priya had waited for an hour.") == []
    assert marks("Then Omar left.", "Then Priya left.", "Priya had waited for an hour.") == [("name", "Priya")]


def test_a_dropped_thing_is_placed_where_it_stood_and_named_in_the_message():
    (change,) = doubts("🙂 We met in Leeds at last.", "🙂 So we met at last.")
    assert (change.start, change.end, change.message) == (11, 11, "The name “Leeds” was left out.")


def test_only_opposites_and_negations_are_reversals():
    changes = doubts("The 2 rooms were dirty. It was not cheap.", "The 3 rooms were clean. It was cheap.")
    assert [(change.kind, change.reversal) for change in changes] == [
        ("number", False),
        ("claim", True),
        ("negation", True),
    ]


PIECES = st.sampled_from([*"İ²٣$*`[]():.\n\0 ", " not", " Tom", " two", " hundred", "12", " May", " good", " bad", "ß"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(PIECES).map("".join), st.lists(PIECES).map("".join))
def test_any_texts_give_offsets_inside_the_rewritten_one(original, rewritten):
    assert all(0 <= change.start <= change.end <= len(rewritten) for change in doubts(original, rewritten))
    assert doubts(f"{original} end", f"{original} end ") == []


def test_a_sure_verdict_clears_a_clause_only_in_its_own_direction():
    short, long = "We closed the shop.", "We closed the shop, and the neighbours painted their fence green."
    assert doubts(short, long) and doubts(long, short)
    assert not doubts(short, long, verdict=Verdict(follows=0.95)) and doubts(long, short, verdict=Verdict(follows=0.95))
    assert not doubts(long, short, verdict=Verdict(covers=0.95)) and doubts(short, long, verdict=Verdict(covers=0.95))


def test_no_verdict_clears_a_changed_fact():
    (change,) = doubts("It costs $40.", "It costs $50.", verdict=Verdict(follows=1, covers=1, contradicts=1))
    assert change.kind == "number"


def test_a_contradiction_in_unrelated_words_is_marked_at_those_words():
    old, new = "We lost the contract in May.", "We held on to the contract in May."
    (change,) = doubts(old, new, verdict=Verdict(contradicts=0.9))
    assert (change.kind, new[change.start : change.end], change.reversal) == ("claim", "held on to", True)
    assert not doubts(old, new, verdict=Verdict(contradicts=0.6))
