"""The judge of adversarial success. It learns to tell a text's own sentence from another text's put in its place.

It never sees a system's sentence or an evaluated text while it learns, so all systems face the same judge.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.evaluation.comparison.items import TEXT_CHARACTERS, Item, cut, likeness, shuffled
from core.evaluation.comparison.plan import ComparisonPlan
from core.files.texts import Row
from core.text.sentences import WORD, sentences
from core.workshop.create import Read

LEAST_TEXTS = 10
_MOST_TEXTS = 200
_MOST_SENTENCES = 8  # The most sentences that the judge learns from in one text.

Case = tuple[Sequence[str], int, str]
"""A text's sentences, the index of one, and the sentence that stands in its place."""


def parts(text: str) -> list[str]:
    """The sentences, as a mask numbers them."""
    return [sentence for sentence in sentences(text) if WORD.search(sentence)]


def other_texts(rows: Sequence[Row], items: Sequence[Item], plan: ComparisonPlan) -> list[list[str]]:
    """Returns texts for the judge to learn from.

    They come from the end of the shuffled order, and items from its start, so `--limit` does not change the judge.
    """
    seen, found = {likeness(item.whole) for item in items}, []
    for index in reversed(shuffled(rows, plan)):
        text = cut(rows[index].text[:TEXT_CHARACTERS], plan.sentences)
        if (key := likeness(text)) not in seen and len(own := parts(text)) > 1:
            seen.add(key)
            found.append(own[:_MOST_SENTENCES])
            if len(found) == _MOST_TEXTS:
                break
    return found


class Adversary:
    def __init__(self, texts: Sequence[Sequence[str]], embed: Read) -> None:
        """A fifth of the texts are held out to score it."""
        self._embed = embed
        self._vectors: dict[str, np.ndarray] = {}
        held, learnt = texts[: len(texts) // 5], texts[len(texts) // 5 :]
        self.fitted_on = len(learnt)
        cases, truths = _true_and_swapped(learnt)
        self._model = make_pipeline(StandardScaler(), LogisticRegression()).fit(self._features(cases), truths)
        cases, truths = _true_and_swapped(held)
        right = np.split(np.equal(self(cases), truths), np.cumsum([2 * len(text) for text in held])[:-1])
        self.accuracies = [float(each.mean()) for each in right]
        """The judge's accuracy on each held-out text. Chance is 0.5."""

    def __call__(self, cases: Sequence[Case]) -> list[bool]:
        """Whether each sentence passes for the text's own."""
        return self._model.predict(self._features(cases)).tolist() if cases else []

    def _features(self, cases: Sequence[Case]) -> np.ndarray:
        wanted = dict.fromkeys(each for text, _, sentence in cases for each in (*text, sentence))
        if new := [sentence for sentence in wanted if sentence not in self._vectors]:
            self._vectors.update(zip(new, self._embed(new), strict=True))
        rows = []
        for text, index, sentence in cases:
            context = np.array([self._vectors[each] for each in (*text[:index], *text[index + 1 :])])
            cosines = context @ self._vectors[sentence]
            before, after = cosines[max(index - 1, 0)], cosines[min(index, len(cosines) - 1)]
            rows.append([before, after, cosines.mean(), cosines.max(), cosines.min()])
        return np.array(rows)


def _true_and_swapped(texts: Sequence[Sequence[str]]) -> tuple[list[Case], list[bool]]:
    random = Random(0)
    cases: list[Case] = []
    for number, text in enumerate(texts):
        for index, sentence in enumerate(text):
            other = texts[(number + random.randrange(1, len(texts))) % len(texts)]
            cases += [(text, index, sentence), (text, index, random.choice(other))]
    return cases, [True, False] * (len(cases) // 2)
