"""Words and phrases that a chat model is made to consider, because it would seldom draw them by itself.

It writes from left to right, so it seldom begins a rare name, or a word that only the text after the blank calls for.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Event

from core.decoding.proposer import Ask, Fit, Lead, Proposal, Proposer
from core.decoding.windows import Window
from core.text.mentions import find_mentions

Scout = Callable[[], Proposer]
"""Loads a small model that reads both sides of a blank. It is called only for a word or a phrase."""

_RECALLED = 8
_SCOUTED = 4


def offers(asks: Sequence[Ask], scout: Scout | None, stop: Event | None) -> list[list[str]]:
    """For each ask, the draft's own names, dates and numbers, and the scout's likeliest fills."""
    lead = asks[0].leads[0]
    blank, before = lead.blank, lead.sides[0]
    if blank.kind not in ("word", "phrase") or not before.endswith(" ") or blank.keywords or blank.like:
        return [[] for _ in asks]
    named = _named("\n".join([*lead.window.notes, before]))
    recalled = list(dict.fromkeys(reversed(named)))[:_RECALLED]
    small = scout() if scout else None
    scouted = small.propose([_for_scout(ask, small) for ask in asks], stop) if small else [[] for _ in asks]
    return [list(dict.fromkeys([*recalled, *_likeliest(proposals)])) for proposals in scouted]


def _named(text: str) -> list[str]:
    """Of a run such as "Room 31" or "Ann Lee", each beginning counts."""
    named: list[str] = []
    start = end = 0
    for mention in find_mentions(text)[0]:
        if mention.firm:
            start, end = start if named and text[end : mention.start] == " " else mention.start, mention.end
            named.append(text[start:end])
    return named


def _for_scout(ask: Ask, scout: Proposer) -> Ask:
    before, after = (re.sub(r"\s+", " ", side) for side in ask.leads[0].sides)
    reach = scout.profile.window_characters // 2
    window = Window((before[-reach:], after[:reach]), (ask.blank,), 1)
    return replace(ask, leads=(Lead(window),), effort=replace(ask.effort, count=2 * _SCOUTED))


def _likeliest(proposals: Sequence[Proposal]) -> list[str]:
    fits = {each.text: each.fit or Fit() for each in proposals}
    return sorted(fits, key=lambda text: -fits[text].log_probability / max(fits[text].tokens, 1))[:_SCOUTED]
