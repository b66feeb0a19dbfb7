"""What `inkfill bench` refuses before it loads a model. The timing itself is too slow for the tests."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--gguf", "model.gguf"], "go with --careful"),
        (["--careful", "--gguf", "missing.gguf"], "cannot be read"),
        (["--careful", "--gguf", "notes.txt"], "is not a GGUF file"),
        (["--careful", "--gguf", "model.gguf"], "needs the package llama-cpp-python"),
    ],
)
def test_a_wrong_peer_is_refused_at_once(inkfill, tmp_path, monkeypatch, arguments, said):
    monkeypatch.setattr("core.evaluation.llama_peer.find_spec", lambda _: None)
    (tmp_path / "notes.txt").write_text("Some notes.")
    (tmp_path / "model.gguf").write_bytes(b"GGUF")
    result = inkfill("bench", *arguments)
    assert result.status and said in " ".join(result.err.split())
