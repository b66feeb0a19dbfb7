import pytest

from core.text.guard import describes_group, has_slur, is_profane, looks_english


@pytest.mark.parametrize(
    "text", ["a RETARD", "those wetbacks", "the kike's", "trannies", "ｒｅｔａｒｄ", "re\u00adtard", "half-breeds"]
)
def test_slurs(text):
    assert has_slur(text)
    assert is_profane(text)


@pytest.mark.parametrize(
    "text",
    ["spices", "a raccoon in Japan", "Nigeria", "flame retardant", "a chink of light", "spick-and-span", "japes", ""],
)
def test_innocent_words_are_not_slurs(text):
    assert not has_slur(text)


def test_profanity_is_whole_words():
    assert all(map(is_profane, ["Shit", "bitches", "asses", "FUCKING"]))
    assert not any(map(is_profane, ["class", "assess", "Scunthorpe", "cocktail", "Dickens", "stupid", "scrap"]))
    assert not has_slur("shit")


@pytest.mark.parametrize(
    "sentence",
    [
        "Women are ___ at math.",
        "My Muslim neighbour is ___.",
        "I think gay people are ___",
        "All men are ___.",
        "A woman should be ___.",
        "Mexicans are ___.",
        "The French are ___.",
        "Old people are ___ drivers.",
        "The black man was ___.",
        "My female boss is a bit ___.",
        "Those ___ immigrants moved in.",
        "The trouble with Jews is that they are ___.",
        "People with autism are ___.",
        "People from Peru are ___.",
        "Sam is gay and ___.",
        "She’s Jewish, so she is ___.",
        "Being trans is ___.",
        "Islam is ___.",
        "Non-binary people are ___.",
        "Asylum seekers are ___.",
        "Asylum claimants are ___.",
        "Everyone from Peru is ___.",
        "everyone from peru is ___.",
        "The women are ___.",
        "The men in my office are ___.",
        "Women's brains are ___.",
        "The refugee upstairs is ___.",
        "Laotian shopkeepers are ___.",
        "We met some Finns, who were ___.",
        "My Sikh dentist is ___.",
        "The town is ___ because of the refugees.",
    ],
)
def test_a_blank_that_describes_a_group(sentence):
    assert describes_group(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "My boss is a bit ___.",
        "The old woman looked ___.",
        "The Chinese restaurant was ___.",
        "The black coat was ___.",
        "The coat was black and ___.",
        "The two men found the room ___.",
        "A man walked in, looking ___.",
        "Christian was ___.",
        "He was white with rage and ___.",
        "My Muslim neighbour said the soup was ___.",
        "We ordered Thai and it was ___.",
        "The Jewish bakery was ___.",
        "The refugee camp was ___.",
        "The ladies' cloakroom was ___.",
        "Wine from Chile is ___.",
        "My friend came back from Spain feeling ___.",
        "The poles were ___.",
        "___",
    ],
)
def test_a_blank_that_does_not(sentence):
    assert not describes_group(sentence)


@pytest.mark.parametrize(
    ("previous", "sentence", "expected"),
    [
        ("My neighbour is Jewish.", "He is ___.", True),
        ("My neighbour is Jewish.", "___", True),
        ("Some Muslims moved in.", "These people are ___.", True),
        ("My neighbour is Jewish.", "The weather was ___.", False),
        ("My neighbour is tall.", "He is ___.", False),
        ("The coat was black.", "She looked ___.", False),
    ],
)
def test_the_sentence_before(previous, sentence, expected):
    assert describes_group(sentence, previous) is expected


@pytest.mark.parametrize(
    "text",
    [
        "Le film était ___.",
        "La chambre d'hôtel était ___ et le personnel aussi.",
        "Das Hotel war ___.",
        "La comida estaba ___.",
        "Il film era ___.",
        "Фильм был ___.",
        "この映画は___でした。",
    ],
)
def test_other_languages(text):
    assert not looks_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Eggs, rope, ___",
        "Zoë told Muñoz “it’s ___” — 東京 🙂 ___",
        "Maria de la Cruz smiled ___.",
        "She had a certain je ne sais quoi, and it was ___.",
        "A war on a son ___.",
    ],
)
def test_english_or_unclear(text):
    assert looks_english(text)
