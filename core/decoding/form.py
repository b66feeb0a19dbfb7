"""The restraints that stop a small model from rambling. What makes any fill valid is in `rules`.

A fill's text is handled as the model writes it, with a leading space. `choices` and `admits` are asked at every
step, so a fill that goes astray costs no more than the token that did it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.base.schema import Kind
from core.decoding.rules import LEAST_PARAGRAPH_SENTENCES, WRONG_ARTICLE, FillRules, ends_sentence
from core.decoding.windows import UNFILLED
from core.infillers.protocol import Tokens
from core.text.english import FUNCTION_WORDS
from core.text.guard import is_profane
from core.text.sentences import ends_in_abbreviation, sentences, word_runs, words
from core.text.template import Role

_MOST_PARAGRAPH_SENTENCES = 5
_ENOUGH_PARAGRAPH_WORDS = 45
_FRESH_WORDS: dict[Kind, int] = {"word": 20, "phrase": 20, "sentence": 6, "paragraph": 14}
"""A content word is not used again within this many words."""
_COPIED_WORDS = 5
_MALFORMED = re.compile(
    r"""[,;:!?][^\W\d]|\.[A-Za-z]{2}|[-,;:.!?'][-,;:.!?']|\s[-,;:.!?'%]|-\s|\s\s|\s"\s|""|\w"\w|\w\$|[a-z]{2}[A-Z]"""
)


@dataclass(frozen=True)
class _Classes:
    """Sets of tokens, each as a mask over the vocabulary."""

    opening: np.ndarray  # begins a word
    lower: np.ndarray  # begins a word in lower case
    inside: np.ndarray  # goes on with a word
    pause: np.ndarray
    stop: np.ndarray
    quote: np.ndarray
    closing_quote: np.ndarray


@lru_cache(maxsize=4)
def _classes(vocabulary: Tokens) -> _Classes:
    def matching(pattern: str) -> np.ndarray:
        return np.fromiter(map(bool, map(re.compile(pattern).fullmatch, vocabulary.pieces)), bool)

    word = r"[0-9A-Za-zÀ-ɏ][0-9A-Za-zÀ-ɏ'.,%-]*(?<![.,])"
    return _Classes(
        opening=matching(rf" (?:\$|\$?{word})?"),
        lower=matching(" [a-zß-ÿ].*"),
        inside=matching(rf"['-]|['-]?{word}|%"),
        pause=matching(","),
        stop=matching("[.!?]"),
        quote=matching(' "|[,.!?]"'),
        closing_quote=matching('"'),
    )


class Form:
    def __init__(self, rules: FillRules, vocabulary: Tokens) -> None:
        self.rules, self.blank, self.roles = rules, rules.blank, rules.blank.roles
        self._classes, self._normalise = _classes(vocabulary), vocabulary.normalise
        before, after = rules.before, rules.after
        self._quotes = rules.writes_stop and not self.blank.stop and not _inside_quotes(before, after)
        self.max_tokens = 4 + 3 * rules.most_words // 2 + len(self.roles)
        context = f"{before} {UNFILLED} {after}"
        self._copies = word_runs(words(before), _COPIED_WORDS) | word_runs(words(after), _COPIED_WORDS)
        self._previous = sentences(before)[-1:]
        self._neighbours = [set(words(sentence)) for sentence in sentences(before) + sentences(after)]
        self._items = (
            {tuple(words(item)) for item in re.split(r"[,:;.]", context)} if not self.rules.word_before else set()
        )

    def choices(self, text: str, part: int) -> np.ndarray:
        """Which tokens may come next in the blank's slot number `part`, going by their class alone."""
        classes, role = self._classes, self.roles[part]
        if text.endswith((" ", "-", "$", ' "')):
            return classes.inside
        if not text:
            first = classes.opening & ~classes.lower if self.rules.capital else classes.opening
            return first | classes.quote if self._quotes else first
        unclosed = text.count('"') % 2 == 1
        if self.rules.writes_stop and ends_sentence(text) and not self._ends_in_keyword(text, part):
            if unclosed:
                return classes.closing_quote
            more = role in ("paragraph", "rest") and not self._paragraph_is_full(text)
            return (classes.opening & ~classes.lower) if more else np.zeros_like(classes.stop)
        allowed = np.zeros_like(classes.stop) if self._ends_in_keyword(text, part) else classes.inside.copy()
        count = len(text.split())
        if count < self.rules.most_words:
            allowed |= classes.opening | classes.pause
        may_stop = _may_stop(role) and (count >= self.rules.least_words or role in ("paragraph", "rest"))
        if may_stop or (text[-2:].isalpha() and ends_in_abbreviation(f"{text}.", len(text))):
            allowed |= classes.stop
        if self._quotes and _may_stop(role):
            allowed |= classes.quote
        return allowed

    def admits(self, text: str) -> bool:
        """Whether a fill may begin like this."""
        own = self.rules.without_keywords(text)
        if _MALFORMED.search(own) or (self.rules.capital and own.lstrip(' "')[:1].islower()):
            return False
        if text.startswith((',"', '."', '!"', '?"')) or WRONG_ARTICLE.search(self.rules.word_before + text):
            return False
        said = words(text)
        if not said or not text[-1].isalnum():
            return True
        last, earlier = said[-1], said[:-1]
        if last in self.rules.keyword_words:
            return said.count(last) <= sum(words(keyword).count(last) for keyword in self.blank.keywords)
        if len(last) > 1 and last == (earlier[-1] if earlier else self.rules.word_before.lower()):
            return False
        if last not in FUNCTION_WORDS and len(last) > 2 and last in earlier[-_FRESH_WORDS[self.blank.kind] :]:
            return False
        if self.blank.kind == "paragraph" and _drones([*self._previous, *sentences(text)][-3:]):
            return False
        if tuple(said[-3:]) in word_runs(earlier, 3) or tuple(said[-_COPIED_WORDS:]) in self._copies:
            return False
        return not (is_profane(last) or self.rules.holds_avoided(said))

    def may_end(self, text: str, part: int) -> bool:
        """Whether the slot may end here: before a keyword, or for good."""
        if text.endswith((" ", "-", "$")):
            return False
        if part + 1 < len(self.roles):
            return bool(text) or not (self.rules.capital and self.blank.keywords[0][0].islower())
        if not self.rules.may_end(text):
            return False
        said = words(self._normalise(text))
        if self.rules.whole:
            return not any(_alike(set(said), other) for other in self._neighbours)
        return tuple(said) not in self._items

    def _paragraph_is_full(self, text: str) -> bool:
        count, length = len(sentences(text)), len(text.split())
        enough = length >= _ENOUGH_PARAGRAPH_WORDS or count >= _MOST_PARAGRAPH_SENTENCES
        return length >= self.rules.most_words or (
            enough and count >= LEAST_PARAGRAPH_SENTENCES and length >= self.rules.least_words
        )

    def _ends_in_keyword(self, text: str, part: int) -> bool:
        return part > 0 and text.endswith(f" {self.blank.keywords[part - 1]}")


def _may_stop(role: Role) -> bool:
    return role in ("sentence", "paragraph", "tail", "rest")


def _inside_quotes(before: str, after: str) -> bool:
    last = before.rfind('"')
    return after.startswith('"') or last == 0 or (last > 0 and before[last - 1] == " ")


def _drones(three: Sequence[str]) -> bool:
    """Whether three sentences open with the same word."""
    return len(three) == 3 and len({sentence.split()[0] for sentence in three}) == 1


def _alike(said: set[str], other: set[str]) -> bool:
    return len(said & other) >= 0.6 * len(said | other) or said <= other
