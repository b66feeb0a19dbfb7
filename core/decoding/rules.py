"""What makes a fill valid, whichever model wrote it: its length, its joins to the draft, and what it must not say.

These rules look at text alone. The restraints that stop a small model from rambling are in `form`.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from core.decoding.windows import UNFILLED, OpenBlank
from core.infillers.profile import Profile
from core.text.english import DANGLING
from core.text.guard import has_slur, is_profane
from core.text.sentences import ends_in_abbreviation, holds_term, sentences, words
from core.text.spelling import both_spellings
from core.text.synonyms import repeats, reverses

LEAST_PARAGRAPH_SENTENCES = 2
WRONG_ARTICLE = re.compile(r"(?:^|\s)(?:[Aa] (?!eu|one|once|and\b|in\b|is\b)[aeio]\w|[Aa]n [bcdfgjklmnpqrstvwyz][a-z])")

_STOPPED = re.compile(r'[.!?]"?$')
_CLOSED = re.compile(r"[.!?…]\W{0,3}$")
_HEADING = re.compile(r"[A-Z](?:\S* ){0,4}\S*(?<=\w)")  # up to five words with no closing mark
_REWRITE_ROOM = 16  # words
_STRAIGHT_QUOTES = str.maketrans("’‘“”„", '\'\'"""')


def straighten(text: str) -> str:
    return text.translate(_STRAIGHT_QUOTES)


class FillRules:
    def __init__(
        self,
        blank: OpenBlank,
        before: str,
        after: str,
        avoid: Sequence[str],
        profile: Profile,
        normalise: Callable[[str], str] = straighten,
    ) -> None:
        """`before` and `after` are the text on each side of the blank. `normalise` spells text as the model does."""
        self.blank, self._normalise = blank, normalise
        self.before, self.after = before, after = normalise(before), normalise(after)
        self.whole = blank.kind in ("sentence", "paragraph")
        self.writes_stop = self.whole and not blank.asks
        self.capital = (self.whole or _begins_sentence(before)) and not (blank.rewrite and blank.like[:1].islower())
        self.word_before = "".join(re.findall(r"(?<![\w'])[\w']+(?= $)", before[-40:]))
        self._word_after = "".join(re.findall(r"^ [\w']+", after))
        self._ends_clause = bool(re.match(r"[.,;:!?]|$", after))
        self._odd_quotes = bool(blank.rewrite and straighten(blank.like).count('"') % 2)
        self.keyword_words = {word for keyword in blank.keywords for word in words(keyword)}
        self._avoid = _avoided(tuple(avoid), normalise)
        self._dismissed = {tuple(words(each)) for fill in blank.dismissed for each in both_spellings(normalise(fill))}

        least, most = profile.usual_words["phrase" if blank.keywords and blank.kind == "word" else blank.kind]
        if blank.rewrite:
            least, most = 1, 2 * len(blank.like.split()) + _REWRITE_ROOM
        if blank.kind == "phrase" and re.match(r"-\w", after):  # the first half of a compound
            most = 1
        given = sum(len(keyword.split()) for keyword in blank.keywords)
        most = blank.max_words or max(most + given, 2 * (blank.min_words or 0) if self.whole else 0)
        self.least_words = least = blank.min_words or min(least, max(1, most // 2))
        self.most_words = max(most, given, least + (0 if blank.max_words or least == 1 else 4))

    def accepts(self, fill: str) -> bool:
        """Whether a finished fill keeps every rule. A sentence has its own closing mark here, as before `finish`."""
        text = f" {self._normalise(fill).strip()}"
        own = self.without_keywords(text)
        if "\n" in text or (self.capital and own.lstrip(' "')[:1].islower()):
            return False
        if not all(holds_term(fill, keyword) for keyword in self.blank.keywords):
            return False
        said = words(own)
        if any(map(is_profane, said)) or self.holds_avoided(said) or WRONG_ARTICLE.match(self.word_before + text):
            return False
        return self.may_end(text)

    def holds_avoided(self, said: Sequence[str]) -> bool:
        return bool(self._avoid and self._avoid.search(" ".join(said)))

    def may_end(self, text: str) -> bool:
        """Whether the text, which has a leading space, is a whole fill that joins what follows."""
        said = words(self._normalise(text))
        if not said or not self.least_words <= len(text.split()) <= self.most_words:
            return False
        if self._left_open(text).count('"') % 2 != self._odd_quotes:
            return False
        if tuple(said) in self._dismissed or has_slur(self.without_keywords(text)):
            return False
        if said[-1] in DANGLING and (self.whole or self._ends_clause) and said[-1] not in self.keyword_words:
            return False
        if self.blank.like and not self._may_replace(self.blank.like, text):
            return False
        if self.whole:
            return self._is_whole(text)
        if text.endswith(",") and not (self._word_after and self.blank.kind == "phrase") or text.endswith("'"):
            return False
        return not (words(self._word_after) == said[-1:] or WRONG_ARTICLE.search(f" {said[-1]}{self._word_after}"))

    def finish(self, text: str) -> str:
        """The fill as it goes into the draft, which may already have the closing mark. A heading gains none."""
        text = self._left_open(text.strip())
        if self.blank.rewrite and _HEADING.fullmatch(self.blank.like):
            return text.removesuffix(".")
        return text.rstrip(".!?") if self.blank.stop else text

    def without_keywords(self, text: str) -> str:
        """The text with a plain word in place of each keyword, since the writer's own words may have any form."""
        for keyword in self.blank.keywords:
            text = text.replace(f" {keyword}", " Keyword", 1)
        return text

    def _left_open(self, text: str) -> str:
        """A model closes a speech that goes on in the draft's next sentence, so that closing mark is taken off."""
        runs_on = self._odd_quotes and not straighten(self.blank.like).endswith('"')
        plain = straighten(text)
        return text[:-1] if runs_on and plain.endswith('"') and plain.count('"') % 2 == 0 else text

    def _may_replace(self, old: str, text: str) -> bool:
        """New words are not the old ones again, though a correction or an instruction may find nothing to change."""
        if not (rewrite := self.blank.rewrite):
            return self.whole or bool(self.blank.keywords) or not (repeats(old, text) or reverses(old, text))
        if any(text.count(tag) != 1 for tag, _ in rewrite.stand_ins):
            return False
        return self.blank.corrects or bool(self.blank.instruction) or words(old) != words(text)

    def _is_whole(self, text: str) -> bool:
        if not self.writes_stop:
            return text[-1].isalnum()
        if self.blank.rewrite:  # it may join or split sentences, and a heading needs no closing mark
            return not ends_sentence(straighten(self.blank.like)) or bool(_CLOSED.search(text))
        if not ends_sentence(text) or (self.blank.stop and not text.endswith(".") and self.blank.stop[0] == "."):
            return False
        count = len(sentences(text))
        if self.blank.kind == "paragraph":
            return count >= min(LEAST_PARAGRAPH_SENTENCES, self.most_words // 10)
        return count == 1


def ends_sentence(text: str) -> bool:
    return bool(_STOPPED.search(text)) and not (text[-1] == "." and ends_in_abbreviation(text, len(text) - 1))


def _begins_sentence(before: str) -> bool:
    """A closing quotation mark does not count as a sentence's end, because a speech tag follows it in lower case."""
    bare = re.sub(r'(?:^| )["\'(]+$', "", before).rstrip()
    return not bare or (bare[-1] in ".!?" and ends_sentence(bare) and not bare.endswith(UNFILLED))


@lru_cache(maxsize=8)
def _avoided(avoid: tuple[str, ...], normalise: Callable[[str], str]) -> re.Pattern[str] | None:
    """Matches the terms in lower-case words joined by spaces, and as parts of hyphenated or possessive words."""
    spelt = [spelling for each in avoid for spelling in sorted(both_spellings(normalise(each)))]
    terms = [re.escape(term) for each in spelt if (term := " ".join(words(each)))]
    return re.compile(rf"\b(?:{'|'.join(terms)})\b") if terms else None
