"""Lists of English function words, negations and numbers, which are treated differently from content words."""

import re

from core.text.sentences import words


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


NEGATIONS = word_set(
    """not no never nothing none nobody nowhere neither nor cannot without hardly barely can't couldn't didn't doesn't
    don't hadn't hasn't haven't isn't shouldn't wasn't weren't won't wouldn't aren't ain't
    dont didnt doesnt isnt wasnt"""
)

DANGLING = word_set("a an the and or but nor my your our their its very than because whose")
"""Words that cannot end a clause."""

FUNCTION_WORDS = (
    NEGATIONS
    | DANGLING
    | word_set(
        """i me mine myself you yours yourself he him his himself she her hers herself it itself we us ours ourselves
        they them theirs themselves this that these those who whom which what where when why how there here
        am is are was were be been being do does did done have has had having will would shall should can could may
        might must i'm i've i'd i'll it's he's she's that's there's we're we've they're you're you'll you've
        of in on at to for from by with about as into onto over under up down out off through between among after
        before during until since while against around upon within across along toward towards
        if then so though although unless whether yet also too just only even still again ever quite rather
        all any both each either every few many more most much other others own same several some such another
        one something anything everything someone anyone everyone now"""
    )
)

_NUMBERS = word_set(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen"""
)


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def is_negated(before: str) -> bool:
    """Whether a word that follows `before` falls under a negation, as in "was not at all"."""
    clause = re.split(r"[,;:.!?]|\b(?:and|but|only)\b", before[-60:])[-1]
    return not NEGATIONS.isdisjoint(words(clause)[-3:])


def is_number(word: str) -> bool:
    return any(character.isdigit() for character in word) or word.lower().partition("-")[0] in _NUMBERS
