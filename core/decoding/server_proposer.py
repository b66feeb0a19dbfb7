"""Proposes fills and rewrites with a model that gives only whole answers, such as one behind a server.

Nothing can push its tokens. The prompt names the target, and the discriminator then ranks what comes back.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from threading import Event

from core.base.errors import InkfillError
from core.decoding.answers import Found, declines, find_fill
from core.decoding.prompts import GAP, prompt_for
from core.decoding.proposer import Ask, Fit, Proposal
from core.decoding.rules import FillRules
from core.infillers.profile import Profile
from core.infillers.protocol import Answer, Answerer, Question

_REWRITE_TEMPERATURE = 0.8
_TOKENS_A_WORD = 2
_SPARE_TOKENS = 40  # for a label, and for the words after the blank that show where the fill ends
_SEEDS = 2**30
_AFTER_GAP = re.compile(rf"(?<={re.escape(GAP)}).*?(?=</text>)", re.DOTALL)
# A server finds control tokens anywhere in a message. These are the first characters of those of the usual families.
_CONTROL = re.compile(r"<(?=[|｜]|\w+\|>|/?(?:s|think|bos|eos|\w+_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")


class ServerProposer:
    def __init__(self, model: Answerer, profile: Profile) -> None:
        self._model, self.profile = model, profile
        self.version, self.runtime = model.version, model.runtime

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        """Where most answers hold no fill, the question is put again with the blank's sentence begun.

        A small model needs that. It is not done at first, since only some servers can go on from a begun answer.
        """
        draws = [_Draw(ask, place, self.profile) for ask in asks for place in range(len(ask.leads))]
        self._ask(draws, [each.question for each in draws], stop)
        for each in draws:
            each.check()
        astray = [each for each in draws if each.begun and 2 * len(each.proposals) < each.question.samples]
        self._ask(astray, [each.begun for each in astray if each.begun], stop)
        return [_distinct([found for each in draws if each.ask is ask for found in each.proposals]) for ask in asks]

    def _ask(self, draws: Sequence["_Draw"], questions: Sequence[Question], stop: Event | None) -> None:
        """The steered column also asks for the unmodified one's fills, so a question that is repeated is sent once."""
        if distinct := list(dict.fromkeys(questions)):
            answers = dict(zip(distinct, self._model.answer(distinct, stop), strict=True))
            for draw, question in zip(draws, questions, strict=True):
                draw.take(answers[question])


class _Draw:
    """The question for one lead of an ask, and what has come of it."""

    def __init__(self, ask: Ask, place: int, profile: Profile) -> None:
        self.ask, self._place, self._rules = ask, place, ask.rules(ask.leads[place], profile)
        blank, prompt, random = ask.blank, prompt_for(ask.leads[place]), ask.effort.random
        turns = tuple(map(_defused, prompt.turns))
        tokens = _TOKENS_A_WORD * (len(prompt.opening.split()) + self._rules.most_words) + _SPARE_TOKENS
        if random is None:  # with no source of chance, there is only the likeliest answer to be had
            self.question = Question(turns, 1, 0.0, 0, tokens)
        else:
            temperature = _REWRITE_TEMPERATURE if blank.rewrite else profile.temperatures[blank.kind]
            count = -(-ask.effort.count // len(ask.leads))
            self.question = Question(turns, count, temperature, int(random.integers(_SEEDS)), tokens)
        inside = not self._rules.whole and self._rules.before.endswith(" ") and prompt.opening
        self.begun = self._begun(prompt.opening) if inside else None
        self.proposals: list[Proposal] = []
        self._failures: list[str] = []

    def _begun(self, opening: str) -> Question:
        """When nothing has fitted so far, the keywords are written for the model.

        The text after the gap is then hidden too, since a small model may only ever copy it.
        """
        turns = self.question.turns
        if self.ask.effort.hurry:
            opening = " ".join([opening, *self.ask.blank.keywords])
            turns = (*turns[:-1], _AFTER_GAP.sub("", turns[-1]))
        return self.question._replace(turns=turns, opening=_defused(opening))

    def take(self, answers: Sequence[Answer]) -> None:
        rules, hurry = self._rules, self.ask.effort.hurry
        for answer in answers:
            self._failures.append(_failure(answer, rules))
            found = None if self._failures[-1] else find_fill(answer.text, rules, answer.ending == "cut", hurry)
            if found and rules.accepts(found.fill):
                fit = _fit(answer, found)
                prompted = fit.log_probability if fit else 0.0
                self.proposals.append(Proposal(self._place, rules.finish(found.fill), fit, prompted=prompted))

    def check(self) -> None:
        """Raises an error if the model made no attempt at a fill."""
        if all(self._failures):
            index = self.ask.blank.index
            raise InkfillError(self._failures[0].format(blank=index + 1), blanks=[index])


def _defused(text: str) -> str:
    return _CONTROL.sub(r"\g<0> ", text)


def _distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    distinct = list({(each.lead, each.text): each for each in proposals}.values())
    if all(each.fit for each in distinct):
        return distinct
    return [replace(each, fit=None, prompted=0.0) for each in distinct]  # an unscored one would win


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
