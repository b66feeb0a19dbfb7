"""Failures whose message is meant for the user: one line that names the cause and what to do."""


class InkfillError(Exception):
    """Shown as it is, without a traceback. The message may quote the user's text, so escape it in a page."""


class Stopped(InkfillError):
    """The caller asked for a running request to stop."""

    def __init__(self, message: str = "Stopped.") -> None:
        super().__init__(message)
