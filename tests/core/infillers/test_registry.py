import shutil
import subprocess
import sys

import pytest
from safetensors.numpy import save_file
from transformers import AutoModel

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.engine.models import Models
from core.infillers import registry
from core.infillers.registry import Source, identify
from core.training.plan import TrainingPlan
from core.training.run import run


def load(model):
    return Models(Settings(device="cpu")).infiller(str(model))


def test_an_adapter_that_names_no_family_is_t5s(tiny, tmp_path):
    save_file({}, tmp_path / "adapter.safetensors", {"format": "1", "base": tiny})
    assert identify(str(tmp_path)).family == "t5"


def test_a_name_means_its_shipped_weights_or_says_how_to_train_them(folders, infillers, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "shipped", lambda family: tmp_path / family)
    with pytest.raises(InkfillError, match="inkfill train --model atip --data"):
        load("atip")
    shutil.copytree(folders["atip"], tmp_path / "atip")
    assert load("atip").version == infillers["atip"].version
    assert identify("atip:a/b") == Source("atip", "a/b")


def test_a_hub_name_is_known_by_its_config(folders, monkeypatch, tmp_path):
    shutil.copy(f"{folders['roberta']}/config.json", tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: str(tmp_path))
    assert identify("someone/model") == Source("roberta", "someone/model")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", '{"model_type": "llama"}', "is a llama model. Those that can fill blanks are: t5, gpt2, bert"),
        ("config.json", "[", "config.json of .* is damaged"),
        ("config.json", None, "is not a model"),
        ("tokenizer.json", "{}", "tokenizer of .* is damaged"),
        ("model.safetensors", "x", "files of .* are damaged"),
        ("model.safetensors", None, "needs config.json, tokenizer.json and safetensors"),
    ],
)
def test_a_bad_folder_gets_one_line(name, content, message, folders, tmp_path):
    folder = shutil.copytree(folders["bert"], tmp_path / "bad")
    (folder / name).rename(folder / "pytorch_model.bin")
    if content:
        (folder / name).write_text(content)
    with pytest.raises(InkfillError, match=message):
        load(folder)


def test_what_a_model_cannot_do_is_named(folders, tmp_path):
    with pytest.raises(InkfillError, match="needs trained weights"):
        load(folders["gpt2"])
    with pytest.raises(InkfillError, match="is not a roberta model"):
        load(f"roberta:{folders['bert']}")
    headless = shutil.copytree(folders["bert"], tmp_path / "headless")
    AutoModel.from_pretrained(headless).save_pretrained(headless)
    with pytest.raises(InkfillError, match="cannot fill blanks: it has no weight cls"):
        load(headless)
    with pytest.raises(InkfillError, match="These can be trained: t5, atip, ilm"):
        run(TrainingPlan(model="bert", data=[tmp_path / "unread.txt"]), tmp_path / "out", print)


def test_the_default_model_imports_no_other_family(pytestconfig):
    program = (
        "import sys, core.engine.models, core.infillers.t5; print({'torch', 'transformers', 'peft'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr


def test_a_name_too_long_for_a_file_is_refused_in_words():
    assert not registry.is_prompted("a" * 300)
    with pytest.raises(InkfillError, match="is not a folder"):
        identify("a" * 300)
