import json
from contextlib import closing
from random import Random

import pytest

from core.base.errors import InkfillError
from core.networks.fetching import fetch, fetched, fetched_bytes, is_fetched
from tests.core.mock_hub import NAME, mock_hub

SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
SIZE = 3_000_000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text('{"model_type": "llama"}')
    (folder / "tokenizer.json").write_text("{}")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": dict(enumerate(SHARDS))}))
    for name in SHARDS:
        (folder / name).write_bytes(Random(name).randbytes(SIZE))
    with mock_hub(folder, tmp_path / "hub", monkeypatch) as hub:
        yield hub


def fetch_until(size):
    with closing(fetch(NAME)) as progress:
        return next(done for done, _ in progress if done > size)


def is_exact(hub):
    return [path.read_bytes() for path in fetched(NAME).weight_files] == [hub.files[name] for name in SHARDS]


def test_progress_rises_to_the_total_and_nothing_is_fetched_twice(hub):
    assert (is_fetched(NAME), fetched_bytes(NAME), hub.asked) == (False, 0, [])
    progress = list(fetch(NAME))
    assert progress == sorted(progress) and len(progress) > 4 and progress[-1] == (2 * SIZE, 2 * SIZE)
    assert is_exact(hub) and list(fetch(NAME)) == [] and len(hub.asked) == 2


@pytest.mark.parametrize("resumes", [True, False])
def test_a_stopped_download_goes_on_from_where_it_was(hub, resumes):
    done = fetch_until(SIZE)
    assert not is_fetched(NAME) and fetched_bytes(NAME) == done < 2 * SIZE  # one whole file of two is not the model
    hub.resumes = resumes
    assert is_exact(hub)
    assert hub.asked[2:] == [(SHARDS[1], done - SIZE if resumes else 0)]


def test_a_second_download_waits_for_the_first(hub):
    first, second = fetch(NAME), fetch(NAME)
    done = next(done for done, _ in first if done)
    assert [next(second), next(second)] == [(done, 2 * SIZE)] * 2 and len(hub.asked) == 1
    first.close()
    list(second)
    assert is_exact(hub)


@pytest.mark.parametrize(
    ("alter", "said", "kept"),
    [(lambda data: data[::-1], "arrived damaged", 0), (lambda data: data[:1000], "closed early", 1000)],
)
def test_a_faulty_download_is_never_taken_for_the_model(hub, alter, said, kept):
    hub.alter = alter
    with pytest.raises(InkfillError, match=said):
        fetched(NAME)
    assert (is_fetched(NAME), fetched_bytes(NAME)) == (False, kept)
    hub.alter = lambda data: data
    assert is_exact(hub)
