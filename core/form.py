"""The rules that a fill keeps, whatever the model would like: its shape, its joins, and what it must not say.

A fill's text is handled as the model writes it, with a leading space. `choices` and `admits` are asked at every
step, so a fill that breaks a rule costs no more than the token that broke it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.english import DANGLING, FUNCTION_WORDS
from core.guard import has_slur, is_profane
from core.infillers.protocol import Tokens
from core.schema import Kind
from core.sentences import ends_in_abbreviation, sentences, word_runs, words
from core.template import Role
from core.windows import UNFILLED, OpenBlank

_WORDS: dict[Kind, tuple[int, int]] = {"word": (1, 1), "phrase": (1, 9), "sentence": (3, 28), "paragraph": (20, 85)}
_PARAGRAPH_SENTENCES = (2, 5)
_ENOUGH_PARAGRAPH_WORDS = 45
_FRESH_WORDS: dict[Kind, int] = {"word": 20, "phrase": 20, "sentence": 6, "paragraph": 14}
"""A content word is not used again within this many words."""
_COPIED_WORDS = 5
_STOPPED = re.compile(r'[.!?]"?$')
_MALFORMED = re.compile(
    r"""[,;:!?][^\W\d]|\.[A-Za-z]{2}|[-,;:.!?'][-,;:.!?']|\s[-,;:.!?'%]|-\s|\s\s|\s"\s|""|\w"\w|\w\$|[a-z]{2}[A-Z]"""
)
_WRONG_ARTICLE = re.compile(
    r"(?:^|\s)(?:[Aa] (?!eu|one|once|and\b|in\b|is\b)[aeio]\w|[Aa]n [bcdfgjklmnpqrstvwyz][a-z])"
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
        return np.array([bool(re.fullmatch(pattern, piece)) for piece in vocabulary.pieces])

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
    def __init__(self, blank: OpenBlank, before: str, after: str, avoid: Sequence[str], vocabulary: Tokens) -> None:
        """`before` and `after` are the window's text on each side of the blank."""
        self.blank, self.roles = blank, blank.roles
        self._classes, self._normalise = _classes(vocabulary), vocabulary.normalise
        before, after = vocabulary.normalise(before), vocabulary.normalise(after)
        self._whole = blank.kind in ("sentence", "paragraph")
        self._stops = self._whole and not blank.asks
        self._quotes = self._stops and not blank.stop and not _inside_quotes(before, after)
        self._capital = self._whole or _begins_sentence(before)
        self._ends_clause = bool(re.match(r"[.,;:!?]|$", after))
        self._last = "".join(re.findall(r"(?<![\w'])[\w']+(?= $)", before[-40:]))
        self._next = "".join(re.findall(r"^ [\w']+", after))

        least, most = _WORDS["phrase" if blank.keywords and blank.kind == "word" else blank.kind]
        if blank.kind == "phrase" and re.match(r"-\w", after):  # the first half of a compound
            most = 1
        given = sum(len(keyword.split()) for keyword in blank.keywords)
        self._most = blank.max_words or max(most + given, 2 * (blank.min_words or 0) if self._whole else 0)
        self._least = blank.min_words or min(least, max(1, self._most // 2))
        self._most = max(self._most, given, self._least + (0 if blank.max_words or self._least == 1 else 4))
        self.max_tokens = 4 + 3 * self._most // 2 + len(self.roles)

        self._keywords = {word for keyword in blank.keywords for word in words(keyword)}
        self._avoid = _avoided(tuple(avoid), vocabulary)
        self._dismissed = {tuple(words(self._normalise(fill))) for fill in blank.dismissed}
        context = f"{before} {UNFILLED} {after}"
        self._copies = word_runs(words(before), _COPIED_WORDS) | word_runs(words(after), _COPIED_WORDS)
        self._previous = sentences(before)[-1:]
        self._neighbours = [set(words(sentence)) for sentence in sentences(before) + sentences(after)]
        self._items = {tuple(words(item)) for item in re.split(r"[,:;.]", context)} if not self._last else set()

    def choices(self, text: str, part: int) -> np.ndarray:
        """Which tokens may come next in the blank's slot number `part`, going by their class alone."""
        classes, role = self._classes, self.roles[part]
        if text.endswith((" ", "-", "$", ' "')):
            return classes.inside
        if not text:
            first = classes.opening & ~classes.lower if self._capital else classes.opening
            return first | classes.quote if self._quotes else first
        unclosed = text.count('"') % 2 == 1
        if self._stops and _ends_sentence(text) and not self._ends_in_keyword(text, part):
            if unclosed:
                return classes.closing_quote
            more = role in ("paragraph", "rest") and not self._paragraph_is_full(text)
            return (classes.opening & ~classes.lower) if more else np.zeros_like(classes.stop)
        allowed = np.zeros_like(classes.stop) if self._ends_in_keyword(text, part) else classes.inside.copy()
        count = len(text.split())
        if count < self._most:
            allowed |= classes.opening | classes.pause
        may_stop = _may_stop(role) and (count >= self._least or role in ("paragraph", "rest"))
        if may_stop or (text[-2:].isalpha() and ends_in_abbreviation(f"{text}.", len(text))):
            allowed |= classes.stop
        if self._quotes and _may_stop(role):
            allowed |= classes.quote
        return allowed

    def admits(self, text: str) -> bool:
        """Whether a fill may begin like this."""
        own = self._without_keywords(text)
        if _MALFORMED.search(own) or (self._capital and own.lstrip(' "')[:1].islower()):
            return False
        if text.startswith((',"', '."', '!"', '?"')) or _WRONG_ARTICLE.search(self._last + text):
            return False
        said = words(text)
        if not said or not text[-1].isalnum():
            return True
        last, earlier = said[-1], said[:-1]
        if last in self._keywords:
            return said.count(last) <= sum(words(keyword).count(last) for keyword in self.blank.keywords)
        if len(last) > 1 and last == (earlier[-1] if earlier else self._last.lower()):
            return False
        if last not in FUNCTION_WORDS and len(last) > 2 and last in earlier[-_FRESH_WORDS[self.blank.kind] :]:
            return False
        if self.blank.kind == "paragraph" and _drones([*self._previous, *sentences(text)][-3:]):
            return False
        if tuple(said[-3:]) in word_runs(earlier, 3) or tuple(said[-_COPIED_WORDS:]) in self._copies:
            return False
        return not (is_profane(last) or (self._avoid and self._avoid.search(" ".join(said))))

    def may_end(self, text: str, part: int) -> bool:
        """Whether the slot may end here: before a keyword, or for good."""
        if text.endswith((" ", "-", "$")):
            return False
        if part + 1 < len(self.roles):
            return bool(text) or not (self._capital and self.blank.keywords[0][0].islower())
        said = words(self._normalise(text))
        if not said or not self._least <= len(text.split()) <= self._most or text.count('"') % 2:
            return False
        if tuple(said) in self._dismissed or has_slur(self._without_keywords(text)):
            return False
        if said[-1] in DANGLING and (self._whole or self._ends_clause) and said[-1] not in self._keywords:
            return False
        if self._whole:
            return self._is_whole(text) and not any(_alike(set(said), other) for other in self._neighbours)
        if text.endswith(",") and not (self._next and self.blank.kind == "phrase") or text.endswith("'"):
            return False
        joined = f" {said[-1]}{self._next}"
        return not (words(self._next) == said[-1:] or _WRONG_ARTICLE.search(joined) or tuple(said) in self._items)

    def finish(self, text: str) -> str:
        """The fill as it goes into the draft."""
        return text.strip().rstrip(".!?") if self.blank.stop else text.strip()

    def _is_whole(self, text: str) -> bool:
        if not self._stops:
            return text[-1].isalnum()
        if not _ends_sentence(text) or (self.blank.stop and not text.endswith(".") and self.blank.stop[0] == "."):
            return False
        count = len(sentences(text))
        return count >= min(_PARAGRAPH_SENTENCES[0], self._most // 10) if self.blank.kind == "paragraph" else count == 1

    def _paragraph_is_full(self, text: str) -> bool:
        count, length = len(sentences(text)), len(text.split())
        enough = length >= _ENOUGH_PARAGRAPH_WORDS or count >= _PARAGRAPH_SENTENCES[1]
        return length >= self._most or (enough and count >= _PARAGRAPH_SENTENCES[0] and length >= self._least)

    def _ends_in_keyword(self, text: str, part: int) -> bool:
        return part > 0 and text.endswith(f" {self.blank.keywords[part - 1]}")

    def _without_keywords(self, text: str) -> str:
        """The writer's own words may have any form."""
        for keyword in self.blank.keywords:
            text = text.replace(f" {keyword}", " Keyword", 1)
        return text


def _may_stop(role: Role) -> bool:
    return role in ("sentence", "paragraph", "tail", "rest")


def _ends_sentence(text: str) -> bool:
    return bool(_STOPPED.search(text)) and not (text[-1] == "." and ends_in_abbreviation(text, len(text) - 1))


def _begins_sentence(before: str) -> bool:
    """Not after a closing quote, which a speech tag follows in lower case."""
    bare = re.sub(r'(?:^| )["\'(]+$', "", before).rstrip()
    return not bare or (bare[-1] in ".!?" and _ends_sentence(bare) and not bare.endswith(UNFILLED))


def _inside_quotes(before: str, after: str) -> bool:
    last = before.rfind('"')
    return after.startswith('"') or last == 0 or (last > 0 and before[last - 1] == " ")


def _drones(three: Sequence[str]) -> bool:
    """Whether three sentences open with the same word."""
    return len(three) == 3 and len({sentence.split()[0] for sentence in three}) == 1


def _alike(said: set[str], other: set[str]) -> bool:
    return len(said & other) >= 0.6 * len(said | other) or said <= other


@lru_cache(maxsize=8)
def _avoided(avoid: tuple[str, ...], vocabulary: Tokens) -> re.Pattern[str] | None:
    """Matches the terms in lower-case words joined by spaces, and as parts of hyphenated or possessive words."""
    terms = [re.escape(term) for each in avoid if (term := " ".join(words(vocabulary.normalise(each))))]
    return re.compile(rf"\b(?:{'|'.join(terms)})\b") if terms else None
