"""Token-by-token decoding with a chat model, which reads each fill twice.

As the answer to a prompt, it knows the task and what follows the gap, but tends to lose the draft's voice. As the
plain continuation of the draft, it keeps the voice and the speaker, but knows nothing of what follows. Tokens are drawn
from a weighted product of the two, in one batch. The plain reading then also says how well a fill leads into the
words after it. A rewrite has only the prompted reading, and so has a fill that the model's adapter writes.

An instruction or a typed tone has no discriminator to push towards it. There the model also reads the prompt without
those wishes, and the difference between the two prompts is the push (as in classifier-free guidance).
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.decoding.chat_form import ChatForm, token_classes
from core.decoding.rules import ends_sentence
from core.infillers.protocol import ChatTokens, Move, Next, Tree
from core.text.english import FUNCTION_WORDS

BEGIN = -1
"""The token of a fill's first move, which feeds nothing."""

_UNLISTED = 1.0  # nats below the least likely token that is remembered
# A fill whose natural next words are all ruled out is dropped, since any other would be nonsense. These are how many
# nats below the likeliest token one may be: usually, and where the writer's own rules may be what rules them out.
_PLAUSIBLE, _POSSIBLE = 6.5, 16.0
_BREVITY = 0.12  # nats for ending, for each token so far. Left alone, the model adds clause on clause.
_CROWDED_BREVITY = 1.0  # the same, for a phrase with another blank after it. The model would write for them both.
_NEVER = 1e-12
_MOST_HEED = 3.0  # nats that a wish may count for in one token, either way
_KEYWORD_URGE = 0.45  # nats for each token written without the next keyword

Likely = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class State:
    """A fill so far."""

    form: ChatForm
    weights: tuple[float, ...]
    """Of the prompted reading and, if there is one, the plain reading."""
    nodes: tuple[int, ...]
    """One for each weight, and then, if there is `guidance`, one for the prompt without the writer's wishes."""
    hurry: bool = False
    guidance: float = 0.0
    text: str = ""
    part: int = 0
    tokens: int = 0
    since_keyword: int = 0
    prompted: float = 0.0
    """Its log-probability by the prompted reading."""
    heed: float = 0.0
    """How many nats likelier the writer's wishes have made it."""


class ChatSteps:
    breadth = 1.0
    first = Move(0, BEGIN, 0)

    def __init__(self, tree: Tree, vocabulary: ChatTokens) -> None:
        self._tree, self._vocabulary, self._classes = tree, vocabulary, token_classes(vocabulary)
        self._states: list[State] = []
        self._known: dict[tuple[int, bool], Likely] = {}
        self._joins: dict[str, np.ndarray] = {}

    def begin(self, state: State) -> Move:
        self._states.append(state)
        return Move(len(self._states) - 1, BEGIN, 0)

    def finished(self, move: Move) -> State:
        """The state of the fill that a move ended, with the end counted."""
        state = self._states[move.parent]
        end = self._end(state, self._folded(state, state.nodes[0]), prompted=True)
        return replace(state, prompted=state.prompted + end, tokens=state.tokens + 1)

    def follow(self, moves: Sequence[Move]) -> list[Next]:
        fed = [self._fed(move) for move in moves]
        chains = [(node, tokens) for move, (tokens, _) in zip(moves, fed, strict=True) for node in self._nodes(move)]
        paths, nexts = iter(self._tree.extend(chains)), []
        for move, (tokens, text) in zip(moves, fed, strict=True):
            old = self._states[move.parent]
            own = [next(paths) for _ in old.nodes]
            prompted = self._along(old, own[0], tokens)
            state = replace(
                old,
                nodes=tuple(path[-1] for path in own),
                text=old.text + text,
                part=move.slot,
                tokens=old.tokens + len(tokens),
                since_keyword=0 if move.slot > old.part else old.since_keyword + 1,
                prompted=old.prompted + prompted,
                heed=old.heed + prompted - self._along(old, own[-1], tokens) if old.guidance else 0.0,
            )
            self._states.append(state)
            nexts.append(Next(len(self._states) - 1, *self._options(state)))
        return nexts

    def _along(self, state: State, path: Sequence[int], tokens: Sequence[int]) -> float:
        return sum(log_probability(self._folded(state, node), token) for node, token in zip(path, tokens, strict=False))

    def _nodes(self, move: Move) -> tuple[int, ...]:
        return self._states[move.parent].nodes

    def _fed(self, move: Move) -> tuple[list[int], str]:
        """The tokens that a move feeds to the model, and their text."""
        state = self._states[move.parent]
        if move.slot > state.part:
            return self._keyword(state), f" {state.form.blank.keywords[state.part]}"
        return ([], "") if move.token == BEGIN else ([move.token], self._classes.pieces[move.token])

    def _keyword(self, state: State) -> list[int]:
        space = " " if state.text or state.form.spaced else ""
        return self._vocabulary.encode_joined(space + state.form.blank.keywords[state.part])

    def _options(self, state: State) -> Likely:
        """The end of the part, and then the plausible tokens."""
        rows = [self._folded(state, node) for node in state.nodes[: len(state.weights)]]
        tokens = np.unique(np.concatenate([row[0] for row in rows]))
        scores = np.dot(state.weights, [log_probabilities(row, tokens) for row in rows])
        end = sum(weight * self._end(state, rows[place], not place) for place, weight in enumerate(state.weights))
        form = state.form
        pressed = state.hurry or len(state.text.split()) < (form.blank.min_words or 1)
        keep = scores > np.max(scores) - (_POSSIBLE if pressed else _PLAUSIBLE)
        if state.guidance:
            untold = self._folded(state, state.nodes[-1])
            heed = log_probabilities(rows[0], tokens) - log_probabilities(untold, tokens)
            guided = scores + state.guidance * heed.clip(-_MOST_HEED, _MOST_HEED)
            scores = guided - np.logaddexp.reduce(guided) + np.logaddexp.reduce(scores)
        if form.blank.kind == "sentence" and len(state.weights) > 1:
            scores += _BREVITY * state.tokens * self._classes.stop[tokens]
        elif form.blank.kind == "phrase" and not pressed and end > -_PLAUSIBLE:
            end += (_CROWDED_BREVITY if form.crowded else _BREVITY) * state.tokens
        if state.part < len(keywords := state.form.blank.keywords):
            end = max(end, -_POSSIBLE) + _KEYWORD_URGE * state.since_keyword
            if keywords[state.part].split()[0].lower() not in FUNCTION_WORDS:
                keep &= tokens != self._keyword(state)[0]
        return np.append(self._vocabulary.end, tokens[keep]), np.append(min(end, 0.0), scores[keep])

    def _folded(self, state: State, node: int) -> Likely:
        """A full stop that shares its token with a line end counts as a full stop."""
        if (key := (node, state.form.in_speech)) not in self._known:
            tokens, values = self._tree.likely(node)
            folded = self._classes.folded_in_speech if state.form.in_speech else self._classes.folded
            tokens, places = np.unique(folded[tokens], return_inverse=True)
            self._known[key] = tokens, np.log(np.bincount(places, np.exp(values.astype(np.float64))) + _NEVER)
        return self._known[key]

    def _end(self, state: State, row: Likely, prompted: bool) -> float:
        """The log-probability that the fill, or its part before a keyword, ends here."""
        form, (tokens, values) = state.form, row
        if state.part < len(form.blank.keywords):
            return log_probability(row, self._keyword(state)[0])
        if not form.rules.writes_stop and not form.blank.rewrite:
            ends = self._joining(form.rules.after)
        elif not form.blank.rewrite and form.is_closed(state.text):
            ends = ~self._classes.glued
        elif prompted or not ends_sentence(state.text):
            ends = self._classes.closing
        else:
            return 0.0  # the prompted reading alone knows how long a paragraph should be
        return min(0.0, float(np.log(np.exp(values[ends[tokens]]).sum() + _NEVER)))

    def _joining(self, after: str) -> np.ndarray:
        """A mask of the tokens that begin the text after the blank."""
        if after not in self._joins:
            classes = self._classes
            if not after.strip(" ") or after.lstrip(" ")[0] in "\r\n":
                self._joins[after] = classes.closing | classes.stop
            elif after.startswith(" ..."):  # another blank
                self._joins[after] = classes.spaced
            else:
                first = re.match(r" ?(?:\w+|.)", after)
                self._joins[after] = np.zeros_like(classes.stop)
                self._joins[after][self._vocabulary.encode_joined(first[0] if first else after)[0]] = True
                if not after.startswith(" "):
                    self._joins[after] |= classes.closing
        return self._joins[after]


def log_probabilities(row: Likely, tokens: np.ndarray) -> np.ndarray:
    known, values = row
    places = np.minimum(np.searchsorted(known, tokens), len(known) - 1)
    return np.where(known[places] == tokens, values[places], values.min() - _UNLISTED)


def log_probability(row: Likely, token: int) -> float:
    return float(log_probabilities(row, np.array([token]))[0])
