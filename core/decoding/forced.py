"""A search that draws nothing: it follows given fills through the model, to learn how likely each is.

The fills go in one batch and share their prefixes. They end as beams like drawn ones, so later blanks can follow them.
"""

from collections.abc import Sequence

import numpy as np

from core.decoding.sampler import Beam, Search, Start
from core.infillers.protocol import Next, Tokens

_UNLISTED = 1.0  # how many nats less likely than the last of the plausible tokens any other is taken to be


class Forced(Search):
    def __init__(self, starts: Sequence[Start], texts: Sequence[str], vocabulary: Tokens, temperature: float) -> None:
        """Each text is followed from each start. One that breaks a rule there is dropped."""
        super().__init__(starts, len(texts), vocabulary.pieces, temperature, None)
        encoded = [vocabulary.encode(text) for text in texts]
        self._tokens = [tokens for _ in starts for tokens in encoded]
        self.growing = [beam for beam in self.growing for _ in texts]

    def advance(self, nexts: Sequence[Next]) -> None:
        followed = list(zip(self.growing, self._tokens, nexts, strict=True))
        self.growing, self._tokens = [], []
        for beam, tokens, following in followed:
            if beam.length < len(tokens):
                if child := self._with_token(beam, following, tokens[beam.length]):
                    self.growing.append(child)
                    self._tokens.append(tokens)
            elif self.starts[beam.start].form.may_end(beam.text, beam.part):
                self.whole += filter(None, [self.child(beam, following, 0, 0.0, 0.0)])

    def _with_token(self, beam: Beam, following: Next, token: int) -> Beam | None:
        node, tokens, log_probabilities = following
        listed = log_probabilities[1:][tokens[1:] == token]
        own = listed[0] if len(listed) else log_probabilities[1:].min() - _UNLISTED
        return self.child(beam, Next(node, np.array([tokens[0], token]), np.array([0.0, own])), 1, 0.0, 0.0)
