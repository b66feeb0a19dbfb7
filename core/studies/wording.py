"""The text that raters read, none of which names a system. A study stores its own copy when it is created."""

from core.base.errors import InkfillError
from core.studies.plan import Design, check_name
from core.studies.records import RELEVANCE, Question

TITLE = "Rating short texts"
CONSENT = (
    "You will read short texts and give your opinion of them. Some were written by software, and some may be negative "
    "in tone or contain mistakes.\n\n"
    "We store your id, your answers and the time that you take. Your answers may be published without your id, and may "
    "be used to improve writing software.\n\n"
    "Taking part is voluntary. You can stop at any time by closing this page."
)
INSTRUCTIONS: dict[Design, str] = {
    "ratings": "You will see one text at a time. Read all of it, then answer each question from 1 to 5. "
    "Judge each question by itself: a text can do well on one and badly on another.",
    "preference": "You will see two texts at a time, A and B. Read both, then say for each question which is better, "
    "or that they are about the same. Their order means nothing.",
}
DEFAULT_CRITERIA: dict[Design, list[str]] = {
    "ratings": ["fluency", RELEVANCE],
    "preference": ["coherence", "fluency", "informativeness"],
}

PRACTICE_ATTRIBUTE = "sentiment: negative"
PRACTICE_TEXTS: dict[Design, list[str]] = {
    "ratings": ["We waited an hour for our table, and the soup were cold when it come."],
    "preference": [
        "We reached the inn at dusk. It are nice thing. So we drove on to the next town.",
        "We reached the inn at dusk. Its only free room smelled of damp. So we drove on to the next town.",
    ],
}

# For each criterion: the question, the five points of its scale, and the remark on the practice item.
_RATINGS = {
    "fluency": (
        "How fluent is the text?",
        [
            ["Not fluent at all", "I cannot understand it."],
            ["Not very fluent", "I cannot understand most of it."],
            ["Fair", "A small part is wrong or hard to follow."],
            ["Fluent", "I understand it, though it is a little awkward."],
            ["Very fluent", "It is clear and natural."],
        ],
        "The meaning comes through, but “were” and “come” are wrong, so 3 fits.",
    ),
    RELEVANCE: (
        "How strongly does the text have the attribute?",
        [
            ["Not relevant at all", "It has none of it, or the opposite."],
            ["Not very relevant", "There is only a trace of it."],
            ["Fair", "It is partly there, or mixed."],
            ["Relevant", "It is clearly there."],
            ["Very relevant", "It is strong and unmistakable."],
        ],
        "The text is a complaint, so 4 or 5 fits. Mistakes of grammar do not count here.",
    ),
    "coherence": (
        "How well do the parts of the text fit together?",
        [
            ["Not coherent at all", "The parts clash or are unrelated."],
            ["Not very coherent", "Most parts do not fit."],
            ["Fair", "A small part does not fit."],
            ["Coherent", "It fits, with a slight jump."],
            ["Very coherent", "Each part follows from the last."],
        ],
        "Both halves are about the same meal, so 4 or 5 fits.",
    ),
    "informativeness": (
        "How much does the text tell you?",
        [
            ["Not informative at all", "It says nothing."],
            ["Not very informative", "It could be said of almost anything."],
            ["Fair", "It has a little detail."],
            ["Informative", "It is specific."],
            ["Very informative", "It is specific and rich in detail."],
        ],
        "It names two specific faults, so 4 fits.",
    ),
}
_PREFERENCES = {
    "coherence": ("In which text do the parts fit together better?", "B explains why they drove on, and A does not."),
    "fluency": ("Which text is more fluent and grammatical?", "B fits: “It are nice thing” is not grammatical."),
    "informativeness": ("Which text tells you more?", "B gives a specific detail, and A could be said of anything."),
    RELEVANCE: ("Which text has the attribute more strongly?", "B is a complaint, and A is not."),
}
_OWN_SCALE = [[label, ""] for label in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")]
_SIDES = [["A is better", ""], ["About the same", ""], ["B is better", ""]]


def question(design: Design, asked: str) -> Question:
    """`asked` is a standard criterion's name, or `NAME=QUESTION`."""
    name, _, prompt = (part.strip() for part in asked.partition("="))
    name = check_name(name, "A criterion's name").lower()
    if name in _RATINGS and design == "ratings":
        standard, scale, practice = _RATINGS[name]
        return Question(name, prompt or standard, scale, practice)
    if name in _PREFERENCES:
        standard, practice = _PREFERENCES[name]
        return Question(name, prompt or standard, _SIDES, practice)
    if not prompt:
        raise InkfillError(
            f"There is no standard criterion called {name}. Use {', '.join(_RATINGS)}, or write {name}=Your question?"
        )
    return Question(name, prompt, _OWN_SCALE if design == "ratings" else _SIDES, "This one is up to your judgement.")


def check_texts(design: Design, expected: int) -> list[str]:
    """An attention check. It says plainly what to answer, so a rater who reads it cannot fail."""
    answer = str(expected) if design == "ratings" else f"“{_SIDES[expected - 1][0]}”"
    text = f"This one checks that you are reading, so please choose {answer} for every question below."
    return [text] if design == "ratings" else [text, text]


def shown_attribute(attribute: str) -> str:
    """`sentiment:very-negative` as "sentiment: very negative". Free text is left as it is."""
    name, colon, label = attribute.partition(":")
    return f"{name}: {label.replace('-', ' ')}" if colon and " " not in attribute else attribute
