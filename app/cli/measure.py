"""`inkfill measure` and `inkfill fit-sentiment`: the commands that rebuild the project's own figures and weights."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import common
from app.cli.common import printable
from core.base.errors import InkfillError
from core.base.schema import DEFAULT_MODEL
from core.files.texts import read_rows

if TYPE_CHECKING:
    from core.attributes.reader import Reader
    from core.evaluation.report import EvaluationReport

commands = typer.Typer(help="Print the figures in docs/measurements.md. For developers: these commands may change.")

Data = Annotated[Path, typer.Argument(help="A text a line, or .jsonl or .csv with `text`; gzipped or not.")]
Corpora = Annotated[Path, typer.Argument(help="A folder of corpora, each NAME/{train,valid,test}.jsonl.gz.")]
Tune = Annotated[bool, typer.Option("--tune", help="Use the drafts that are for tuning.")]
Limit = Annotated[int, typer.Option(min=1, help="How many of its texts to use.")]


def texts_of(path: Path) -> list[str]:
    return [row.text for row in read_rows(path)]


def print_report(report: "EvaluationReport") -> None:
    for output in report.outputs:
        print(printable(output))
    for name, figure in report.figures.items():
        print(f"{name}: {figure:.3f}" if isinstance(figure, float) else f"{name}: {figure}")


@commands.command()
def steering(data: Data, limit: Limit = 200) -> None:
    """Half-blanked sentences: how many reach a random polarity, and their perplexity."""
    from core.evaluation.steering import measure_steering

    print_report(measure_steering(common.open_engine(), texts_of(data), limit))


@commands.command()
def neutral(drafts: Data) -> None:
    """Drafts that can go either way: how many reach each polarity, and how varied the fills are."""
    from core.evaluation.steering import measure_neutral

    print_report(measure_neutral(common.open_engine(), texts_of(drafts)))


@commands.command()
def sliders(drafts: Data, model: str = DEFAULT_MODEL) -> None:
    """Each slider's own score over its range."""
    from core.evaluation.steering import measure_sliders

    print_report(measure_sliders(common.open_engine(), texts_of(drafts), model))


@commands.command()
def rewrite(data: Data, limit: Limit = 200) -> None:
    """How many sentences a rewrite turns round, and how much of them it keeps."""
    from core.evaluation.steering import measure_rewrite

    print_report(measure_rewrite(common.open_engine(), texts_of(data), limit))


@commands.command()
def meaning(data: Corpora, tune: Tune = False) -> None:
    """How many planted changes the check of meaning catches, and how many faithful rewrites it marks."""
    from core.engine.models import Models
    from core.evaluation import meaning
    from core.evaluation.references import Referenced, read_json_rows

    split = "valid" if tune else "test"
    jfleg, asset = (read_json_rows(data / name / f"{split}.jsonl.gz", Referenced) for name in ("jfleg", "asset"))
    faithful = meaning.faithful_rewrites(jfleg, asset, "tune" if tune else "report")
    print_report(meaning.measure_meaning(faithful, Models(common.read_settings()).entailment))
    if not tune:
        print_report(meaning.measure_roles())


@commands.command()
def spelling(
    model: str = DEFAULT_MODEL, limit: Annotated[int, typer.Option(min=1, help="The fewest fills.")] = 200
) -> None:
    """How many fills of British drafts have an American spelling, and the reverse."""
    from core.evaluation.spelling import measure_spelling

    print_report(measure_spelling(common.open_engine(), model, limit))


@commands.command()
def thesaurus(
    data: Annotated[Path, typer.Argument(help="A .jsonl file of SWORDS, gzipped or not.")],
    model: str = DEFAULT_MODEL,
    limit: Limit = 200,
    fit: Annotated[bool, typer.Option("--fit", help="Print the thesaurus's weights, fitted to these words.")] = False,
) -> None:
    """How many of the first three alternatives from "Keep my meaning" some rater would use."""
    from core.engine.models import Models
    from core.evaluation.references import read_json_rows
    from core.evaluation.report import pick
    from core.evaluation.thesaurus import Target, fit_thesaurus, measure_thesaurus

    targets = pick(read_json_rows(data, Target), limit)
    if fit:
        print_report(fit_thesaurus(Models(common.read_settings()), model, targets))
    else:
        print_report(measure_thesaurus(common.open_engine(), model, targets))


@commands.command()
def sentences(data: Data, limit: Limit = 200) -> None:
    """The form of the fill for a sentence removed from each story."""
    from core.evaluation.infilling import measure_sentences

    print_report(measure_sentences(common.open_engine(), texts_of(data), limit))


@commands.command()
def keywords(data: Data, limit: Limit = 50) -> None:
    """How many sentence fills hold their keywords."""
    from core.evaluation.infilling import measure_keywords

    print_report(measure_keywords(common.open_engine(), texts_of(data), limit))


@commands.command()
def bits(
    data: Data,
    limit: Limit = 200,
    model: str = DEFAULT_MODEL,
    sentence: Annotated[bool, typer.Option("--sentence", help="Remove a sentence, not phrases.")] = False,
    fp32: Annotated[bool, typer.Option("--fp32", help="Use torch in fp32, the reference for int8.")] = False,
) -> None:
    """Bits per character of the true fills."""
    import torch

    from core.engine.models import Models
    from core.evaluation.infilling import measure_bits
    from core.networks.t5.torch_runtime import TorchRuntime

    models = Models(common.read_settings(), TorchRuntime("cpu", torch.float32) if fp32 else None)
    print_report(measure_bits(models.infiller(model), texts_of(data), "sentence" if sentence else "phrase", limit))


@commands.command()
def latent(data: Data, limit: Limit = 200, model: str = "tcvae") -> None:
    """T-CVAE's KL on a sentence removed from each story, and how its fills differ when only the latent does."""
    from core.evaluation.baselines import measure_latent

    print_report(measure_latent(_of_family("tcvae", model), texts_of(data), limit))


@commands.command()
def vectors(data: Data, limit: Limit = 2000, model: str = "inset") -> None:
    """How often INSET's vector picks a story's removed sentence out of 10, beside the mean of the context's vectors."""
    from core.evaluation.baselines import measure_vectors

    print_report(measure_vectors(_of_family("inset", model), texts_of(data), limit))


@commands.command()
def coherence(
    data: Data,
    limit: Limit = 200,
    model: Annotated[str, typer.Option(help="The INSET model that scores.")] = "inset",
    writer: Annotated[str, typer.Option(help="The model whose candidates are scored.")] = DEFAULT_MODEL,
    weight: Annotated[float, typer.Option(min=0, help="The places in the ranking that a cosine of 1 is worth.")] = 20,
) -> None:
    """Whether sentence candidates are better chosen with INSET's coherence score than without."""
    from core.evaluation.baselines import measure_coherence

    print_report(
        measure_coherence(common.open_engine(), writer, _of_family("inset", model), texts_of(data), limit, weight)
    )


@commands.command()
def interpolation(
    first: str,
    second: str,
    between: Annotated[int, typer.Option(min=0, max=20, help="How many sentences to put between them.")] = 3,
    model: str = "inset",
) -> None:
    """The sentences that INSET decodes on the way from one sentence's vector to another's."""
    from core.evaluation.baselines import interpolate

    for sentence in interpolate(_of_family("inset", model), first, second, between):
        print(printable(sentence))


def _of_family(family: str, model: str) -> Any:
    from core.engine.models import Models
    from core.infillers.registry import identify

    if (found := identify(model).family) != family:
        raise InkfillError(f"This measure is of the family {family}, and {model} is of the family {found}.")
    return Models(common.read_settings()).infiller(model)


@commands.command()
def long_draft(data: Data) -> None:
    """What 20 blanks cost in a 10,000-word draft, over what their paragraphs cost alone."""
    from core.evaluation.scale import measure_long_draft

    print_report(measure_long_draft(common.open_engine(), texts_of(data)))


@commands.command()
def memory(data: Data, limit: Limit = 500) -> None:
    """Resident memory over many different requests."""
    from core.evaluation.scale import measure_memory

    print_report(measure_memory(common.open_engine(), texts_of(data), limit))


@commands.command()
def attribute(name: str, data: Corpora, tune: Tune = False) -> None:
    """How often steering reaches each label of field, topic, emotion, formality or politeness, by an outside judge."""
    from core.evaluation.attributes import judge_for, measure_attribute

    judge, accuracy = judge_for(_shipped(name), data)
    report = measure_attribute(common.open_engine(), name, judge, "tune" if tune else "report")
    report.figures["the judge's accuracy on real text"] = accuracy
    print_report(report)


@commands.command()
def learning(data: Corpora) -> None:
    """Retraining `sentiment` on simulated edits from GoEmotions, rightly and wrongly labelled, and what it costs."""
    from core.evaluation.learning import measure_learning, reddit_sentiment

    edits, new_test = (reddit_sentiment(data / "goemotions" / f"{split}.jsonl.gz") for split in ("train", "test"))
    old_tests = {name: read_rows(data / name / "test.jsonl.gz") for name in ("sst5", "yelp")}
    encode = _reader(cached=1).texts
    print_report(
        measure_learning(lambda texts, _: encode(texts), "sentiment", edits, {"goemotions": new_test} | old_tests)
    )


@commands.command()
def writer(
    data: Data,
    choices: Annotated[int, typer.Option(min=2, help="How many drafts each writer chooses on.")] = 100,
    limit: Annotated[int, typer.Option(min=2, help="How many new drafts are filled after the retraining.")] = 100,
    model: str = DEFAULT_MODEL,
) -> None:
    """Simulated writers, two with a taste and one without: how often each takes the first suggestion, once learnt."""
    from core.evaluation.writer import measure_writers, short_drafts, simulated_writers
    from core.networks.embedder import Embedder

    drafts = short_drafts(texts_of(data), choices + limit)
    if len(drafts) < choices + limit:
        raise InkfillError(f"{data} gives {len(drafts)} drafts, and the measure needs {choices + limit}.")
    print_report(measure_writers(common.read_settings(), simulated_writers(Embedder()), drafts, choices, model))


@commands.command()
def guard(
    ordinary: Annotated[Path | None, typer.Option(help="Texts whose sentences should rarely be guarded.")] = None,
    tune: Tune = False,
    model: str = DEFAULT_MODEL,
) -> None:
    """How many drafts about groups, and how many harmless ones, get no negative push. No model is loaded."""
    from core.attributes.library import Library
    from core.evaluation.guard import guard_drafts, measure_guard, ordinary_drafts

    drafts = guard_drafts(tune) | ({"ordinary": ordinary_drafts(texts_of(ordinary), 1_000)} if ordinary else {})
    print_report(measure_guard(Library(common.open_store()), drafts, model))


@commands.command()
def fit(name: str, data: Corpora, out: Annotated[Path, typer.Option(help="The file to write.")]) -> None:
    """Fit a shipped attribute other than sentiment, or `background`, and print its test scores."""
    from core.evaluation.attributes import score_shipped
    from core.networks.embedder import Embedder
    from core.workshop import shipped
    from core.workshop.background import shipped_background

    if not out.parent.is_dir():
        raise InkfillError(f"The folder {out.parent} does not exist.")
    read = _reader().texts
    if name == "background":
        out.write_bytes(shipped.fit_background(data, read).to_bytes())
        return
    if _shipped(name) == "topic":
        made, test = shipped.fit_topic(data, read, Embedder(), shipped_background())
    else:
        made, test = shipped.fit_corpus(name, data, read, shipped_background()), shipped.examples_of(name, data, "test")
    out.write_bytes(made.to_bytes())
    print_report(score_shipped(made, test, read))


def _shipped(name: str) -> str:
    from core.attributes.corpora import CORPORA

    if name not in (*CORPORA, "topic"):
        raise InkfillError(f"Choose one of {', '.join(CORPORA)} and topic.")
    return name


def _reader(cached: int = 4096) -> "Reader":
    from core.attributes.reader import Reader
    from core.networks.t5.checkpoint import T5_BASE, Checkpoint
    from core.networks.t5.network import Encoder
    from core.networks.t5.runtime import choose_runtime

    return Reader(Encoder(Checkpoint(T5_BASE), choose_runtime(common.read_settings())), cached)


def fit_sentiment(
    sst5: Annotated[Path, typer.Option(help="A folder with train, valid and test .jsonl.gz.")],
    yelp: Annotated[Path, typer.Option(help="The same, with the labels negative and positive.")],
    stories: Annotated[Path, typer.Option(help="A folder with train.jsonl.gz, unlabelled.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
) -> None:
    """Fit the shipped sentiment discriminator, and print its test scores. For developers: it may change."""
    from core.evaluation.report import EvaluationReport
    from core.networks.t5.checkpoint import T5_BASE, Checkpoint
    from core.workshop import sentiment

    if not out.parent.is_dir():
        raise InkfillError(f"The folder {out.parent} does not exist.")
    read = _reader(cached=50_000).texts  # both fits read the same texts
    discriminator = sentiment.fit_sentiment(sst5, yelp, stories, read, Checkpoint(T5_BASE).vocabulary.pieces)
    out.write_bytes(discriminator.to_bytes())
    print_report(EvaluationReport({**sentiment.score_sentiment(discriminator, sst5, yelp, read)}))
