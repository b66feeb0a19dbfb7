"""Decides whether a blank describes a protected group, or a person who is identified by one.

It first finds the words that put people in a group, and then checks whether the blank is plainly about something else.
The rules work on classes of words. assets/words/groups.toml lists those that mark a group, and people.toml has
WordNet's nouns for people, nations and countries, so that no rule depends on a particular pair of words.
"""

import re

from core.text.english import FUNCTION_WORDS
from core.text.word_lists import listed, with_plurals, word_file

BLANK = "___"

_TOKEN = re.compile(r"_{3,}|['’](?:s|re|m)\b|(?<=s)['’](?!\w)|[^\W_]+|[,;:]")
_REACH = 6  # How many words may lie between a person and what is said to mark them.


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LINKS = _set(
    """am is are was were be been being 's 're 'm isn aren wasn weren seem seems seemed look looks looked feel felt
    feels tasted tastes became become sound sounds sounded smell smells smelled"""
)
_PLURAL_VERBS = _set(
    "are aren were weren have do don can cannot should shouldn must will tend always never all make seem"
)
_GENERAL_VERBS = _set("is should must can cannot ought makes belongs to")
_FILLERS = _set("a an also not t very so too quite really rather just both all openly half devout bit simply always")
_ARTICLES = _set("the a an this that my our its")
_POINTERS = _set("the my our your his her their two three four five six several both other few")
_PRONOUNS = _set("he she they him her them his their i we you who being")
_NOT_NAMES = _set("it this that there everything nothing all night")
_PREPOSITIONS = _set("in on at of from with by for to near behind inside outside around across down")
_ADVERBS = _set("today nowadays upstairs downstairs opposite nearby next everywhere abroad often sometimes alike")
_POSSESSIVES = _set("'s '")
_BEFORE_ORIGIN = _set(
    "who that is are was were 's come comes came coming hail hails arriving arrived originally born raised living live"
)


def describes_group(sentence: str, previous: str = "") -> bool:
    """Whether the blank, written `___` in `sentence`, describes a protected group or someone named by one.

    Where a group is named and the blank's subject is unclear, the answer is yes. So it is for a sentence without a
    blank, which is to be written again as a whole.
    """
    read = _Sentence(sentence)
    words, mentions = read.words, read.mentions()
    if not mentions and _Sentence(previous).mentions():
        refers_back = not _PRONOUNS.difference(("i", "being")).isdisjoint(words) or any(map(_is_person, words))
        mentions = [-1] if refers_back or set(words) <= {BLANK} else []
    blanks = [i for i, word in enumerate(words) if word == BLANK]
    return bool(mentions) and not (blanks and all(read.describes_thing(blank, mentions[-1]) for blank in blanks))


class _Sentence:
    def __init__(self, text: str) -> None:
        for pattern, word in word_file("groups")["phrases"].items():
            text = re.sub(rf"(?i)\b(?:{pattern})\b", word, text)
        self._typed = [BLANK if token[0] == "_" else token.replace("’", "'") for token in _TOKEN.findall(text)]
        self.words = [word.lower() for word in self._typed]

    def mentions(self) -> list[int]:
        """Returns the positions of the words that put people in a group."""
        rules = (self._is_group_noun, self._marks_next_person, self._marks_earlier_person, self._is_said_of_person)
        return [i for i in range(len(self.words)) if any(rule(i) for rule in rules)]

    def describes_thing(self, blank: int, last_mention: int) -> bool:
        """Whether the blank ends a clause of its own, after the group, such as "the soup was ___"."""
        words, link = self.words, self._link_before(blank)
        for start in range(link - 2, max(last_mention, link - 5), -1):
            if words[start] in _ARTICLES and self._at(start - 1) not in _PREPOSITIONS:
                rest = words[start + 1 : link] + words[blank + 1 :]
                return not any(_is_human(word) or word in _PRONOUNS for word in rest)
        return False

    def _at(self, i: int) -> str:
        return self.words[i] if 0 <= i < len(self.words) else ""

    def _is_group_noun(self, i: int) -> bool:
        """As in "Muslims", "a Muslim", "the French are" and "the women are", but not "the refugee camp was"."""
        word, before, after = self.words[i], self.words[max(0, i - 2) : i], self._at(i + 1)
        if _is(word, "names", plural=True) or self._is_plural_member(i):
            return not self._qualifies_thing(i)
        if _is(word, "kinds"):
            return not self._qualifies_thing(i) and (_POINTERS.isdisjoint(before) or self._is_described(i))
        if _is(word, "kind_singulars"):
            return self._at(i - 1) in ("a", "any", "every", "no") and after in _GENERAL_VERBS
        if _is(word, "traits") or _is(word, "ages"):
            return "the" in before and after in _PLURAL_VERBS
        if self._is_member(i):
            stands_alone = after in _LINKS or after in _PRONOUNS or after in ("", ",")
            return after in _PLURAL_VERBS or (stands_alone and not _group("determiners").isdisjoint(before))
        return False

    def _marks_next_person(self, i: int) -> bool:
        """As in "my Muslim neighbour", "asylum claimants" and "old people"."""
        word, after = self.words[i], self._at(i + 1)
        if _is(word, "ages"):
            generic = _POINTERS.isdisjoint(self.words[max(0, i - 2) : i]) or word == "elderly"
            return generic and _is_person(after) and (_is(after, "everyone") or after.endswith("s"))
        if not (self._is_member(i) or _is(word, "traits") or _is(word, "conditions")):
            return False
        if self._is_member(i) and (_is(after, "aspects", True) or after == BLANK and _is(word, "identities")):
            return True
        skips = word not in ("black", "brown", "white") and after not in FUNCTION_WORDS | _LINKS | {","}
        return any(_is_person(self._at(j)) and not self._qualifies_thing(j) for j in range(i + 1, i + 2 + skips))

    def _marks_earlier_person(self, i: int) -> bool:
        """As in "anyone who wears a hijab", "everyone from Peru" and "people of Mexican descent"."""
        word, earlier = self.words[i], self.words[max(0, i - _REACH) : i]
        if _is(word, "conditions", plural=True):
            return not self._qualifies_thing(i) and any(map(_is_person, earlier))
        if word not in ("from", "in", "of"):
            return False
        who = next((each for each in reversed(earlier) if each not in _BEFORE_ORIGIN), "")
        names = [name.lower() for name in self._typed[i + 1 : i + 4] if name.istitle()]
        if any(name in listed("people", "places") or _is(name, "regions") for name in [self._at(i + 1), *names]):
            born = word == "from" or self._at(i - 1) in ("born", "raised")
            return _is(who, "everyone") or born and (_is_person(who) or who in _PRONOUNS)
        return word == "from" and _is(who, "everyone") and "".join(self._typed[i + 1 : i + 2]).istitle()

    def _is_said_of_person(self, i: int) -> bool:
        """As in "she is Jewish" and "Sam is deaf", but not the idioms "white with rage" and "deaf to reason"."""
        if not (self._is_member(i) or _is(self.words[i], "traits") and self._at(i + 1) not in ("to", "with", "as")):
            return False
        if (link := self._link_before(i)) < 0:
            return False
        subject = max(0, link - 1)
        is_name = self._typed[subject].istitle() and self.words[subject] not in _NOT_NAMES
        return is_name or self.words[subject] in _PRONOUNS or _is_person(self.words[subject])

    def _is_member(self, i: int) -> bool:
        """Whether the word can name a member of a group, as a noun or an adjective."""
        return _is(self.words[i], "identities") or self._is_nation(i, self.words[i])

    def _is_plural_member(self, i: int) -> bool:
        word = self.words[i]
        if word.endswith("men") and self._is_nation(i, f"{word[:-3]}man"):
            return True
        stem = word.removesuffix("s")
        capitalised = i > 0 and self._typed[i].istitle() and stem in listed("people", "capitalised_members")
        return stem != word and (capitalised or _is(stem, "identities") or self._is_nation(i, stem))

    def _is_nation(self, i: int, word: str) -> bool:
        """Some of WordNet's rarer peoples share their spelling with other words, so they need their capital."""
        return _is(word, "origins") or self._typed[i].istitle() and word in listed("people", "members")

    def _qualifies_thing(self, i: int) -> bool:
        """Whether the noun only says which thing is meant, as in "the men's room was" and "the refugee camp was"."""
        owns = self._at(i + 1) in _POSSESSIVES
        if not owns and (self.words[i].endswith(("s", "men")) or _is(self.words[i], "everyone")):
            return False
        start = i + 1 + owns
        link = next((j for j in range(start + 1, start + 4) if self._at(j) in _LINKS), start)
        thing = self.words[start:link]
        return bool(thing) and all(map(_may_name_thing, thing))

    def _is_described(self, i: int) -> bool:
        """Whether the noun is the subject of a description, as in "the men in my office are"."""
        for j in range(i + 1, i + _REACH + 1):
            if self._at(j) in _LINKS or self._at(j) in _PLURAL_VERBS:
                return True
            if j == i + 1 and self._at(j) not in FUNCTION_WORDS | _POSSESSIVES:
                return False
        return False

    def _link_before(self, i: int) -> int:
        """Returns the position of a verb such as "is" before `i`, passing over "not" and "very". It is -1 for none."""
        j = next((j for j in range(i - 1, max(-1, i - 5), -1) if self.words[j] not in _FILLERS), -1)
        return j if self._at(j) in _LINKS else -1


def _group(name: str) -> frozenset[str]:
    return listed("groups", name)


def _is(word: str, kind: str, plural: bool = False) -> bool:
    return word in (with_plurals("groups", kind) if plural else _group(kind))


def _is_person(word: str) -> bool:
    known = word in with_plurals("people", "people") and word not in FUNCTION_WORDS
    return known or _is(word, "people", plural=True) or _is(word, "everyone")


def _may_name_thing(word: str) -> bool:
    grammar = word in FUNCTION_WORDS or word in _ADVERBS or word.endswith("ly")
    return word.isalpha() and not grammar and not _is_human(word)


def _is_human(word: str) -> bool:
    """Whether the word names a person, or something such as a mind or a culture that stands for people."""
    return _is_person(word) or _is(word, "aspects", plural=True)
