import json
from pathlib import Path


def test_score_prints_a_line_a_row(inkfill, fake_engine):
    Path("a.csv").write_text('Text;Label\n"a good\nday";x\nrain;y\n')
    rows = map(json.loads, inkfill("attributes", "score", "mood", "--file", "a.csv", "--json").out.splitlines())
    assert list(rows) == [
        {"label": "up", "probabilities": {"down": 0.2, "up": 0.8}},
        {"label": "down", "probabilities": {"down": 0.7, "up": 0.3}},
    ]
    assert inkfill("attributes", "score", "mood", "--file", "a.csv").out == "up\t0.80\ta good day\ndown\t0.70\train\n"


def test_list_shows_the_shipped_attributes(inkfill):
    labels = ["very-negative", "negative", "neutral", "positive", "very-positive"]
    assert {"name": "sentiment", "labels": labels, "version": 1} in json.loads(
        inkfill("attributes", "list", "--json").out
    )
    assert "sentiment (version 1): very-negative, negative," in inkfill("attributes", "list").out
