"""`bert` and `roberta`: a pre-trained masked model writes one blank after another, each from left to right.

Such a model must be told how many tokens are missing. So the number left is kept as a belief, which starts from a prior
for the slot's role. With `b[r]` the belief that r tokens are left, each step reads the text twice:

    P(end) = b[0]        P(token) = b[1] * P(token | one mask) + b[2:].sum() * P(token | several masks)

and Bayes' rule then updates the belief. A token that is far likelier under one mask, such as a full stop, makes the end
likely. Earlier slots are shown with their fills, and later ones as masks.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.stats import nbinom
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM

from core.infillers.loader import Loader
from core.infillers.protocol import Move, Next
from core.infillers.registry import Source
from core.infillers.steps import KnownSteps, nearness, shortlist
from core.networks.byte_pairs import BytePairs
from core.networks.packed import pack
from core.networks.pretrained import Pretrained, centred, runtime_name, torch_device
from core.networks.word_pieces import WordPieces
from core.text.template import Example, Role, Template

_TOKENIZERS = {"bert": (WordPieces, "[CLS]", "[MASK]", "[SEP]"), "roberta": (BytePairs, "<s>", "<mask>", "</s>")}
_LENGTHS: dict[Role, tuple[int, float]] = {
    "word": (1, 1.2),
    "phrase": (1, 3.0),
    "sentence": (3, 11.0),
    "paragraph": (15, 45.0),
    "lead": (0, 3.5),
    "link": (0, 2.0),
    "tail": (1, 4.5),
    "rest": (10, 35.0),
}
"""The usual least and the mean number of tokens. The prior is that least plus a negative binomial."""
_LONGEST = 128
_MOST_MASKS = 4  # a longer run of masks only makes the model vaguer
_CONTEXT = 16  # tokens on each side; every step reads them all again
_NEGLIGIBLE = 0.02  # A number of masks with less probability than this is not read. The other reading is used instead.
_LIKELY_END = 0.5  # When the fill is more likely than this to have ended, only one reading is made.
_NEVER = 1e-6
_BATCH = 16
_ROOT = -1


def load(source: Source, loader: Loader) -> "MaskedInfiller":
    return MaskedInfiller(Pretrained(source.base), source.family, torch_device(loader.settings))


@cache
def _prior(role: Role) -> np.ndarray:
    least, mean = _LENGTHS[role]
    belief = nbinom.pmf(np.arange(_LONGEST), 6, 6 / (6 + mean - least), loc=least) + _NEVER
    return belief / belief.sum()


class State(NamedTuple):
    """A slot part-way written."""

    slot: int
    left: tuple[int, ...]
    right: tuple[int, ...]
    belief: np.ndarray

    def after(self, token: int, last: float) -> "State":
        """`last` is the probability that this token is the slot's last."""
        last = min(max(last, _NEVER), 1 - _NEVER)
        more = np.append(self.belief[2:], self.belief[-1])  # the longest length stands for all longer ones
        return self._replace(left=(*self.left, token), belief=np.append(last, (1 - last) * more / more.sum()))


class MaskedInfiller:
    def __init__(self, base: Pretrained, family: str, device: torch.device) -> None:
        kind, start, mask, end = _TOKENIZERS[family]
        self._model, self._device = base.model(AutoModelForMaskedLM, family).to(device), device
        pack(self._model)
        (self._head,) = (part for part in self._model.children() if part is not self._model.base_model)
        self.vocabulary = kind(base.tokenizer(), end, base.name)
        self._start, self._mask = self.vocabulary.control(start), self.vocabulary.control(mask)
        self.version, self.runtime = base.version, runtime_name(device)

    def begin(self, template: Template) -> "MaskedSteps":
        return MaskedSteps(self, template)

    def log_probabilities(self, example: Example) -> list[list[float]]:
        slots, state, vocabulary = [], None, self.vocabulary
        for fill, role in zip(example.fills, example.template.roles, strict=True):
            state, slot = self.open(example.template, state), []
            for token in vocabulary.encode_fill(fill, role):
                ((row, lasts),) = self.predict([state])
                slot.append(float(row[token % vocabulary.size]))
                state = state.after(token, float(lasts[token % vocabulary.size]))
            slots.append([*slot, float(np.log(state.belief[0]))])
        return slots

    def nearness(self, words: Sequence[str]) -> np.ndarray:
        near = nearness(centred(self._model.get_input_embeddings().weight), self.vocabulary, words)
        return np.resize(near[: self.vocabulary.size], len(self.vocabulary.pieces))

    def open(self, template: Template, ended: State | None) -> State:
        """The empty slot after the one that has ended, or the first."""
        vocabulary, slot = self.vocabulary, ended.slot + 1 if ended else 0
        text = template.texts[slot]
        left = [*ended.left, *vocabulary.encode_joined(text)] if ended else vocabulary.encode(text)
        right = vocabulary.encode_joined(template.texts[slot + 1])
        for role, text in zip(template.roles[slot + 1 :], template.texts[slot + 2 :], strict=True):
            right += [self._mask] * int(np.clip(_prior(role).argmax(), 1, _MOST_MASKS))
            right += vocabulary.encode_joined(text)
        return State(slot, tuple(left), tuple(right[:_CONTEXT]), _prior(template.roles[slot]))

    def predict(self, states: Sequence[State]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each state, the log-probability of each token, and the probability that it would be the last."""
        counts = [_mask_counts(state.belief) for state in states]
        asked = [(index, count) for index, pair in enumerate(counts) for count in dict.fromkeys(pair)]
        found: dict[tuple[int, int], np.ndarray] = {}
        for start in range(0, len(asked), _BATCH):
            batch = asked[start : start + _BATCH]
            found.update(zip(batch, self._read([(states[index], count) for index, count in batch]), strict=True))
        predictions = []
        for index, (state, (one, several)) in enumerate(zip(states, counts, strict=True)):
            last = np.log(state.belief[1]) + found[index, one]
            row = np.logaddexp(last, np.log(state.belief[2:].sum()) + found[index, several])
            lasts = np.exp(last - row)
            row[self.vocabulary.end] = np.log(state.belief[0])
            predictions.append((row, lasts))
        return predictions

    @torch.no_grad()
    def _read(self, batch: Sequence[tuple[State, int]]) -> np.ndarray:
        """Log-probabilities [B, V] at the first of so many masks."""
        end, size = self.vocabulary.end, self.vocabulary.size
        lefts = [[self._start, *state.left[-_CONTEXT:]] for state, _ in batch]
        rows = [
            torch.tensor([*left, *[self._mask] * count, *state.right, end], device=self._device) % size
            for left, (state, count) in zip(lefts, batch, strict=True)
        ]
        ids = pad_sequence(rows, batch_first=True, padding_value=-1)
        states = self._model.base_model(ids.where(ids >= 0, end), attention_mask=ids >= 0).last_hidden_state
        logits = self._head(states[list(range(len(rows))), [len(left) for left in lefts]])[:, :size]
        logits[:, end] = -1e4  # Suppress this token, since its entry is reused for the probability that the slot ends.
        return logits.log_softmax(-1).cpu().numpy()


def _mask_counts(belief: np.ndarray) -> tuple[int, int]:
    """How many masks to show for "one token is left" and for "more are left"."""
    several = min(2 + int(belief[2:].argmax()), _MOST_MASKS)
    if belief[2:].sum() < _NEGLIGIBLE or belief[0] > _LIKELY_END:
        return 1, 1
    return several if belief[1] < _NEGLIGIBLE else 1, several


class MaskedSteps(KnownSteps):
    breadth = 1 / 3

    def __init__(self, infiller: MaskedInfiller, template: Template) -> None:
        super().__init__(Move(_ROOT, infiller.vocabulary.end, 0))
        self._infiller, self._template = infiller, template
        self._nodes: list[
            tuple[State, np.ndarray, np.ndarray]
        ] = []  # with its tokens, and each one's chance to be last

    def _state(self, move: Move) -> State:
        if move.parent == _ROOT:
            return self._infiller.open(self._template, None)
        state, tokens, lasts = self._nodes[move.parent]
        if move.slot > state.slot:
            return self._infiller.open(self._template, state)
        return state.after(move.token, lasts[tokens == move.token].item())

    def _make(self, moves: list[Move]) -> list[Next]:
        vocabulary, states, nexts = self._infiller.vocabulary, [self._state(move) for move in moves], []
        for move, state, (row, lasts) in zip(moves, states, self._infiller.predict(states), strict=True):
            node, tokens, log_probabilities = shortlist(len(self._nodes), row, vocabulary.end, vocabulary.size)
            spelt = vocabulary.after(move.token, tokens)
            self._nodes.append((state, spelt, lasts[tokens]))
            nexts.append(Next(node, spelt, log_probabilities))
        return nexts
