"""What every proposer owes to the engine.

It runs on each family, on a proposer that has only text, and on the model `server`: against a mock, and against the
real server at TEST_SERVER_URL if that is set.
"""

import os
import re
from contextlib import closing
from threading import Event

import numpy as np
import pytest

from core.attributes.tone import Tone
from core.base.errors import Stopped
from core.base.schema import SERVER_MODEL, FillRequest
from core.base.settings import Settings
from core.decoding.proposer import Ask, Effort, Lead, Proposal, Scorer
from core.decoding.windows import OpenBlank, Window
from core.engine.models import Models
from core.infillers.profile import SPAN_MODEL
from core.infillers.registry import FAMILIES, identify
from core.steering.guided import WindowRequest, fill_windows
from core.steering.sliders import Sliders
from core.text.sentences import sentences, words
from tests.core.mock_server import MockServer

TEXT_ONLY, MOCK_SERVER, REAL_SERVER = "text-only", "mock-server", "real-server"
every_proposer = pytest.mark.parametrize("family", [*FAMILIES, TEXT_ONLY, MOCK_SERVER, REAL_SERVER])
every_family = pytest.mark.parametrize("family", FAMILIES)


class TextOnly:
    """Offers whichever of its stock fills keep the rules. It has no tokens, no scores and no push."""

    profile, version, runtime = SPAN_MODEL, "1", "a list"
    FILLS = ("cat", "dog", "storm", "red", "the big oak", "an old oak tree", "Tom sat down.", "She was home.", "Bad,,")

    def propose(self, asks, stop=None):
        if stop and stop.is_set():
            raise Stopped
        return [
            [
                Proposal(place, rules.finish(fill))
                for place, rules in enumerate(ask.rules(lead, self.profile) for lead in ask.leads)
                for fill in self.FILLS
                if rules.accepts(fill)
            ]
            for ask in asks
        ]


@pytest.fixture
def proposer(family, request):
    if family in FAMILIES:
        yield request.getfixturevalue("proposers")[family]
    elif family == TEXT_ONLY:
        yield TextOnly()
    elif family == MOCK_SERVER:
        with closing(MockServer()) as mock:
            yield Models(Settings(server_url=mock.url)).proposer(SERVER_MODEL)
    elif "TEST_SERVER_URL" in os.environ:
        given = {
            f"server_{name}": os.environ.get(f"TEST_SERVER_{name.upper()}", "") for name in ("url", "model", "key")
        }
        yield Models(Settings(**given, server_timeout=600)).proposer(SERVER_MODEL)
    else:
        pytest.skip("TEST_SERVER_URL is not set")


@pytest.fixture
def model(family, proposer, tiny_engine, monkeypatch, request):
    """The name by which the engine finds the proposer."""
    if family in FAMILIES:
        return request.getfixturevalue("folders")[family]
    monkeypatch.setattr(tiny_engine._models, "proposer", lambda name: proposer)
    return TEXT_ONLY if family == TEXT_ONLY else SERVER_MODEL


def ask(*leads, seed=0, avoid=(), **options):
    windows = [Window((lead, " was bad."), (OpenBlank(0, "word", **options),), 1) for lead in leads or ["The "]]
    return Ask(tuple(map(Lead, windows)), Effort(8, np.random.default_rng(seed)), avoid)


def texts(proposer, asked):
    return [each.text for each in proposer.propose([asked])[0]]


@every_proposer
def test_each_ask_gets_fills_that_keep_the_rules(proposer):
    asks = [ask("The ", "Her "), ask(seed=1)]
    for asked, proposals in zip(asks, proposer.propose(asks), strict=True):
        assert proposals
        assert all(asked.rules(asked.leads[each.lead], proposer.profile).accepts(each.text) for each in proposals)
        assert all(each.fit is None or each.fit.log_probability <= each.fit.join <= 0 for each in proposals)


@every_proposer
def test_the_same_ask_gets_the_same_fills(proposer):
    assert texts(proposer, ask()) == texts(proposer, ask())


@every_proposer
def test_avoided_words_and_dismissed_fills_do_not_come_back(proposer):
    first, second = [text for text in dict.fromkeys(texts(proposer, ask())) if words(text)][:2]
    assert {first, second}.isdisjoint(texts(proposer, ask(avoid=(first,), dismissed=frozenset([second]))))


@every_proposer
def test_it_can_be_stopped(proposer):
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        proposer.propose([ask()], stop)


@every_family
def test_a_scorer_gives_a_log_probability(proposer):
    assert isinstance(proposer, Scorer)
    fit = proposer.score(ask().leads[0].window, ["cat"])
    assert fit.log_probability <= fit.join < 0 < fit.tokens


class Storms:
    """A target with one telling word."""

    strength, cue, aims = 1.0, "", ()

    def word_scores(self):
        return {"storm": 2.0}

    def word_counts(self):
        return {"storm": 50.0}


@every_proposer
def test_it_can_be_steered(family, proposer):
    tone = Tone(("about a storm",) if family in (MOCK_SERVER, REAL_SERVER) else ())  # nothing can push their tokens
    steered_blank = OpenBlank(0, "word", target=Storms(), tone=tone)
    plain_window, window = (
        Window(("The ", " was bad."), (each,), 1) for each in (steered_blank.unsteered, steered_blank)
    )
    asked = [
        WindowRequest(family, (plain_window if tone else window,), Sliders(0.0, 0.0), 1, (), 0),
        WindowRequest(family, (window,), Sliders(1.0, 0.0), 1, (), 0),
    ]
    plain, steered = (result.candidates[0].fills[0] for result in fill_windows(asked, proposer, None, None))
    assert steered.startswith("storm") and not plain.startswith("storm")


@every_proposer
def test_the_engine_fills_every_blank_in_its_form(model, proposer, tiny_engine):
    draft = "Zoë’s [word] sat 🙂 on [phrase: oak]. [sentence] It ran."
    result = tiny_engine.fill(
        FillRequest(draft=draft, model=model, seed=1, candidates=1, options={2: {"max_words": 4}})
    )
    word, phrase, sentence = result.unmodified[0].fills
    assert len(word.split()) == 1
    assert re.search(r"\boak\b", phrase)
    assert sentences(sentence) == [sentence] and sentence[-1] in '.!?"”'
    assert result.versions["model"] == f"{model}@{proposer.version}"


@every_family
def test_a_result_names_the_adapter_and_the_runtime(family, model, tiny_engine):
    versions = tiny_engine.fill(FillRequest(draft="The [word] sat.", model=model, seed=1, candidates=1)).versions
    adapter = identify(model).adapter
    assert versions["model"].endswith(adapter.digest()) if adapter else "+" not in versions["model"]
    assert versions["runtime"] == ("onnxruntime int8 on cpu" if family in ("t5", "lm") else "torch float32 on cpu")


@every_family
def test_beam_search_does_not_depend_on_the_seed(family, folders, tiny_engine):
    def fills(seed, beams):
        request = FillRequest(draft="The ___ sat on ___.", model=folders[family], seed=seed, beams=beams)
        return [candidate.fills for candidate in tiny_engine.fill(request).unmodified]

    assert fills(1, 4) == fills(2, 4)
    assert fills(1, None) != fills(2, None)
