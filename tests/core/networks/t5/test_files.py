"""Downloads that fail, and the folder of converted weights."""

import os
import time

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from core.base.errors import InkfillError
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.networks.t5.network import Encoder
from core.networks.t5.onnx_runtime import UNUSED_DAYS, OnnxRuntime


@pytest.mark.parametrize("fault", [ConnectionError("Network is unreachable"), OSError(28, "No space left on device")])
def test_a_failed_download_names_the_model_and_the_cause(monkeypatch, fault):
    def fail(*_, local_files_only=False, **__):
        raise LocalEntryNotFoundError("not cached") if local_files_only else fault

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    with pytest.raises(InkfillError, match=f"^The model {T5_BASE} could not be downloaded.*{fault.args[-1]}. Check"):
        Checkpoint(T5_BASE)


def test_conversions_that_have_long_been_unused_make_way_for_a_new_one(tiny, make_tiny, tmp_path):
    runtime, long_ago = OnnxRuntime(tmp_path, 1), time.time() - (UNUSED_DAYS + 1) * 86_400
    Encoder(Checkpoint(tiny), runtime)
    [used] = tmp_path.iterdir()
    unused, foreign = tmp_path / "0123456789ab+0123456789ab-decode-1.onnx", tmp_path / "mine.onnx"
    for path in (used, unused, foreign):
        path.touch()
        os.utime(path, (long_ago, long_ago))
    Encoder(Checkpoint(tiny), runtime)
    Encoder(Checkpoint(str(make_tiny())), runtime)
    assert (used.exists(), unused.exists(), foreign.exists()) == (True, False, True)
