"""Loading one model holds up no other."""

from threading import Event, Thread

from core.base.schema import FillRequest
from core.engine import models

PATIENCE = 120  # seconds; only a failing test waits this long


def test_a_stalled_download_holds_up_no_other_model(tiny_engine, tiny, monkeypatch):
    stalled, released, waited_out = Event(), Event(), Event()
    identify = models.identify

    def stalling(model):
        if model == "stalls":
            stalled.set()
            released.wait(PATIENCE) or waited_out.set()
        return identify(tiny)

    monkeypatch.setattr(models, "identify", stalling)
    waiting = Thread(target=tiny_engine.fill, args=[FillRequest(draft="The cat was ___.", model="stalls")])
    waiting.start()
    assert stalled.wait(PATIENCE)
    assert tiny_engine.fill(FillRequest(draft="The dog was ___.", model=tiny)).unmodified
    assert not waited_out.is_set()
    released.set()
    waiting.join()
