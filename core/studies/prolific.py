"""What Inkfill knows of Prolific: the ids in a participant's link, and the address that takes them back.

A study on Prolific has a completion code for each way in which it can end. The participant's browser hands the code
over by opening Prolific's completion URL, so Inkfill's server never contacts Prolific.
"""

from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode

COMPLETION_URL = "https://app.prolific.com/submissions/complete"
LINK_PARAMETERS = "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


@dataclass(frozen=True)
class Prolific:
    study: str
    session: str


def completion_url(code: str) -> str:
    """Returns the address that submits this code, or "" if there is no code."""
    return code and f"{COMPLETION_URL}?{urlencode({'cc': code_in(code)})}"


def code_in(typed: str) -> str:
    """Prolific offers researchers both the code and its whole URL to copy, so either may be given."""
    address, _, query = typed.partition("?")
    return parse_qs(query).get("cc", [typed])[0] if address == COMPLETION_URL else typed
