"""transformers' GPT-2, with the few weights that infilling adds to it.

`read` takes the earlier keys and values as a plain tensor and changes nothing in place, so a caller may shift them and
differentiate through it. Tokens lie in one row, with no padding: what each may see is given with them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import GPT2Model

from core.infillers.baselines.gpt2.layout import FORMATS, KINDS, PLACES, TEXT, InputColumns, InputToken, Sight, lay_out
from core.networks.byte_pairs import BytePairs
from core.networks.pretrained import Pretrained
from core.text.template import Example

_AHEAD = ((Sight.TEXT_NEAR, Sight.ANSWER_NEAR), (Sight.TEXT_FAR, Sight.ANSWER_FAR))
# Adam changes all weights at about the same rate, so these factors set how fast each added weight takes effect.
_BIAS_GAIN = 30.0
_GATE_GAIN = 10.0
_AFTER_GAIN = 0.05
_END_GAIN = 0.1
_PACKED_TOKENS = 128  # on a CPU; attention grows with the square of a pack's length

Followed = Callable[[str, int], bool]
"""Whether to backpropagate through a layer's "attention" or "mlp". The residual path always carries the gradient."""


def _always(_part: str, _layer: int) -> bool:
    return True


class Answers(NamedTuple):
    """The rows of some examples' true answers, once they are read."""

    states: Tensor
    rows: InputColumns
    targets: Tensor
    lengths: list[int]
    """The number of rows in each slot."""
    read: int
    """The number of rows that were read, including those of the texts."""


class Added(nn.Module):
    """The weights added to GPT-2. They start at zero, so at first it simply continues the text before a blank."""

    def __init__(self, width: int, layers: int, heads: int) -> None:
        super().__init__()
        self.kinds = nn.Parameter(torch.zeros(KINDS, width))
        self.places = nn.Parameter(torch.zeros(PLACES, width))
        self.after = nn.Parameter(torch.zeros(width, width))
        self.gates = nn.Parameter(torch.zeros(layers, heads, len(Sight)))
        self.answered = nn.Parameter(torch.zeros(layers, heads, 1, 1))
        self.end = nn.Parameter(torch.zeros(width))
        self.end_after = nn.Parameter(torch.zeros(width))
        self.end_kinds = nn.Parameter(torch.zeros(KINDS))


def _outside(seen: Tensor) -> Tensor:
    return torch.where(seen, 0.0, -torch.inf)


class _Attention:
    """Makes attention bidirectional for heads that were pre-trained only to look back.

    Such heads favour the latest position, so in a single softmax the tokens ahead would take all the weight. Instead
    the tokens behind, those just ahead and those far ahead each get a softmax, and learned gates add in the last two.
    """

    def __init__(self, sights: Tensor, added: Added) -> None:
        self._added, start = added, sights == Sight.START
        self._answered = sights == Sight.ANSWERED
        self._behind = _outside(start | self._answered | (sights == Sight.BEHIND))
        self._ahead = []
        for group in _AHEAD:
            ahead = (sights == group[0]) | (sights == group[1])
            gate = (sights * ahead).amax(1)  # NONE, where there is nothing to see
            self._ahead.append((_outside(start | ahead), gate, _GATE_GAIN * (gate != Sight.NONE)))

    def __call__(self, scores: Tensor, layer: int) -> Tensor:
        """Weights [heads, Q, K]."""
        weights = (scores + self._behind + _BIAS_GAIN * self._added.answered[layer] * self._answered).softmax(-1)
        for outside, gate, gain in self._ahead:
            weights = weights.addcmul(
                (gain * self._added.gates[layer][:, gate])[..., None], (scores + outside).softmax(-1)
            )
        return weights


class Gpt2Network(nn.Module):
    def __init__(self, base: Pretrained, family: str) -> None:
        super().__init__()
        self.format = FORMATS[family]
        self.gpt2 = base.model(GPT2Model, "gpt2")
        config = self.gpt2.config
        self.vocabulary = BytePairs(base.tokenizer(), "<|endoftext|>", base.name)
        self.added = Added(config.n_embd, config.n_layer, config.n_head)
        self._scales = [
            (config.n_embd // config.n_head) ** (-0.5 * config.scale_attn_weights)
            / (1 + layer * config.scale_attn_by_inverse_layer_idx)
            for layer in range(config.n_layer)
        ]
        if config.activation_function == "gelu_new":  # the same function, in one kernel
            for block in self.gpt2.h:
                block.mlp.act = nn.GELU("tanh")
        self.head = nn.Linear(config.n_embd, config.vocab_size, bias=False, device="meta")
        self.head.weight = self.gpt2.wte.weight
        self.mean_embedding: Tensor
        self.register_buffer("mean_embedding", self.gpt2.wte.weight.mean(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.mean_embedding.device

    def embed(self, rows: InputColumns) -> Tensor:
        """[T, D]. Positions past GPT-2's last stay at its last."""
        gpt2, added = self.gpt2, self.added
        positions = rows.position.clamp(max=gpt2.config.n_positions - 1)
        x = gpt2.wte(rows.token) + gpt2.wpe(positions) + added.kinds[rows.kind] + added.places[rows.place]
        return x + _AFTER_GAIN * self._after(rows) @ added.after

    def _after(self, rows: InputColumns) -> Tensor:
        return (self.gpt2.wte(rows.after) - self.mean_embedding) * (rows.slot != TEXT)[:, None]

    def read(
        self, x: Tensor, sights: Tensor, past: Tensor | None = None, followed: Followed = _always
    ) -> tuple[Tensor, Tensor]:
        """The states [T, D] of embedded tokens, and their keys and values [layers, 2, heads, T, D / heads].

        `past` holds P earlier tokens' keys and values in that shape, and `sights` is [T, P + T].
        """
        attention = _Attention(sights, self.added) if self.format.bidirectional else None
        unseen = _outside(sights == Sight.BEHIND)
        kept, recording = [], torch.is_grad_enabled()
        for layer, block in enumerate(self.gpt2.h):
            with torch.set_grad_enabled(recording and followed("attention", layer)):
                parts = block.attn.c_attn(block.ln_1(x)).unflatten(1, (3, block.attn.num_heads, -1)).permute(1, 2, 0, 3)
                kept.append(parts[1:])
                keys, values = parts[1:] if past is None else torch.cat([past[layer], parts[1:]], dim=2)
                scores = (parts[0] * self._scales[layer]) @ keys.mT
                weights = attention(scores, layer) if attention else (scores + unseen).softmax(-1)
                change = block.attn.c_proj((weights @ values).transpose(0, 1).flatten(1))
            x = x + change
            with torch.set_grad_enabled(recording and followed("mlp", layer)):
                change = block.mlp(block.ln_2(x))
            x = x + change
        return self.gpt2.ln_f(x), torch.stack(kept)

    def predict(self, states: Tensor, rows: InputColumns) -> Tensor:
        """Log-probabilities [T, V] of what follows rows of answers. The vocabulary's `end` ends the answer."""
        logits = self.head(states)
        logits[:, self.vocabulary.end] = self._end_logits(states, rows)
        return logits.log_softmax(-1)

    def logits(self, states: Tensor, rows: InputColumns, tokens: Tensor) -> Tensor:
        """Returns the logits that `predict` uses, for only the given tokens [T, K]."""
        logits = (self.gpt2.wte(tokens) @ states[:, :, None])[:, :, 0]
        return torch.where(tokens == self.vocabulary.end, self._end_logits(states, rows)[:, None], logits)

    def _end_logits(self, states: Tensor, rows: InputColumns) -> Tensor:
        """Returns the logits for ending the answer. Before training, they equal those of the token after the blank."""
        added = self.added
        end = (states * (self.gpt2.wte(rows.after) + _END_GAIN * added.end)).sum(1)
        return end + self._after(rows) @ added.end_after + _BIAS_GAIN * added.end_kinds[rows.kind]

    def score(self, examples: Sequence[Example]) -> tuple[list[Tensor], int]:
        """For each slot in turn, the log-probabilities of its true tokens and end; and the number of rows read."""
        answers = self.answers(examples)
        scores = self.predict(answers.states, answers.rows).gather(1, answers.targets[:, None])[:, 0]
        return list(scores.split(answers.lengths)), answers.read

    def answers(self, examples: Sequence[Example], followed: Followed = _always) -> Answers:
        laid = [lay_out(example, self.vocabulary, self.format) for example in examples]
        packs: list[list[list[InputToken]]] = [[]]
        for rows, _ in laid:
            if self.device.type == "cpu" and sum(map(len, packs[-1])) + len(rows) / 2 > _PACKED_TOKENS and packs[-1]:
                packs.append([])
            packs[-1].append(rows)
        states = torch.cat([self._read_whole(pack, followed) for pack in packs])
        every = [row for rows, _ in laid for row in rows]
        answers = [index for index, row in enumerate(every) if row.slot != TEXT]
        table = InputColumns([every[index] for index in answers], self.device)
        slots = [slot for _, targets in laid for slot in targets]
        true = torch.tensor([token for slot in slots for token in slot], device=self.device)
        return Answers(states[answers], table, true, [len(slot) for slot in slots], len(every))

    def _read_whole(self, pack: list[list[InputToken]], followed: Followed) -> Tensor:
        sights = torch.block_diag(*(self.own_sights(rows) for rows in pack))
        x = self.embed(InputColumns([row for rows in pack for row in rows], self.device))
        return self.read(x, sights, followed=followed)[0]

    def own_sights(self, rows: list[InputToken]) -> Tensor:
        """[T, T], for rows that follow one another."""
        columns = InputColumns(rows, self.device)
        earlier = torch.ones(len(rows), len(rows), dtype=torch.bool, device=self.device).tril()
        return self.format.sights(columns, columns, earlier)
