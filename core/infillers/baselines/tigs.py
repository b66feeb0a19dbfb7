"""`tigs` (Liu, Fu, Liu and Lv, 2019): gradient search for a blank's tokens, in a trained `seq2seq` model.

The model writes a first fill. Each round then takes its tokens in turn. The token's embedding is moved down the
gradient of the fill's loss, and is projected back: of the tokens nearest to it, the one with the least loss is taken.
The old token is among those, so no round raises the loss.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from core.infillers.baselines import seq2seq
from core.infillers.baselines.network import Baseline
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, padded
from core.infillers.baselines.scratch import INPUT_GAIN, LONGEST_FILL
from core.infillers.baselines.searched import Fill, SearchedSteps, seed_from
from core.infillers.baselines.seq2seq import Seq2Seq, State
from core.infillers.loader import Loader
from core.infillers.protocol import Steps
from core.infillers.registry import Source
from core.text.template import Template

_ROUNDS = 3
_NEAREST = 12
_STEP = 1.5  # in lengths of the token's embedding
_STARTS = 8
_SEARCHED_TOKENS = 16  # The search stops at this many tokens of a blank's first fills, which bounds its work.


def load(source: Source, loader: Loader) -> "TigsInfiller":
    trained = seq2seq.load(seq2seq.with_base_weights(source), loader)
    # The version keys the engine's cache, so it must differ from that of the same weights without the search.
    return TigsInfiller(trained.network.requires_grad_(False), f"search+{trained.version}")


class TigsInfiller(Baseline[Seq2Seq]):
    def begin(self, template: Template) -> Steps:
        return SearchedSteps(super().begin(template), partial(self._search, self.network.script(template)))

    def _search(self, script: Script, earlier: tuple[Fill, ...]) -> dict[Fill, float]:
        """Every fill that was tried is offered, so that a ranking can steer. Those that the search ends on lead."""
        slot, room = SlotSearch(self.network, script, earlier), _SEARCHED_TOKENS
        for start in slot.first_fills(np.random.default_rng(seed_from(script.template, earlier))):
            if room > 0:
                *_, (fill, _) = slot.rounds(start)
                room -= len(fill)
        return {fill: -loss for fill, loss in slot.tried.items()}


class SlotSearch:
    """The search in one slot, after the fills of the earlier ones."""

    def __init__(self, network: Seq2Seq, script: Script, earlier: Sequence[Fill]) -> None:
        self._network, self._end, self._template = network, network.vocabulary.end, network.condition(script)
        unwritable = torch.tensor([not piece for piece in network.vocabulary.pieces], device=network.device)
        self._squares = network.embeddings.square().sum(1).masked_fill(unwritable, torch.inf)
        rows = list(script.follow(None, self._end))
        for token in (token for fill in earlier for token in (*fill, self._end)):
            rows += script.follow(rows[-1], token)
        self._opening = rows.pop()
        self.tried: dict[Fill, float] = {}
        """The loss of each fill that has been scored."""
        self._state = self._read([rows], None)[1] if rows else None

    def _columns(self, lines: Sequence[Sequence[PlacedToken]]) -> PlacedColumns:
        return padded(lines, self._network.device)[0]

    def _read(
        self, lines: Sequence[Sequence[PlacedToken]], state: State | None, change: Tensor | float = 0.0
    ) -> tuple[Tensor, State]:
        """`change` is added to the embeddings of the tokens that are read."""
        rows = self._columns(lines)
        if state:
            state = state[0].expand(-1, len(lines), -1).contiguous(), state[1].expand(-1, len(lines), -1).contiguous()
        inputs = self._network.embed_fills(rows) + INPUT_GAIN * change
        return self._network.decode(self._template, inputs, rows.slot, state)

    def _rows(self, fill: Fill) -> list[PlacedToken]:
        return [self._opening, *(self._opening._replace(token=token, inner=at) for at, token in enumerate(fill, 1))]

    def _log_probabilities(self, states: Tensor) -> Tensor:
        return torch.nn.functional.linear(states, self._network.embeddings, self._network.bias).log_softmax(-1)

    def first_fills(self, random: np.random.Generator) -> list[Fill]:
        """The greedy fill, and then some that are sampled. The search keeps a fill's length, so these vary it."""
        fills: list[Fill] = [()] * _STARTS
        growing, state = [True] * _STARTS, self._state
        for _ in range(LONGEST_FILL):
            states, state = self._read([self._rows(fill)[-1:] for fill in fills], state)
            scores = self._log_probabilities(states[:, 0]).cpu().numpy()
            scores[1:] += random.gumbel(size=scores[1:].shape)
            for line, token in enumerate(scores.argmax(1).tolist()):
                growing[line] &= token != self._end
                fills[line] += (token,) * growing[line]
            if not any(growing):
                break
        return list(dict.fromkeys(fills))

    def losses(self, fills: Sequence[Fill]) -> list[float]:
        """The nats of fills of one length, each with its end marker."""
        if new := [fill for fill in fills if fill not in self.tried]:
            states, _ = self._read([self._rows(fill) for fill in new], self._state)
            targets = torch.tensor([[*fill, self._end] for fill in new], device=states.device)
            scores = self._log_probabilities(states).take_along_dim(targets[..., None], -1).sum((1, 2))
            self.tried.update(zip(new, (-scores).tolist(), strict=True))
        return [self.tried[fill] for fill in fills]

    def rounds(self, fill: Fill) -> Iterator[tuple[Fill, float]]:
        """The fill and its loss, at the start and after each round that changes it."""
        (loss,) = self.losses([fill])
        yield fill, loss
        for _ in range(_ROUNDS):
            before = fill
            for place in range(min(len(fill), _SEARCHED_TOKENS)):
                rivals = [fill, *((*fill[:place], token, *fill[place + 1 :]) for token in self._projected(fill, place))]
                loss, fill = min(zip(self.losses(rivals), rivals, strict=True))
            if fill == before:
                return
            yield fill, loss

    @torch.enable_grad()
    def _projected(self, fill: Fill, place: int) -> list[int]:
        """The tokens nearest to where one step down the gradient takes the embedding of the token at `place`."""
        embeddings = self._network.embeddings
        change = embeddings.new_zeros(len(fill) + 1, embeddings.shape[1], requires_grad=True)
        states = self._read([self._rows(fill)], self._state, change)[0][0]
        scores = self._log_probabilities(states)[range(len(fill) + 1), [*fill, self._end]]
        # The output layer shares the embeddings, so moving one also changes the score with which it is written.
        loss = -scores.sum() - states[place] @ change[place + 1]
        gradient = torch.autograd.grad(loss, change)[0][place + 1]
        moved = embeddings[fill[place]] - _STEP * embeddings[fill[place]].norm() * gradient / gradient.norm()
        distances = self._squares - 2 * embeddings @ moved
        return distances.topk(_NEAREST, largest=False).indices.tolist()
