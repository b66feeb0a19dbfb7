"""Failures whose message is meant for the user: one line that names the cause and what to do."""

from collections.abc import Iterable


class InkfillError(Exception):
    """Shown as it is, without a traceback. The message may quote the user's text, so escape it in a page.

    `code` names the kind of failure, for programs. `blanks` holds the indices, from 0, of the blanks that it concerns.
    The message counts them from 1, as in "blank 3".
    """

    def __init__(self, message: str = "", code: str = "refused", blanks: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.blanks = tuple(blanks)

    def __reduce__(self) -> tuple[object, ...]:
        """Errors cross between processes. The default would call `__init__`, whose arguments differ in subclasses."""
        return _restore, (type(self), self.args), self.__dict__


def _restore(kind: type[InkfillError], args: tuple[object, ...]) -> InkfillError:
    return kind.__new__(kind, *args)


class Stopped(InkfillError):
    """The caller asked for a running request to stop."""

    def __init__(self, message: str = "Stopped.") -> None:
        super().__init__(message, "stopped")
