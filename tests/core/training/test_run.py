import math
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from app.cli.main import main
from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.base.settings import Settings
from core.engine.models import Models
from core.evaluation.infilling import bits_per_character
from core.networks.t5.torch_runtime import TorchRuntime
from core.training.data import Examples
from core.training.plan import TrainingPlan
from core.training.run import _sources, run


@pytest.fixture(autouse=True)
def scratch_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INKFILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("INKFILL_THREADS", "1")


@pytest.fixture
def pages(tmp_path):
    random = Random(0)
    lines = [f"The {random.choice(['cat', 'dog'])} {random.choice(['sat', 'ran'])} on a red mat." for _ in range(240)]
    path = tmp_path / "pages.txt"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def plan(tiny, pages):
    return TrainingPlan(
        model=tiny, data=[pages], tokens=12_000, learning_rate=0.01, validations=4, validation_examples=8
    )


def quiet(history):
    pass


@pytest.mark.parametrize("full", [False, True])
def test_the_folder_holds_the_model_that_was_validated(plan, tmp_path, tiny_engine, full):
    out = tmp_path / "out"
    history = run(plan.model_copy(update={"full": full}), out, quiet)
    before, after = history.validation[0][1], history.validation[history.best][1]
    assert after < 0.8 * before
    assert {path.name for path in out.iterdir()} == {"adapter.safetensors", "README.md", "loss.png"}
    assert f"{before:.3f} to {after:.3f}" in (out / "README.md").read_text()

    batches = Examples(_sources(plan)[1], plan, "held out").draw(plan.validation_examples)
    infiller = Models(Settings(), TorchRuntime("cpu", torch.float32)).infiller(str(out))
    assert bits_per_character(infiller, batches[0]) == pytest.approx(after, rel=0.01)
    assert tiny_engine.fill(FillRequest(draft="The ___ sat.", model=str(out))).unmodified

    onward = run(plan.model_copy(update={"model": str(out), "tokens": 1}), tmp_path / "onward", quiet)
    assert onward.validation[0][1] == pytest.approx(after, rel=0.01)


def test_a_killed_run_resumes_to_the_same_weights(plan, tmp_path):
    def kill(history):
        if len(history.validation) == 3:
            raise KeyboardInterrupt

    whole = run(plan, tmp_path / "whole", quiet)
    with pytest.raises(KeyboardInterrupt):
        run(plan, tmp_path / "killed", kill)
    with pytest.raises(InkfillError, match="unfinished run with other data or settings"):
        run(plan.model_copy(update={"seed": 1}), tmp_path / "killed", quiet)
    steps = []
    run(plan, tmp_path / "killed", lambda history: steps.append(history.step))
    assert 1 < steps[0] <= steps[-1] == whole.step
    expected, found = (load_file(tmp_path / name / "adapter.safetensors") for name in ("whole", "killed"))
    assert all(np.array_equal(expected[name], found[name]) for name in expected)


def test_a_run_killed_before_its_first_step_is_not_taken_for_a_finished_one(plan, tmp_path, monkeypatch):
    short = plan.model_copy(update={"tokens": 1})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(torch.optim.AdamW, "zero_grad", lambda *_, **__: 1 / 0)
        run(short, tmp_path / "out", quiet)
    assert (tmp_path / "out" / "adapter.safetensors").exists()
    assert run(short, tmp_path / "out", quiet).step == 1


def test_training_stops_early_and_keeps_the_best(plan, tmp_path):
    ruinous = plan.model_copy(update={"learning_rate": 30.0, "tokens": 40_000, "validations": 20, "patience": 2})
    history = run(ruinous, tmp_path / "out", quiet)
    assert history.tokens < 40_000
    assert len(history.validation) == history.best + 3
    assert all(math.isfinite(bits) for _, bits in history.validation)


def train_on_two_processes(model, pages, out):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", str(free_port()), "-m", "app.cli"]
    train = ["train", "--model", model, "--data", str(pages), "--out", str(out), "--tokens", "1"]
    environment = os.environ | {"INKFILL_DEVICE": "cpu", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        launch + train, env=environment, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done


def test_two_processes_under_accelerate_launch(folders, pages, tmp_path):
    """ILM's format leaves some trainable weights unused, which stops several processes unless they expect it."""
    model = f"ilm:{folders['gpt2']}"
    done = train_on_two_processes(model, pages, tmp_path / "out")
    assert done.stdout.count("Bits per character") == 1

    alone = TrainingPlan(model=model, data=[pages], tokens=1)
    one_step = run(alone, tmp_path / "alone", quiet).tokens
    card = (tmp_path / "out" / "README.md").read_text()
    assert " in 1 steps" in card
    assert int(card.split("The run saw ")[1].split()[0].replace(",", "")) > 1.3 * one_step


def free_port():
    import socket

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Too short.", [], "at least 10 different passages"),
        ("", [], "holds no text"),
        ("Words.", ["--mask-rate", "2"], "mask_rate"),
        ("Words.", ["--masking", "letter"], "'word', 'ngram', 'sentence', 'paragraph' or 'anchors'"),
        ("Words.", ["--share", "1", "--share", "2"], "one --share for each"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, capsys, text, options, message):
    (tmp_path / "a.txt").write_text(text)
    assert main(["train", "--data", str(tmp_path / "a.txt"), "--out", str(tmp_path / "out"), *options]) == 1
    assert message in capsys.readouterr().err


def test_a_finished_model_is_not_overwritten(tiny, pages, tmp_path, capsys):
    command = [
        "train",
        "--model",
        tiny,
        "--data",
        str(pages),
        str(pages),
        "--out",
        str(tmp_path / "o"),
        "--tokens",
        "1",
    ]
    assert main(command) == 0
    assert main(command) == 1
    assert "already holds a trained model" in capsys.readouterr().err
