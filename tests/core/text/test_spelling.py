import pytest

from core.text.spelling import Respelling, both_spellings, spelling_of
from core.text.typography import Typography


@pytest.mark.parametrize(
    ("draft", "note", "country"),
    [
        ("My neighbour was ___.", "", "uk"),
        ("Neighbors came ___.", "", "us"),
        ("We realize that the colour is ___.", "", "uk"),
        ("We realize that ___.", "", "us"),
        ("It cost £5 and ___.", "", "uk"),
        ("The check on the program was ___.", "", None),
        ("We saw Pearl Harbor on Labor Day. Gray was ___.", "", None),
        ("Set `color` in my_color.css or at example.org/color ___.", "", None),
        ("It was ___.", "Her favourite is tea.", "uk"),
        ("The color was ___.", "Her favourite is tea.", "us"),
        ("The color was ___.", "Use British spelling.", "uk"),
        ("It was ___.", "She taught us English.", None),
    ],
)
def test_the_country_is_read_from_the_draft_and_then_the_notebook(draft, note, country):
    assert spelling_of(draft, note) == country


def test_words_are_respelt_in_both_directions():
    american = "Colorful gray theaters canceled the neighbor's well-organized maneuvers."
    british = "Colourful grey theatres cancelled the neighbour's well-organised manoeuvres."
    assert Respelling("", choice="uk")(american) == british
    assert Respelling("", choice="us")(british) == american


def test_a_word_with_two_meanings_is_respelt_only_where_that_is_safe():
    assert Respelling("", choice="us")("a cheque for the tyre") == "a check for the tire"
    assert Respelling("", choice="uk")("check the size of the meter") == "check the size of the meter"


def test_names_code_and_the_writers_words_stay():
    respell = Respelling("The grey colour of the center line")
    assert (
        respell("the center of Pearl Harbor, with `color` and honor")
        == "the center of Pearl Harbor, with `color` and honour"
    )
    assert respell("Labor Day") == "Labor Day"
    assert respell("Neighbor", before="We read The Good ") == "Neighbor"
    assert respell("Neighbors", before="We slept. ") == "Neighbours"


def test_a_british_draft_with_ize_keeps_it():
    assert Respelling("I realize the colour is odd.")("organized humor") == "organized humour"


def test_a_chosen_spelling_overrules_the_draft_but_not_a_keyword():
    typography = Typography("The color isn’t ___.", str, "uk")
    assert typography("the color of a gray harbor's", own=["gray harbor"]) == "the colour of a gray harbor’s"


def test_both_spellings():
    assert both_spellings("Grey color") == {"grey color", "gray color", "grey colour"}
