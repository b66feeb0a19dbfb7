import math
from random import Random

import numpy as np
import pytest

from core.base.errors import InkfillError
from core.workshop.topics import inverted_rbo, npmi


def test_npmi_on_cases_worked_by_hand():
    assert npmi(np.array([[1, 1], [0, 0]])) == pytest.approx(1)
    assert npmi(np.array([[1, 0], [0, 1]])) == -1
    assert npmi(np.array([[1, 1], [1, 0], [0, 1], [0, 0]])) == pytest.approx(0)
    assert npmi(np.array([[1, 1], [1, 0], [0, 0], [0, 0]])) == pytest.approx(math.log(2) / math.log(4))


def test_inverted_rbo_on_cases_worked_by_hand():
    assert inverted_rbo([[1, 2, 3], [1, 2, 3]]) == pytest.approx(0)
    assert inverted_rbo([[1, 2, 3], [4, 5, 6]]) == 1
    # Agreement is 0 at depth 1 and 1 at depth 2: 0.5 * (0 + 0.5) + 0.25.
    assert inverted_rbo([[1, 2], [2, 1]], 0.5) == pytest.approx(0.5)


def test_topics_are_found_renamed_merged_and_made_an_attribute(workshop):
    subjects = (
        "harbour sail tide anchor wave boat shore mast kelp reef brine",
        "barn plough wheat cattle tractor harvest fence hay silo barley goat",
        "subway traffic tower avenue taxi office crowd pavement tram kiosk plaza",
    )
    random = Random(0)
    discovery = workshop.discover([" ".join(random.sample(each.split(), 7)) for each in subjects for _ in range(60)])
    assert len(discovery.topics) == 3
    assert all(any(set(topic.words) <= set(each.split()) for each in subjects) for topic in discovery.topics)
    assert [trial.topics for trial in discovery.trials] == [2, 3, 4, 5, 6]
    names = ["At Sea" if topic.words[0] in subjects[0].split() else "on land" for topic in discovery.topics]
    made = workshop.create_from_topics("setting", discovery, names)
    assert made.labels == ["at-sea", "on-land"]
    assert made.accuracy > 0.9
    with pytest.raises(InkfillError, match="at least two topics"):
        workshop.create_from_topics("one", discovery, ["a", "", "a"])


def test_too_little_text(workshop, rows):
    with pytest.raises(InkfillError, match="too few texts"):
        workshop.discover([rows[0].text] * 99)
    with pytest.raises(InkfillError, match="from 2 to 9"):
        workshop.discover([row.text for row in rows], 10)
    with pytest.raises(InkfillError, match="too few English words"):
        workshop.discover([str(number) for number in range(99)])
