"""The baselines' networks, on tiny models: what the conformance tests do not ask of every family."""

import json
import re
import shutil
from importlib import import_module
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from app.cli.main import main
from core.base.errors import InkfillError
from core.base.settings import Settings
from core.engine.models import Models
from core.evaluation import baselines
from core.evaluation.infilling import bits_per_character
from core.infillers import registry
from core.infillers.baselines import tcvae
from core.infillers.baselines.inset import gaps_in
from core.infillers.baselines.inset_vectors import Gap
from core.infillers.baselines.rows import split
from core.infillers.protocol import Move
from core.infillers.registry import Source, identify
from core.text.template import Example, Template
from core.training.baselines import inset, scratch
from core.training.data import Examples
from core.training.masking import mask
from core.training.plan import TrainingPlan
from core.training.run import _sources, run

families = pytest.mark.parametrize("family", ["self-attn", "tcvae", "inset", "seq2seq"])

# A sentence around two keywords, one of its slots empty; then a phrase and a word in one later sentence.
TEMPLATE = Template(
    ("Tom ran. ", " storm", " oak", " It was bad. The ", " sat on a ", "."), ("lead", "link", "tail", "phrase", "word")
)
EXAMPLE = Example(TEMPLATE, ("The big", "", " tree.", "red cat", "mat"))
SHORT = Example(Template(("She ", "."), ("phrase",)), ("ran home",))


def story(random):
    who, what = random.choice(["cat", "dog", "tree", "storm"]), random.choice(["red", "big", "good", "bad"])
    place = random.choice(["mat", "oak", "home", "rain"])
    return f"The {who} was {what}. The {who} sat on a {place}. Tom ran on the {place}. It is {what}. She ran home."


STORIES = [story(Random(seed)) for seed in range(60)]


@pytest.fixture
def stories(tmp_path):
    path = tmp_path / "stories.jsonl"
    path.write_text("\n".join(json.dumps({"text": text}) for text in STORIES))
    return path


def load(model):
    return Models(Settings(device="cpu")).infiller(str(model))


def trainable(folder):
    source = identify(folder)
    return import_module(registry.FAMILIES[source.family].training).trainable(source, STORIES)


def quiet(history):
    pass


def test_a_template_is_split_at_its_sentences():
    assert split(TEMPLATE) == [
        Template(("Tom ran.",), ()),
        Template(("", " storm", " oak", ""), ("lead", "link", "tail")),
        Template(("It was bad.",), ()),
        Template(("The ", " sat on a ", "."), ("phrase", "word")),
    ]
    assert gaps_in(TEMPLATE) == [
        Gap(((-1, "Tom ran."), (1, "It was bad.")), ("storm", "oak")),
        Gap(((-3, "Tom ran."), (-1, "It was bad.")), ("sat",)),
    ]


def test_the_sentences_of_any_example_are_those_of_its_passage():
    text = 'Mr. Fox ran home. "Is it rain?" she said. It was, and a big storm came! The oak fell on his well-made hut.'
    for seed in range(200):
        example = mask(text, ["word", "ngram", "sentence", "paragraph"], 0.3, Random(seed))
        assert " ".join(sentence for sentence, _ in inset._completed(example)).replace(" ", "") == text.replace(" ", "")


@families
def test_cached_steps_give_what_one_pass_gives(family, infillers):
    infiller, found = infillers[family], []
    steps, end = infiller.begin(TEMPLATE), infiller.vocabulary.end
    move = steps.first
    for fill, role in zip(EXAMPLE.fills, TEMPLATE.roles, strict=True):
        for token in [*infiller.vocabulary.encode_fill(fill, role), end]:
            rivals = [move._replace(token=70 + len(found))] if found else []
            following = steps.follow([*rivals, move])[-1]
            found.append(following.log_probabilities[following.tokens.tolist().index(token)])
            move = Move(following.node, token, move.slot + (token == end))
    assert found == pytest.approx([each for slot in infiller.log_probabilities(EXAMPLE) for each in slot], abs=1e-4)


@families
def test_no_token_sees_those_after_it(family, infillers):
    other = Example(TEMPLATE, ("The big", "", " tree.", "red dog", "home"))
    one, two = (sum(infillers[family].log_probabilities(example), []) for example in (EXAMPLE, other))
    assert one[:8] == pytest.approx(two[:8], abs=1e-6)  # up to and with "red"
    assert abs(one[9] - two[9]) > 1e-5  # the end after "cat" or "dog"


@pytest.mark.parametrize("family", ["self-attn", "inset", "seq2seq"])
def test_a_batch_is_validated_as_its_examples_are_filled(family, folders, infillers):
    expected = -sum(sum(slot) for example in (EXAMPLE, SHORT) for slot in infillers[family].log_probabilities(example))
    assert trainable(folders[family]).held_out([EXAMPLE, SHORT]).nats.item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", ["new", "no-latent", "no-sharing", "neither"])
def test_tcvae_and_its_ablations_see_the_answer_only_through_z(shape, small_shapes, tmp_path, monkeypatch):
    monkeypatch.setattr(tcvae, "_draw", lambda normal, key: torch.ones_like(normal.loc))
    model = scratch.trainable(Source("tcvae", shape), STORIES)
    model.export(tmp_path)
    nats, divergence, _ = model.network.bound([EXAMPLE, SHORT])
    infiller = load(tmp_path)
    expected = -sum(sum(slot) for example in (EXAMPLE, SHORT) for slot in infiller.log_probabilities(example))
    assert nats.item() == pytest.approx(expected, rel=1e-3)
    assert (divergence > 0) == (shape in ("new", "no-sharing"))
    (nats + divergence).backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
    assert any("unshared" in name for name, _ in model.named_parameters()) == (shape in ("no-sharing", "neither"))


def test_a_draw_of_z_can_be_repeated_and_another_differs(infillers):
    def first(draw):
        steps = infillers["tcvae"].begin(TEMPLATE, draw)
        return steps.follow([steps.first])[0].log_probabilities[0]

    assert first(0) == first(0) != first(1)


def test_the_kl_is_annealed_and_its_first_nats_are_free(folders):
    model = trainable(folders["tcvae"])
    for nats, progress, paid in [(2, 1.0, 6), (20, 1.0, 20), (20, 0.0, 1)]:
        model.progress = progress
        model.network.bound = lambda _, nats=nats: (torch.tensor(100.0), torch.tensor(2.0 * nats), 0)
        loss = model([EXAMPLE, SHORT])
        assert (loss.nats, loss.objective, loss.figures) == (100 + 2 * nats, 100 + 2 * paid, (nats,))


def test_the_sampled_softmax_stands_for_the_whole(folders, monkeypatch):
    monkeypatch.setattr(inset, "_DRAWN_TOKENS", 100)
    model = trainable(folders["inset"])
    states, rows, targets, _ = model._decode([EXAMPLE], model._predicted([EXAMPLE]))
    sampled = [model._sampled_nats(states, rows, targets, Random(seed)).item() for seed in range(30)]
    assert len(set(sampled)) > 1
    assert np.mean(sampled) == pytest.approx(model.held_out([EXAMPLE]).nats.item(), rel=0.005)


def test_keywords_are_a_set_and_a_gap_does_not_depend_on_its_batch(infillers):
    planner, context = infillers["inset"].network.planner, ((-1, "Tom ran."),)
    gaps = [Gap(context, ("storm", "oak")), Gap(context, ("oak", "storm")), Gap(context), Gap(())]
    together = planner(gaps)
    assert torch.allclose(together, torch.cat([planner([gap]) for gap in gaps]), atol=1e-5)
    assert torch.allclose(together[0], together[1], atol=1e-5) and not torch.allclose(together[0], together[2])


def test_coherence_is_the_cosine_with_the_predicted_vector(infillers):
    planner, candidates = infillers["inset"].network.planner, ["The cat sat.", "It was a storm."]
    expected = planner.encoder(candidates) @ planner([Gap(((-1, "Tom ran."), (1, "It was bad.")))])[0]
    assert infillers["inset"].coherence("Tom ran. ", candidates, " It was bad.") == pytest.approx(expected.tolist())


def test_interpolation_ends_at_each_sentences_own_vector(infillers):
    def first(*asked):
        steps = infillers["inset"].between(*asked)
        return steps.follow([steps.first])[0].log_probabilities[0]

    one, two = "The cat sat.", "It was a storm."
    assert first(one, two, 0) == pytest.approx(first(one, one, 0.5)) == first(two, one, 1)
    assert len({first(one, two, share) for share in (0, 0.5, 1)}) == 3


@pytest.mark.parametrize(
    ("family", "tokens"),
    [("self-attn", 20_000), ("tcvae", 14_000), ("inset", 2_000), ("seq2seq", 14_000), ("blm", 14_000)],
)
def test_a_run_learns_resumes_and_loads(family, tokens, folders, small_shapes, stories, tmp_path):
    def kill(history):
        if len(history.validation) == 2:
            raise KeyboardInterrupt

    model = f"inset:{folders['gpt2']}" if family == "inset" else f"{family}:new"
    plan = TrainingPlan(
        model=model, data=[stories], tokens=tokens, learning_rate=0.01, validations=2, validation_examples=8
    )
    whole = run(plan, tmp_path / "whole", quiet)
    before, after = whole.validation[0][1], whole.validation[whole.best][1]
    assert after < 0.9 * before
    assert all(f"The {name} was then" in (tmp_path / "whole" / "README.md").read_text() for name in whole.figures)
    assert [len(each) for each in whole.figures.values()] == [3] * {"tcvae": 1, "inset": 3}.get(family, 0)

    with pytest.raises(KeyboardInterrupt):
        run(plan, tmp_path / "killed", kill)
    steps = []
    run(plan, tmp_path / "killed", lambda history: steps.append(history.step))
    assert 1 < steps[0] <= steps[-1] == whole.step
    (batch,) = Examples(_sources(plan)[1], plan, "held out").draw(plan.validation_examples)
    bits, resumed = (bits_per_character(load(tmp_path / name), batch) for name in ("whole", "killed"))
    assert resumed == pytest.approx(bits, rel=1e-3)
    if family not in ("tcvae", "blm"):  # which are validated by a bound
        assert bits == pytest.approx(after, rel=0.01)

    onward = run(plan.model_copy(update={"model": str(tmp_path / "whole"), "tokens": 1}), tmp_path / "onward", quiet)
    assert onward.validation[0][1] == pytest.approx(after, rel=0.01)


@families
def test_without_weights_the_error_says_how_to_train_them(family, folders, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "shipped", lambda name: tmp_path / name)
    afresh = f"{family}:{registry.FAMILIES[family].base}"
    with pytest.raises(InkfillError, match=f"`inkfill train --model {afresh} --data FILE --tokens [0-9]+ --out"):
        load(family)
    assert registry.lacks_weights(family)
    shutil.copytree(folders[family], tmp_path / family)
    assert load(family).version == load(folders[family]).version
    assert not registry.lacks_weights(family)
    with pytest.raises(InkfillError, match=f"^{afresh} needs trained weights.*--model {afresh} "):
        load(afresh)


@pytest.mark.parametrize(
    ("change", "message"), [({"tokenizer": "{}"}, "describe no tcvae model"), ({"latent": 3}, "do not fit")]
)
def test_a_damaged_file_gets_one_line(change, message, folders, tmp_path):
    path = f"{folders['tcvae']}/adapter.safetensors"
    metadata = safe_open(path, "pt").metadata()
    settings = json.dumps(json.loads(metadata["settings"]) | change)
    save_file(load_file(path), tmp_path / "adapter.safetensors", metadata | {"settings": settings})
    with pytest.raises(InkfillError, match=message):
        load(tmp_path)


def test_what_cannot_be_trained_is_named(stories, tmp_path):
    with pytest.raises(InkfillError, match="Choose tcvae:new, tcvae:no-latent"):
        run(TrainingPlan(model="tcvae:gpt2", data=[stories]), tmp_path / "out", quiet)
    with pytest.raises(InkfillError, match="Leave out --full"):
        run(TrainingPlan(model="inset", data=[stories], full=True), tmp_path / "out", quiet)


def test_the_measures_run_on_their_own_families(folders, stories, capsys):
    assert main(["measure", "latent", str(stories), "--limit", "1", "--model", folders["tcvae"]]) == 0
    assert float(re.search("KL, nats a sentence: (.*)", capsys.readouterr().out)[1]) > 0
    assert main(["measure", "interpolation", "A cat.", "A dog.", "--between", "0", "--model", folders["inset"]]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert main(["measure", "vectors", str(stories), "--model", folders["tcvae"]]) == 1
    assert "is of the family tcvae" in capsys.readouterr().err


def test_picking_out_of_ten_worked_by_hand(infillers, monkeypatch):
    """A sentence's vector is its story's. The mean of the context is then always right, and its opposite never."""
    planner = infillers["inset"].network.planner
    texts = [f"Cat {number} sat. " * 5 for number in range(12)]
    monkeypatch.setattr(planner.encoder, "forward", lambda some: torch.eye(12)[[int(s.split()[1]) for s in some]])
    monkeypatch.setattr(planner, "forward", lambda gaps: -planner.encoder([gaps[0].context[0][1]]))
    figures = baselines.measure_vectors(infillers["inset"], texts, 100).figures
    assert list(figures.values()) == [12, 0, 1, pytest.approx(2 / 2**12)]


@pytest.mark.parametrize(("weight", "changed", "overlap"), [(0, 0, "0.0000 -> 0.0000"), (20, 2, "0.0000 -> 1.0000")])
def test_coherence_changes_the_choice_by_its_weight(weight, changed, overlap, monkeypatch):
    candidates = [SimpleNamespace(fills=[fill], text=fill) for fill in ("It rained.", "The cat sat.")]
    engine = SimpleNamespace(fill=lambda request: SimpleNamespace(unmodified=candidates))
    scorer = SimpleNamespace(coherence=lambda *_: np.array([0.3, 0.4]))
    monkeypatch.setattr(baselines, "surprisals", lambda texts: [(len(text), 1) for text in texts])
    figures = baselines.measure_coherence(engine, "t5", scorer, ["The cat sat. " * 5] * 2, 2, weight).figures
    assert figures["choices changed"] == changed
    assert figures["word F1 with the true sentence"].startswith(overlap)
