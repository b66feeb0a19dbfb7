"""Proposes fills and rewrites with a model that gives only whole answers, such as one behind a server.

Nothing can push its tokens. The prompt names the target, and the discriminator then ranks what comes back.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from threading import Event

from core.base.errors import InkfillError
from core.decoding.answers import Found, declines, find_fill
from core.decoding.prompts import prompt_for
from core.decoding.proposer import Ask, Fit, Lead, Proposal
from core.decoding.rules import FillRules
from core.infillers.profile import Profile
from core.infillers.protocol import Answer, Answerer, Question

_REWRITE_TEMPERATURE = 0.8
_TOKENS_A_WORD = 2
_SPARE_TOKENS = 40  # for a label, and for the words after the blank that show where the fill ends
_SEEDS = 2**30
# A server finds control tokens anywhere in a message. These are the first characters of those of the usual families.
_CONTROL = re.compile(r"<(?=[|｜]|\w+\|>|/?(?:s|think|bos|eos|\w+_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")


class ServerProposer:
    def __init__(self, model: Answerer, profile: Profile) -> None:
        self._model, self.profile = model, profile
        self.version, self.runtime = model.version, model.runtime

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        """The steered column also asks for the unmodified one's fills, so a question that is repeated is sent once."""
        questions = [[self._question(ask, lead) for lead in ask.leads] for ask in asks]
        distinct = list(dict.fromkeys(chain.from_iterable(questions)))
        answers = dict(zip(distinct, self._model.answer(distinct, stop), strict=True))
        return [self._proposals(ask, [answers[each] for each in own]) for ask, own in zip(asks, questions, strict=True)]

    def _question(self, ask: Ask, lead: Lead) -> Question:
        """The leads share the ask's draws. With no source of chance, there is only the likeliest answer to be had."""
        prompt, random = prompt_for(lead), ask.effort.random
        words = len(prompt.opening.split()) + ask.rules(lead, self.profile).most_words
        tokens = _TOKENS_A_WORD * words + _SPARE_TOKENS
        turns = tuple(_CONTROL.sub(r"\g<0> ", turn) for turn in prompt.turns)
        if random is None:
            return Question(turns, 1, 0.0, 0, tokens)
        temperature = _REWRITE_TEMPERATURE if ask.blank.rewrite else self.profile.temperatures[ask.blank.kind]
        count = -(-ask.effort.count // len(ask.leads))
        return Question(turns, count, temperature, int(random.integers(_SEEDS)), tokens)

    def _proposals(self, ask: Ask, answers: Sequence[Sequence[Answer]]) -> list[Proposal]:
        """`answers` has those to each lead."""
        proposals: dict[tuple[int, str], Proposal] = {}
        failures = []
        for place, (lead, own) in enumerate(zip(ask.leads, answers, strict=True)):
            rules = ask.rules(lead, self.profile)
            for answer in own:
                failures.append(_failure(answer, rules))
                found = None if failures[-1] else find_fill(answer.text, rules, answer.ending == "cut")
                if found and rules.accepts(found.fill):
                    text, fit = rules.finish(found.fill), _fit(answer, found)
                    prompted = fit.log_probability if fit else 0.0
                    proposals.setdefault((place, text), Proposal(place, text, fit, prompted=prompted))
        if all(failures):
            raise InkfillError(failures[0].format(blank=ask.blank.index + 1), blanks=[ask.blank.index])
        if all(each.fit for each in proposals.values()):
            return list(proposals.values())
        return [replace(each, fit=None, prompted=0.0) for each in proposals.values()]  # an unscored one would win


def _failure(answer: Answer, rules: FillRules) -> str:
    """Why the answer is no attempt at a fill, or "" if it is one."""
    if answer.ending == "refused" or declines(answer.text, rules):
        return "The server's model declined to write blank {blank}. Change the instruction, or use another model."
    if answer.ending == "thinking":
        return "The server's model only thought about blank {blank}. Turn its thinking off, or use another model."
    return "" if answer.text else "The server's model gave empty answers for blank {blank}. Check that it is for chat."


def _fit(answer: Answer, found: Found) -> Fit | None:
    """The fill's tokens and the one after them. A server can score a fill only as the answer to its prompt."""
    if not (own := [score for start, end, score in answer.scores if start < found.end and end > found.start]):
        return None
    join = next((score for start, _, score in answer.scores if start >= found.end), 0.0)
    return Fit(sum(own) + join, len(own) + 1, join)
