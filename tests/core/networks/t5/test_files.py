"""Downloads that fail, and the folder of converted weights."""

import os
import shutil
import time

import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from core.base.errors import InkfillError
from core.networks.converted import UNUSED_DAYS
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.networks.t5.network import Encoder
from core.networks.t5.onnx_runtime import OnnxRuntime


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
    [used] = tmp_path.glob("*/")
    unused = shutil.copytree(used, tmp_path / "unused")
    loose, foreign = tmp_path / "0123456789ab+0123456789ab-decode-1.onnx", tmp_path / "mine.onnx"
    for path in (*used.iterdir(), *unused.iterdir(), loose, foreign):
        path.touch()
        os.utime(path, (long_ago, long_ago))
    Encoder(Checkpoint(tiny), runtime)
    Encoder(Checkpoint(str(make_tiny())), runtime)
    assert [path.exists() for path in (used, unused, loose, foreign)] == [True, False, False, True]


def zero_some_weights(graph):
    with graph.open("r+b") as file:
        file.seek(graph.stat().st_size // 2)
        file.write(bytes(512))


def kill_while_writing(graph):
    os.truncate(graph, 1000)
    graph.with_name("checksums.json").unlink()


@pytest.mark.parametrize("damage", [zero_some_weights, kill_while_writing, os.unlink])
def test_a_damaged_conversion_is_made_again(tiny, tmp_path, damage):
    def encode():
        return Encoder(Checkpoint(tiny), OnnxRuntime(tmp_path, 1))([[5, 6, 7]])[0]

    expected, files = encode(), sorted(tmp_path.rglob("*"))
    [graph] = tmp_path.rglob("*.onnx")
    sound = graph.read_bytes()
    damage(graph)
    assert np.array_equal(encode(), expected)
    assert graph.read_bytes() == sound and sorted(tmp_path.rglob("*")) == files


def test_a_runtime_that_cannot_load_a_sound_graph_is_named(tiny, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise Exception("Could not find an implementation for QuantizeLinear(23)")

    monkeypatch.setattr("onnxruntime.InferenceSession", refuse)
    with pytest.raises(InkfillError, match="undamaged.*upgrade onnxruntime.*QuantizeLinear"):
        Encoder(Checkpoint(tiny), OnnxRuntime(tmp_path, 1))
