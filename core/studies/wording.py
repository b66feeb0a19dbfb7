"""The text that raters read, none of which names a system. A study stores its own copy when it is created."""

from collections.abc import Mapping

from core.base.errors import InkfillError
from core.studies.plan import Design, check_name
from core.studies.records import KEEP, RELEVANCE, Question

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
    "keep": "You will see a writer's draft, and a suggested way to complete or reword it. In a draft, ___ or square "
    "brackets stand for missing words. Imagine that you are that writer, and that you care about the result. Would you "
    "keep the suggestion just as it is? If you would change anything in it, choose the main reason.",
}
DEFAULT_CRITERIA: dict[Design, list[str]] = {
    "ratings": ["fluency", RELEVANCE],
    "preference": ["coherence", "fluency", "informativeness"],
    "keep": [KEEP],
}
KEEP_PROMPT = "Would you keep this as it is?"
REQUEST = ("draft", "task", "goal", "instruction", "note")
"""The parts of an output's origin that raters see in the keep design. They are the same for every system."""

PRACTICE_ATTRIBUTE = "sentiment: negative"
PRACTICE_TEXTS: dict[Design, list[str]] = {
    "ratings": ["We waited an hour for our table, and the soup were cold when it come."],
    "preference": [
        "We reached the inn at dusk. It are nice thing. So we drove on to the next town.",
        "We reached the inn at dusk. Its only free room smelled of damp. So we drove on to the next town.",
    ],
    "keep": ["We reached the inn at dusk. Its only free room were damp. So we drove on to the next town."],
}
PRACTICE_REQUEST = {"draft": "We reached the inn at dusk. ___ So we drove on to the next town."}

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
# The answer KEPT, and then one for each of REASONS.
_KEEP_OPTIONS = [
    ["Yes, just as it is", "It is correct, it fits, and it does what was asked."],
    ["No: the language is wrong", "Its grammar is faulty, or its person, tense or spelling is not the draft's."],
    ["No: it does not follow", "It does not follow from what comes before, or lead to what comes after."],
    ["No: it gets a fact wrong", "It contradicts the draft or the notes, or the wrong person is speaking."],
    ["No: the tone is off", "It lacks the tone that was asked for, or a word is forced in to supply it."],
    ["No: it says nothing", "It is filler, or it repeats what is next to it."],
    ["No: it changes the meaning", "A rewording adds or alters a name, number, date or claim without being asked."],
    ["No: for another reason", ""],
]
_KEEP_PRACTICE = "It fits the story and has the tone, but “were” is wrong. You would have to change it, so 2 fits."
_GOALS = {
    "rephrase": "Say it another way",
    "shorter": "Make it shorter",
    "longer": "Make it longer",
    "simpler": "Make it simpler",
    "correct": "Correct its mistakes",
}


def question(design: Design, asked: str) -> Question:
    """`asked` is a standard criterion's name, or `NAME=QUESTION`."""
    name, _, prompt = (part.strip() for part in asked.partition("="))
    name = check_name(name, "A criterion's name").lower()
    if design == "keep":
        if name != KEEP:
            raise InkfillError(f"The keep design has one question, so it cannot ask about {name}. Use another design.")
        return Question(KEEP, prompt or KEEP_PROMPT, _KEEP_OPTIONS, _KEEP_PRACTICE)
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
    answer = f"“{_SIDES[expected - 1][0]}”" if design == "preference" else str(expected)
    text = f"This one checks that you are reading, so please choose {answer} for every question below."
    return [text, text] if design == "preference" else [text]


def shown_attribute(attribute: str) -> str:
    """Puts a space after the colon of `NAME:LABEL`. Free text is left as it is."""
    return attribute if " " in attribute else attribute.replace(":", ": ", 1)


def asked_for(attribute: str, request: Mapping[str, str]) -> list[list[str]]:
    """Returns what the writer asked for, as a heading and a text for each part that there is."""
    parts = {
        "Task": _GOALS.get(request.get("goal", ""), "Reword it") if request.get("task") == "rewrite" else "",
        "Tone or topic": attribute,
        "Instruction": request.get("instruction", ""),
        "The writer's notes": request.get("note", ""),
    }
    return [[heading, text] for heading, text in parts.items() if text]
