import pickle

import pytest

from core.base.errors import InkfillError, Stopped
from core.files.tables import BadRow


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (InkfillError("No."), ("No.", "refused", ())),
        (InkfillError("Nothing fits blank 3.", "nothing-fits", [2]), ("Nothing fits blank 3.", "nothing-fits", (2,))),
        (Stopped(), ("Stopped.", "stopped", ())),
        (BadRow("a.csv", 4, "it is empty."), ("a.csv, line 4: it is empty.", "refused", ())),
    ],
)
def test_an_error_crosses_to_another_process_whole(error, expected):
    copy = pickle.loads(pickle.dumps(error))
    assert type(copy) is type(error)
    assert (str(copy), copy.code, copy.blanks) == expected
