"""The restraints on a chat model's fill as it grows. They are fewer than a small model needs.

Its one bad habit is to skip the gap and copy the text that follows, so that is ruled out token by token.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.decoding.prompts import in_speech
from core.decoding.rules import FillRules, ends_sentence, straighten
from core.decoding.windows import UNFILLED
from core.infillers.protocol import ChatTokens
from core.text.guard import is_profane
from core.text.sentences import ends_in_abbreviation, sentences, word_runs, words

_COPIED_AFTER, _COPIED_BEFORE = 4, 6  # words in a row
_ENOUGH_PARAGRAPH_WORDS = 55
_CROWDED_CHARACTERS = 50
_MALFORMED = re.compile(r'\s\s|\s[,;:.!?]|[,;:!?]{2}|[,;:][.a-zA-Z]|\.\.|""|\bGAP\b|\bMissing:')
# A phrase has run past its end once it has the next word or mark, and then a word unless another blank comes first.
_OVERRUN = re.compile(rf"^(?: [\w'-]+|[,;:])(?:(?= {re.escape(UNFILLED)})|\W+\w+)")
_ADDED_MARKUP = re.compile(r"</|\[[^\W\d]")  # the prompt's own tag, or a form's "[Name]"
_PLAIN = r"""[^\W_]|[ '",.;:!?()%$£€&/°+=—–-]"""


@dataclass(frozen=True)
class TokenClasses:
    """The vocabulary's pieces with straight quotation marks, and sets of them as masks."""

    pieces: list[str]
    printable: np.ndarray
    plain: np.ndarray  # letters, digits and the punctuation of prose
    spaced: np.ndarray  # begins with a space
    opening: np.ndarray  # can begin a fill
    glued: np.ndarray  # goes on with a word or a number
    inner: np.ndarray  # the same, or with a hyphen or an apostrophe
    stop: np.ndarray
    quote: np.ndarray
    closing: np.ndarray  # ends the model's line or its turn
    folded: np.ndarray
    """Maps each token to itself, but one such as ".\\n" to the token without the line end."""
    folded_in_speech: np.ndarray
    """The same, and without a closing quotation mark too."""


@lru_cache(maxsize=2)
def token_classes(vocabulary: ChatTokens) -> TokenClasses:
    pieces = list(map(straighten, vocabulary.pieces))
    ids = {piece: token for token, piece in enumerate(vocabulary.pieces) if piece}

    def matching(pattern: str) -> np.ndarray:
        return np.fromiter(map(bool, map(re.compile(pattern).match, pieces)), bool)

    def folding(ending: str) -> np.ndarray:
        return np.array([ids.get(piece.rstrip(ending), token) for token, piece in enumerate(pieces)])

    closing = matching(r" ?\n")
    closing[vocabulary.end] = True
    return TokenClasses(
        pieces,
        printable=matching(r"[^\n\r\t]+\Z"),
        plain=matching(rf"(?:{_PLAIN})+\Z"),
        spaced=matching(" "),
        opening=matching(r' ?(?:[^\W_]|["$£€(]|\Z)'),
        glued=matching(r"[^\W_]"),
        inner=matching(r"[-']?[^\W_]*\Z"),
        stop=matching(".*[.!?]"),
        quote=matching('.*"'),
        closing=closing,
        folded=folding("\n"),
        folded_in_speech=folding('\n"'),
    )


class ChatForm:
    def __init__(self, rules: FillRules, classes: TokenClasses) -> None:
        self.rules, self.blank, self.roles, self._classes = rules, rules.blank, rules.blank.roles, classes
        self.max_tokens = 8 + 2 * rules.most_words + len(self.roles)
        self.in_speech = in_speech(rules.before) and not self.blank.rewrite
        self.spaced = rules.before.endswith(" ") and not self.blank.rewrite
        """Whether the fill's first token begins with a space."""
        self._usual = classes.printable if self.blank.rewrite else classes.plain
        if self.in_speech or not rules.writes_stop:
            self._usual = self._usual & ~classes.quote
        # Where the draft has no speech, a quotation mark at the start would only wrap the answer.
        self._opening = classes.opening & ~classes.stop & (~classes.quote | ('"' in rules.before + rules.after))
        after = words(rules.after)
        self._next_words = after[:2] if rules.whole else []
        self._overrun = "" if rules.whole else "".join(_OVERRUN.findall(rules.after))
        self.crowded = UNFILLED in rules.after[:_CROWDED_CHARACTERS]
        """Whether another blank follows closely."""
        self._copied_after = _COPIED_AFTER if rules.whole else _COPIED_AFTER - 1
        self._ahead = word_runs(after, self._copied_after)
        self._behind = word_runs(words(rules.before), _COPIED_BEFORE) if rules.whole else set()

    def choices(self, text: str, part: int) -> np.ndarray:
        classes, rules, allowed = self._classes, self.rules, self._usual
        if not text:
            allowed = allowed & (classes.spaced == self.spaced)
            return allowed if self.blank.rewrite else allowed & self._opening
        if self.blank.rewrite:
            return allowed if len(text.split()) < rules.most_words else allowed & ~classes.spaced
        if part and text.endswith(f" {self.blank.keywords[part - 1]}"):
            allowed = allowed & ~classes.glued
        if self.is_closed(text):
            # A full stop may yet turn out to be part of "3.5" or "a.m."
            inner = re.search(r"(?:\d|\b\w)\.$", text)
            return allowed & (classes.quote if text.count('"') % 2 else classes.glued if inner else False)
        if len(text.split()) >= rules.most_words:
            allowed = allowed & (classes.inner | classes.stop | classes.quote) & ~classes.spaced
        may_stop = rules.writes_stop and (part + 1 == len(self.roles) or self.blank.kind == "paragraph")
        if not (may_stop or text[-1].isdigit() or ends_in_abbreviation(f"{text}.", len(text))):
            allowed = allowed & ~classes.stop
        return allowed

    def is_closed(self, text: str) -> bool:
        """Whether the text has come to the end of its last sentence."""
        enough = max(self.rules.least_words, min(_ENOUGH_PARAGRAPH_WORDS, self.rules.most_words - 20))
        full = self.blank.kind != "paragraph" or (len(text.split()) >= enough and len(sentences(text)) > 1)
        return full and ends_sentence(text)

    def admits(self, text: str) -> bool:
        own, said = self.rules.without_keywords(text), words(text)
        if self.rules.capital and own.lstrip(' "')[:1].islower():
            return False
        if said and self.rules.holds_avoided(said[:-1]):
            return False
        if self.blank.rewrite:
            return all(each in self.blank.like for each in _ADDED_MARKUP.findall(text))
        if _MALFORMED.search(own) or any(map(is_profane, words(own)[-2:-1])):
            return False
        if len(self._next_words) > 1 and said[: len(self._next_words)] == self._next_words:
            return False
        if self._overrun and text.endswith(self._overrun):
            return False
        if tuple(said[-self._copied_after :]) in self._ahead or tuple(said[-_COPIED_BEFORE:]) in self._behind:
            return False
        return tuple(said[-4:]) not in word_runs(said[:-1], 4)

    def may_end(self, text: str, part: int) -> bool:
        if text.endswith((" ", "-", "$", "(", ":", ";")):
            return False
        if part + 1 < len(self.roles):
            return bool(text) or not (self.rules.capital and self.blank.keywords[0][0].islower())
        if text.endswith(".") and not self.rules.whole and text[-2].isdigit():
            return False
        if text.endswith(",") and not (self.rules.capital or "," in text[:-1]):
            return False
        return text.count("(") <= text.count(")") and self.rules.accepts(text)
