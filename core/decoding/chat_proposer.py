"""Proposes fills and rewrites with a chat model: it is prompted, the prior pushes, and each fill's fit is measured."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from os.path import commonprefix
from threading import Event

import numpy as np

from core.base.schema import Kind
from core.decoding import sampler
from core.decoding.chat_form import ChatForm, token_classes
from core.decoding.chat_steps import ChatSteps, State, log_probability
from core.decoding.forced import Forced
from core.decoding.offers import Scout, offers
from core.decoding.prior import push_tokens
from core.decoding.prompts import GAP, prompt_for
from core.decoding.proposer import Ask, Fit, Lead, Proposal
from core.decoding.rules import straighten
from core.decoding.sampler import Beam, Search, Start
from core.decoding.windows import UNFILLED, OpenBlank, Window, steady
from core.infillers.profile import Profile
from core.infillers.protocol import Chat, Tree

_PLAIN_SHARE = 0.4
# The plain reading knows nothing of the writer's wishes, and next to nothing at the start of a draft.
_BLIND_SHARE, _LEAST_PLAIN_CHARACTERS = 0.15, 12
_GUIDANCE = 0.3  # for an instruction
_TONE_GUIDANCE = 0.3  # for a typed tone, for each nat of push
# The prompt does most of the steering, and a push jams tone words in. So it is slight until relevance nears its top.
_MOST_PUSH, _FULL_PUSH, _STEEPNESS = 3.5, 5.0, 4
_REWRITE_TEMPERATURE = 0.6
# The adapter spreads its probability as widely as writers differ, and its less likely fills often make no sense.
_ADAPTED_TEMPERATURES: dict[Kind, float] = {"sentence": 0.35, "paragraph": 0.3}
_LEAST_CLUNG_LETTERS = 4  # shorter words carry few facts, and must be free to suit the new wording
_LATER_LEAD = 0.7
_OUT_OF_PLACE = 8.0  # nats below the likeliest fill that was drawn
_MISTAKE = -2.6  # the log-probability of copying a token, below which it is taken for a mistake
_CUT_SHORT = -5.0  # a fill whose end was less likely than this was stopped by its limit of words
_PLAIN_CHARACTERS, _PLAIN_STRIDE = 450, 250
_BUDGET = {"word": 8, "phrase": 45, "sentence": 45, "paragraph": 130}  # tokens for each fill that is drawn
_BRIDGE_TOKENS = {"word": 8, "phrase": 8, "sentence": 16, "paragraph": 16}


class ChatProposer:
    def __init__(self, model: Chat, profile: Profile, scout: Scout | None = None) -> None:
        self.model, self.profile, self._scout = model, profile, scout
        self.version, self.runtime = model.version + ("+scout" if scout else ""), model.runtime
        self._vocabulary = model.vocabulary

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        leads = [lead for ask in asks for lead in ask.leads]
        texts = [self._readings(lead) for lead in leads]
        with self.model.reading(texts[0][0], stop) as tree:
            nodes, steps = iter(tree.read([text for own in texts for text in own])), ChatSteps(tree, self._vocabulary)
            readings = iter([tuple(islice(nodes, len(own))) for own in texts])
            roots = [list(islice(readings, len(ask.leads))) for ask in asks]
            if all(ask.blank.proofreads for ask in asks) and (fit := self._if_sound(tree, roots[0][0][0], asks[0])):
                return [[Proposal(0, ask.blank.like, fit)] for ask in asks]
            searches = [self._search(ask, steps, own) for ask, own in zip(asks, roots, strict=True)]
            forced = [
                Forced(search.starts, offered, self._vocabulary, search.temperature)
                for search, offered in zip(searches, offers(asks, self._scout, stop), strict=True)
            ]
            sampler.run([*searches, *forced], stop)
            ended = [
                (ask, [(beam, steps.finished(beam.move)) for beam in _natural(ask, drawn, offered)])
                for ask, drawn, offered in zip(asks, searches, forced, strict=True)
            ]
            if not all(self._adapts(ask.blank) for ask in asks):
                return [self._proposals(tree, *each) for each in ended]
        # The plain reading had no part in drawing these fills, and is quicker without a long prompt in the cache.
        with self.model.reading(self._plain(leads[0]), stop) as tree:
            return [self._proposals(tree, *each) for each in ended]

    def score(self, window: Window, fills: Sequence[str]) -> Fit:
        lead = Lead(window, tuple(fills[:-1]))
        with self.model.reading([]) as tree:
            return self._measure(tree, [(lead, fills[-1])])[0][0]

    def unread(self, window: Window) -> int:
        return self.model.unread(self._up_to_gap(window))

    def read_ahead(self, window: Window, most: int, stop: Event | None = None) -> None:
        prompt = self._up_to_gap(window)
        prompt = prompt[: len(prompt) - self.model.unread(prompt) + most]
        with self.model.reading(prompt, stop) as tree:
            tree.read([prompt])

    def _up_to_gap(self, window: Window) -> list[int]:
        turns, opening = prompt_for(Lead(window))
        cut = [*turns[:-1], turns[-1].partition(GAP)[0]]
        return list(commonprefix([self._vocabulary.encode_chat(each, opening) for each in (turns, cut)]))  # type: ignore[type-var]

    def _if_sound(self, tree: Tree, root: int, ask: Ask) -> Fit | None:
        """The fit of the writer's own words, if the proofreader would copy each of them with little doubt.

        This takes one pass, where writing a correction takes one for each token.
        """
        tokens = self._vocabulary.encode_joined(straighten(ask.blank.like))
        (path,) = tree.extend([(root, tokens[:-1])])
        scores = [log_probability(tree.likely(node), token) for node, token in zip(path, tokens, strict=True)]
        return Fit(sum(scores), len(scores)) if min(scores) > _MISTAKE else None

    def _adapts(self, blank: OpenBlank) -> bool:
        return self.model.adapted and blank.bridges

    def _readings(self, lead: Lead) -> list[list[int]]:
        """The texts that a fill continues, in the order of `State.nodes`."""
        texts = [self._vocabulary.encode_chat(*prompt_for(lead))]
        if self._adapts(lead.blank):
            texts[0][-1] = ~texts[0][-1]
        elif not lead.blank.rewrite:
            texts.append(self._plain(lead))
        if lead.blank.told:
            window = replace(lead.window, blanks=tuple(blank.untold for blank in lead.window.blanks))
            texts.append(self._vocabulary.encode_chat(*prompt_for(replace(lead, window=window))))
        return texts

    def _plain(self, lead: Lead) -> list[int]:
        """The text before the blank with no prompt around it. The notes stand before it, as earlier text."""
        if self._adapts(lead.blank):  # this reading is remembered, so a nearby blank should find the same beginning
            before = steady(lead.window.earlier + lead.sides[0], _PLAIN_CHARACTERS, _PLAIN_STRIDE)
        else:
            before = steady(lead.sides[0], _PLAIN_CHARACTERS, 1)
        before = straighten(before).replace("\r\n", "\n")
        notes = straighten("\n".join(lead.window.notes))
        return self._vocabulary.encode_joined(f"{notes}\n\n{before}".rstrip(" "))

    def _search(self, ask: Ask, steps: ChatSteps, roots: Sequence[tuple[int, ...]]) -> Search:
        blank, effort, classes = ask.blank, ask.effort, token_classes(self._vocabulary)
        guidance = _GUIDANCE * bool(blank.instruction) + _TONE_GUIDANCE * effort.push * blank.tone.typed
        starts = []
        for rank, (lead, nodes) in enumerate(zip(ask.leads, roots, strict=True)):
            form = ChatForm(ask.rules(lead, self.profile), classes)
            informed = not (blank.told or blank.like) and len(form.rules.before) >= _LEAST_PLAIN_CHARACTERS
            share = _PLAIN_SHARE if informed else _BLIND_SHARE
            weights = (1.0,) if blank.rewrite or self._adapts(blank) else (1 - share, share)
            move = steps.begin(State(form, weights, nodes, effort.hurry, guidance))
            bias = partial(self._bias, ask, form.rules.before) if blank.steered else None
            starts.append(Start(steps, move, form, bias, -_LATER_LEAD * rank))
        temperatures = _ADAPTED_TEMPERATURES if self._adapts(blank) else self.profile.temperatures
        temperature = _REWRITE_TEMPERATURE if blank.rewrite else temperatures[blank.kind]
        budget = effort.count * (_BUDGET[blank.kind] + 3 * len(blank.like.split()))
        return Search(
            starts, effort.count, classes.pieces, temperature, effort.random, effort.hurry, budget, effort.likeliest
        )

    def _bias(self, ask: Ask, before: str, beam: Beam, tokens: np.ndarray, scores: np.ndarray) -> np.ndarray:
        effort = replace(ask.effort, push=_MOST_PUSH * min(ask.effort.push / _FULL_PUSH, 1.0) ** _STEEPNESS)
        bias = effort.cling * np.isin(tokens, self._unused(ask.blank.like, beam.text))
        if ask.blank.target:
            bias += push_tokens(ask.blank.target, effort, self._vocabulary, before, beam, tokens, scores)
        return bias

    def _unused(self, original: str, text: str) -> list[int]:
        """The first tokens of the original's words that the text lacks. A rewrite is apt to drop details."""
        pieces = {token: self._vocabulary.pieces[token] for token in self._vocabulary.encode_joined(f" {original}")}
        return [
            token
            for token, piece in pieces.items()
            if piece.startswith(" ") and len(piece) > _LEAST_CLUNG_LETTERS and piece not in text
        ]

    def _proposals(self, tree: Tree, ask: Ask, ended: Sequence[tuple[Beam, State]]) -> list[Proposal]:
        texts = [state.form.rules.finish(beam.text) for beam, state in ended]
        if ask.blank.rewrite:
            measured = [(Fit(state.prompted, state.tokens), 0.0) for _, state in ended]
        else:
            fills = [(ask.leads[beam.start], text) for (beam, _), text in zip(ended, texts, strict=True)]
            measured = self._measure(tree, fills)
        return [
            Proposal(beam.start, text, fit, prompted=state.prompted, bridge=bridge, heed=state.heed)
            for (beam, state), text, (fit, bridge) in zip(ended, texts, measured, strict=True)
        ]

    def _measure(self, tree: Tree, fills: Sequence[tuple[Lead, str]]) -> list[tuple[Fit, float]]:
        """Each fill's fit and bridge, by the plain reading."""
        chains, lengths = [], []
        for lead, fill in fills:
            (root,) = tree.read([self._plain(lead)])
            before, after = map(straighten, lead.sides)
            after, space = after.partition(UNFILLED)[0].rstrip(" "), " " * before.endswith(" ")
            reach = _BRIDGE_TOKENS[lead.blank.kind]
            after = "".join(self._vocabulary.pieces[token] for token in self._vocabulary.encode_joined(after)[:reach])
            own, whole = (self._vocabulary.encode_joined(space + fill + rest) for rest in ("", after))
            without = self._vocabulary.encode_joined(space * after[:1].isspace() + after.lstrip())
            chains += [(root, whole), (root, without)]
            lengths.append(len(own))
        paths = tree.extend([(root, tokens[:-1]) for root, tokens in chains])
        scores = [
            [log_probability(tree.likely(node), token) for node, token in zip(path, tokens, strict=False)]
            for path, (_, tokens) in zip(paths, chains, strict=True)
        ]
        return [
            (Fit(sum(whole[: own + 1]), len(whole[: own + 1]), sum(whole[own : own + 1])), sum(whole[own:]) - sum(bare))
            for own, whole, bare in zip(lengths, scores[::2], scores[1::2], strict=True)
        ]


def _natural(ask: Ask, drawn: Search, offered: Forced) -> list[Beam]:
    """The distinct fills that are worth measuring."""
    ended = [beam for beam in drawn.whole if beam.last_log_probability > _CUT_SHORT] or drawn.whole
    beams = sorted(ended, key=lambda beam: -beam.key)[: ask.effort.count + 2]
    likeliest = max((beam.log_probability for beam in beams), default=0.0)
    beams += [beam for beam in offered.whole if beam.log_probability > likeliest - _OUT_OF_PLACE]
    return list({(beam.start, beam.text): beam for beam in beams}.values())
