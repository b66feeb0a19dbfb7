"""What the networks that are trained from scratch share: a tokenizer, embeddings and a tied output layer."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor, nn

from core.infillers.baselines.network import Network
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, padded, sights
from core.infillers.baselines.weights import Settings
from core.networks.byte_pairs import BytePairs
from core.text.template import ROLES, Example, Template

VOCABULARY = 8000
LONGEST_FILL = 64
"""The most tokens of a fill that a network writes by itself, outside the sampler."""
_CONTROLS = ["<bos>", "<eos>", "<m>", "<bob>", "<eob>"]
_PLACES = 48  # The number of positions of each of the three kinds. Later positions count as the last.
_SPREAD = 0.04
# Small embeddings suit the output layer. As inputs they are scaled up, or untrained layers' noise would swamp them.
INPUT_GAIN = 8.0


def fit_tokenizer(texts: Iterable[str]) -> str:
    """Byte-level BPE, as JSON."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=_CONTROLS, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator((" " + " ".join(text.split()) for text in texts), trainer)
    return tokenizer.to_str()


def new_layers(kind: type[nn.Module], count: int, settings: Settings) -> Any:
    """Makes `count` of torch's transformer layers.

    Pre-normalisation allows a high learning rate after a short warm-up.
    """
    shape = settings["width"], settings["heads"], settings["inner"]
    return nn.ModuleList(kind(*shape, dropout=0.0, batch_first=True, norm_first=True) for _ in range(count))


def attend(attention: nn.Module, x: Tensor, keys: Tensor, seen: Tensor | None, padding: Tensor | None) -> Tensor:
    hidden = None if seen is None else ~seen
    return attention(x, keys, keys, attn_mask=hidden, key_padding_mask=padding, need_weights=False)[0]


class Scratch(Network):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        try:
            tokenizer = Tokenizer.from_str(settings["tokenizer"])
        except Exception as error:  # tokenizers raises no narrower class
            raise ValueError(error) from None
        self.vocabulary = BytePairs(tokenizer, "<eob>", "this model")
        self.bos, self.eos, self.blank, self.bob = map(self.vocabulary.control, _CONTROLS[:4])
        width = settings["width"]
        self.words = nn.Embedding(self.vocabulary.size, width)
        self.places = nn.Embedding(3 * _PLACES, width)
        self.roles = nn.Embedding(1 + len(ROLES), width)
        for table in (self.words, self.places, self.roles):
            nn.init.normal_(table.weight, std=_SPREAD)
        self.neighbours = nn.Linear(2 * width, width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.bias = nn.Parameter(torch.zeros(self.vocabulary.size))

    @property
    def embeddings(self) -> Tensor:
        return self.words.weight

    def scripted(self, template: Template, text: list[PlacedToken]) -> Script:
        """`text` runs from <bos> to <eos> with <m> for each slot. A fill begins with <bob>, placed as its <m> is."""
        blanks = [index for index, row in enumerate(text) if row.role]
        openings = [
            [text[at]._replace(token=self.bob, slot=slot, before=text[at - 1].token, after=text[at + 1].token)]
            for slot, at in enumerate(blanks)
        ]
        return Script(template, self.vocabulary, text, openings)

    def embed(self, rows: PlacedColumns) -> Tensor:
        places = rows.places.clamp(max=_PLACES - 1) + _PLACES * torch.arange(3, device=self.device)
        return INPUT_GAIN * (self.words(rows.token) + self.places(places).sum(-2) / 2 + self.roles(rows.role))

    def embed_fills(self, rows: PlacedColumns) -> Tensor:
        """Embeds a fill's rows with the tokens on each side of the slot, which attention is slow to learn to find."""
        sides = self.words(torch.stack([rows.before, rows.after], -1)).flatten(-2)
        return self.embed(rows) + INPUT_GAIN * self.neighbours(sides)

    def logits(self, states: Tensor, rows: PlacedColumns) -> Tensor:
        return nn.functional.linear(states, self.words.weight, self.bias)


class TrainingBatch:
    """A padded batch of examples for training. `real` marks the rows that are not padding, all of which are scored."""

    def __init__(self, network: Scratch, examples: Sequence[Example]) -> None:
        self._network = network
        self.scripts = [network.script(example.template) for example in examples]
        laid = [script.lay_out(example) for script, example in zip(self.scripts, examples, strict=True)]
        self.rows, padding = padded([rows for rows, _ in laid], network.device)
        self.real, self.seen = ~padding, sights(self.rows.stream[0])
        self._targets = torch.tensor([target for _, targets in laid for target in targets], device=network.device)
        self.tokens = len(self._targets) + sum(len(script.text) for script in self.scripts)

    def nats(self, states: Tensor) -> Tensor:
        logits = self._network.logits(states[self.real], self.rows[self.real])
        return nn.functional.cross_entropy(logits, self._targets, reduction="sum")
