"""Lets a small chat model stand for the default one, which is too large for the tests."""

from dataclasses import replace

from core.engine import careful
from core.infillers import registry
from core.infillers.registry import FAMILIES, shipped

SMALL_CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def stand_in(monkeypatch, checkpoint=SMALL_CHAT):
    """Makes `lm` and `careful` mean this hub name or folder, in this process. It claims to need 1 MB of everything."""
    monkeypatch.setitem(FAMILIES, "lm", replace(FAMILIES["lm"], base=str(checkpoint)))
    # The adapter that ships is the default checkpoint's.
    monkeypatch.setattr(registry, "shipped", lambda family: shipped("none" if family == "lm" else family))
    for name in ("MEMORY_BYTES", "DOWNLOAD_BYTES", "CONVERTED_BYTES"):
        monkeypatch.setattr(careful, name, 1_000_000)
