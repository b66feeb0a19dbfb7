import pytest

from core.base.errors import InkfillError
from core.evaluation.meaning import measure_meaning
from core.evaluation.references import Referenced, detokenise, gleu, read_json_rows, sari, tokenise


def row(text, *references):
    return Referenced(text=text, references=references)


def test_gleu_takes_off_what_was_wrongly_kept():
    rows = [row("a b c d e X", "a b c d e f")]
    assert gleu(rows, ["a b c d e f"]) == pytest.approx(100)
    # Of 6, 5, 4 and 3 n-grams, one is wrong. It costs twice if it was kept from the source.
    assert gleu(rows, ["a b c d e Y"]) == pytest.approx(100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25)
    assert gleu(rows, ["a b c d e X"]) == pytest.approx(100 * (4 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)
    assert gleu(rows, ["a b c d"]) == pytest.approx(100 * 2.718281828 ** (1 - 6 / 4))
    assert gleu(rows, [""]) == 0


def test_gleu_is_a_mean_over_references():
    assert gleu([row("x", "a b c d", "e f g h")], ["a b c d"]) == pytest.approx(50, abs=5)


def test_sari_scores_adding_keeping_and_deleting():
    rows = [row("a b c d e", "a b c d f")]
    assert sari(rows, ["A b c d f"]) == pytest.approx(100)
    assert sari(rows, ["a b c d g"]) == pytest.approx(200 / 3)
    # A copy adds and deletes nothing. It keeps 5, 4, 3 and 2 n-grams, of which all but one should be kept.
    assert sari(rows, ["a b c d e"]) == pytest.approx(100 * (8 / 9 + 6 / 7 + 4 / 5 + 2 / 3) / 12)


def test_sari_credits_the_share_of_references_that_agree():
    # Words: keeping scores 2 * 2 / (2 + 3), and deleting 2 * 1 / (2 + 1). The one pair scores that for deleting too.
    assert sari([row("a b", "a", "a b")], ["a"]) == pytest.approx(100 * (4 / 5 + 2 / 3 + 2 / 3) / 12)


def test_tokens_are_joined_and_split_as_in_jfleg():
    tokens = "I do n't know ( yet ) if it 's \" well-made \" , or worth $ 1,500 ."
    assert detokenise(tokens) == "I don't know (yet) if it's \"well-made\", or worth $1,500."
    assert tokenise(detokenise(tokens)) == tokens


def test_a_bad_row_is_named(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text('{"text": "a", "references": ["b"]}\n{"text": "a"}\n')
    with pytest.raises(InkfillError, match="line 2: references is required"):
        read_json_rows(path, Referenced)


def test_the_measure_of_meaning_fails_a_check_that_sees_nothing(monkeypatch):
    pairs = {"rewrites": [("We gave Priya 3 books, and it was fun.", "We handed Priya three books, and it was fun.")]}
    assert list(measure_meaning(pairs).figures.values()) == [0, 1, 1, 1]
    monkeypatch.setattr("core.evaluation.meaning.doubts", lambda *texts, verdict=None: [])
    assert list(measure_meaning(pairs).figures.values()) == [0, 0, 0, 0]
