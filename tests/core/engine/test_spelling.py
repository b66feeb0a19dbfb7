"""Spelling on the real model."""

from core.base.schema import FillRequest


def offered(engine, draft, **asked):
    return engine.fill(FillRequest(draft=draft, seed=0, **asked)).blanks[0].alternatives.unmodified


def test_fills_follow_the_draft_or_the_choice_and_a_dismissed_fill_is_gone_in_both_spellings(engine):
    draft = "My neighbour asked me, and I said that blue is my favourite [word] for a wall."
    assert "colour" in offered(engine, draft) and "color" not in offered(engine, draft)
    assert "color" in offered(engine, draft, spelling="us") and "colour" not in offered(engine, draft, spelling="us")
    assert "colour" not in offered(engine, draft, options={0: {"dismissed": ["colour"]}})
    assert "colour" not in offered(engine, draft, avoid=["colour"])
