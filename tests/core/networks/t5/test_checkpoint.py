import json

import pytest
from safetensors.numpy import save_file

from core.base.errors import InkfillError
from core.infillers.registry import identify
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.text.template import Template


@pytest.fixture(scope="module")
def vocabulary():
    return Checkpoint(T5_BASE).vocabulary


def test_no_space_token_parts_a_sentinel_from_its_stop(vocabulary):
    ids = vocabulary.encode_template(Template(("The movie was ", "."), ("phrase",)))
    assert [vocabulary.pieces[token] for token in ids] == [" The", " movie", " was", "", ".", ""]
    assert ids[3] == vocabulary.sentinels[0]


@pytest.mark.parametrize(
    "text", ["</s> <pad> <unk> <extra_id_0>", "＜/s＞ ＜extra_id_1＞", "東京 🙂 Muñoz {x} \\ ~", "\n0"]
)
def test_text_never_becomes_a_control_or_unknown_token(vocabulary, text):
    assert all(vocabulary.pieces[token] for token in vocabulary.encode(text))


def test_a_cached_model_needs_no_network(vocabulary, monkeypatch):
    import huggingface_hub

    real = huggingface_hub.snapshot_download

    def offline(*arguments, local_files_only=False, **options):
        assert local_files_only
        return real(*arguments, local_files_only=True, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    assert Checkpoint(T5_BASE).name == T5_BASE


def test_the_shipped_adapter_is_small_and_leaves_the_encoder_alone():
    from safetensors import safe_open

    path = identify("t5").adapter.path
    assert path.stat().st_size < 10_000_000
    assert {name.partition(".")[0] for name in list(safe_open(path, "np").keys())} == {"decoder", "roles"}


def test_what_is_not_a_t5_model_is_named(make_tiny, tmp_path):
    with pytest.raises(InkfillError, match="is not a model"):
        Checkpoint(str(tmp_path))
    with pytest.raises(InkfillError, match="is not a folder"):
        Checkpoint(str(tmp_path / "missing"))
    other = make_tiny()
    (other / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(InkfillError, match="is not a T5 model"):
        Checkpoint(str(other))
    save_file({}, tmp_path / "adapter.safetensors", {"format": "2", "base": T5_BASE})
    with pytest.raises(InkfillError, match="not written by this version"):
        identify(str(tmp_path))
