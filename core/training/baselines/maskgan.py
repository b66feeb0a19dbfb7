"""Trains `maskgan` (Fedus, Goodfellow and Dai, 2018): the `seq2seq` generator against a discriminator, by REINFORCE.

The discriminator reads the template and a fill so far, and judges whether the next token is the text's own. That
judgement is the token's reward. A critic on the discriminator's states predicts the discounted rewards to come, and
the generator is moved towards the tokens that did better than it predicted. Only the generator is exported.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.infillers.baselines.rows import PlacedToken, Script, padded
from core.infillers.baselines.scratch import LONGEST_FILL
from core.infillers.baselines.searched import seed_from
from core.infillers.baselines.seq2seq import Seq2Seq, with_base_weights
from core.infillers.registry import Source
from core.text.template import Example
from core.training.baselines.seq2seq import TrainableSeq2Seq
from core.training.loop import Loss, Trainable

_DISCOUNT = 0.8
_LIKELIHOOD = 0.5  # The weight of the true fills' loss. It guards against a collapse to only a few fills.

Written = tuple[list[PlacedToken], list[int]]
"""The rows of one template's fills, and the token that follows each."""


class Fills:
    """A padded batch of fills. `real` marks the rows that are not padding."""

    def __init__(self, written: Sequence[Written], device: torch.device) -> None:
        self.rows, padding = padded([rows for rows, _ in written], device)
        self.real = ~padding
        self.tokens = nn.utils.rnn.pad_sequence([self.rows.token.new_tensor(ids) for _, ids in written], True)


class Adversary(nn.Module):
    """The discriminator and the critic. They share a network, which starts as a copy of the generator."""

    def __init__(self, generator: Seq2Seq) -> None:
        super().__init__()
        self.network, width = deepcopy(generator), generator.embeddings.shape[1]
        self.verdict, self.critic = nn.Linear(width, width), nn.Linear(width, 1)

    def forward(self, scripts: Sequence[Script], *batches: Fills) -> list[tuple[Tensor, Tensor]]:
        """For each batch, the log-odds [B, T] that each token is the text's own, and the critic's value before it."""
        network, template, judged = self.network, self.network.encode(scripts), []
        for fills in batches:
            states, _ = network.decode(template, network.embed_fills(fills.rows), fills.rows.slot)
            odds = (self.verdict(states) * network.words(fills.tokens)).sum(-1)
            judged.append((odds, self.critic(states.detach())[..., 0]))
        return judged


class TrainableMaskGan(TrainableSeq2Seq):
    figures = ("discriminator's accuracy",)
    keeps_last = True

    def __init__(self, source: Source, texts: Sequence[str]) -> None:
        super().__init__(Seq2Seq, source, texts)
        self.adversary = Adversary(self.network)

    def forward(self, examples: Sequence[Example]) -> Loss:
        likelihood, network = super().forward(examples), self.network
        scripts = [network.script(example.template) for example in examples]
        true = Fills([script.lay_out(each) for script, each in zip(scripts, examples, strict=True)], network.device)
        fake = Fills(self.sample(scripts, seed_from(examples)), network.device)
        (true_odds, _), (fake_odds, values) = self.adversary(scripts, true, fake)
        verdicts = torch.cat([true_odds[true.real], -fake_odds[fake.real]])

        # A token that leaves the discriminator undecided earns 0. If all earned less, short fills would always win.
        rewards = functional.logsigmoid(fake_odds.detach()) + math.log(2)
        returns = discounted(rewards * fake.real)
        generator = self.policy_loss(scripts, fake, returns - values.detach()) + _LIKELIHOOD * likelihood.nats
        adversary = -functional.logsigmoid(verdicts).sum() + (returns - values)[fake.real].square().sum()
        accuracy = ((true_odds[true.real] > 0).float().mean() + (fake_odds[fake.real] < 0).float().mean()) / 2
        return Loss(likelihood.nats, likelihood.tokens, generator + adversary, (accuracy.item(),))

    def policy_loss(self, scripts: Sequence[Script], fills: Fills, advantages: Tensor) -> Tensor:
        network = self.network
        states, _ = network.decode(network.encode(scripts), network.embed_fills(fills.rows), fills.rows.slot)
        logits = network.logits(states[fills.real], fills.rows[fills.real])
        return functional.cross_entropy(logits, fills.tokens[fills.real], reduction="none") @ advantages[fills.real]

    @torch.no_grad()
    def sample(self, scripts: Sequence[Script], seed: int) -> list[Written]:
        """The generator's fills for every slot of each template."""
        network, end, state = self.network, self.network.vocabulary.end, None
        template, random = network.encode(scripts), torch.Generator().manual_seed(seed)
        written: list[Written] = [(list(script.follow(None, end)), []) for script in scripts]
        while growing := [line for line, (rows, tokens) in enumerate(written) if len(rows) > len(tokens)]:
            last, _ = padded([rows[-1:] for rows, _ in written], network.device)
            states, state = network.decode(template, network.embed_fills(last), last.slot, state)
            chances = network.logits(states[growing, 0], last).softmax(-1).cpu().cumsum(-1)
            drawn = torch.searchsorted(chances, chances[:, -1:] * torch.rand(len(growing), 1, generator=random))
            for line, token in zip(growing, drawn[:, 0].tolist(), strict=True):
                rows, tokens = written[line]
                tokens.append(token if rows[-1].inner < LONGEST_FILL else end)
                if tokens[-1] != end or rows[-1].slot + 1 < len(scripts[line].openings):
                    rows += scripts[line].follow(rows[-1], tokens[-1])
        return written


def discounted(rewards: Tensor) -> Tensor:
    """[B, T]: at each step, its reward and the discounted rewards of the steps after it."""
    steps = torch.arange(rewards.shape[1], device=rewards.device)
    return rewards @ (_DISCOUNT ** (steps[:, None] - steps).clamp(min=0)).tril()


def trainable(source: Source, texts: Sequence[str]) -> Trainable:
    return TrainableMaskGan(with_base_weights(source), texts)
