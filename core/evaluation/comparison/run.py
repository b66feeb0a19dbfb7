"""One evaluation from start to end: chooses the texts, fills what is missing, judges it, and writes the files."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from core.base.errors import InkfillError
from core.engine.engine import Engine
from core.evaluation import judges
from core.evaluation.attributes import Judge
from core.evaluation.bench import describe_hardware
from core.evaluation.comparison import estimates, pooled
from core.evaluation.comparison.adversary import LEAST_TEXTS, Adversary, other_texts, parts
from core.evaluation.comparison.design import TEMPLATE, Design, Trial
from core.evaluation.comparison.fills import Filler, Tell
from core.evaluation.comparison.folder import OUTPUTS, REPORT, RESULTS, Folder, SystemOutput
from core.evaluation.comparison.items import Item, choose
from core.evaluation.comparison.judging import JudgeExamples, examples_for
from core.evaluation.comparison.metrics import METRICS, RESEARCH_EXTRA, Scored, has_research_extra, macro_f1
from core.evaluation.comparison.page import page
from core.evaluation.comparison.plan import ComparisonPlan
from core.evaluation.comparison.results import FORMAT, Analysis, ComparisonResults, Judged
from core.evaluation.comparison.tasks import WORDS, MaskingTask
from core.files.texts import Row, read_rows
from core.networks.device import usable_cores

_FEW_TEXTS = 50
_ANY_TEXT = "A text."


def evaluate(
    plan: ComparisonPlan, design: Design, out: Path, engine: Engine, threads: int | None, tell: Tell
) -> ComparisonResults:
    folder, task = Folder(out), design.task
    if task.kind != WORDS and not has_research_extra():
        raise InkfillError(f"The task {task} needs {RESEARCH_EXTRA}.")
    rows = read_rows(plan.data, plan.columns)
    judge_rows = read_rows(plan.judge_data, plan.columns) if plan.judge_data else rows
    settings = _settings(plan, design, rows, judge_rows)
    folder.check(settings)

    tell("Loading", 0, 0)
    labels = list(next(engine.score(design.attribute, [_ANY_TEXT]))) if design.attribute else []
    items, skipped = choose(rows, plan, task, {trial.mask_rate for trial in design.trials}, labels)
    items = _with_targets(items, engine, design.attribute)
    examples = examples_for(judge_rows, items, plan, labels)
    if labels and examples.lacking:
        tell(f"There will be no accuracy. {examples.lacking}", 0, 0)
    others = other_texts(judge_rows, items, plan) if task.whole_sentence else []
    notes = [f"Passed over {count:,} of the file's texts: each {reason}." for reason, count in skipped.items()]
    if task.whole_sentence and len(others) < LEAST_TEXTS:
        notes.append(
            f"There is no adversarial success. Its judge needs {LEAST_TEXTS} texts of two sentences or more that are "
            f"not evaluated, and has {len(others)}. Lower --limit, or give more with --judge-data."
        )
        tell(notes[-1], 0, 0)
    filler = Filler(engine, design, items, labels, plan.seed)
    versions = filler.probe()
    outputs = filler.run(folder, folder.begin(settings | versions), tell)

    tell("Judging", 0, 0)
    judge = None if examples.lacking else Judge(examples.training, judges.label_encoder())
    scored = _score(outputs, items, engine, design.attribute, judge)
    adversary = Adversary(others, judges.label_encoder()) if len(others) >= LEAST_TEXTS else None
    if adversary:
        scored = {trial: _challenged(each, adversary) for trial, each in scored.items()}
    analysis = Analysis(design, outputs, scored)
    if not has_research_extra():
        notes.append(f"BLEU and the other metrics of tokens are left out. They need {RESEARCH_EXTRA}.")
    if labels and (bare := sum(item.label is None for item in items)):
        notes.append(f"Texts with no label ({bare:,}) have the discriminator's own as their target, and no accuracy.")
    if analysis.compared < _FEW_TEXTS:
        notes.append(f"With under {_FEW_TEXTS} texts, intervals are rough and tests find only large differences.")
    runtimes = " ".join(str(model["runtime"]) for model in versions["models"].values())
    device = next((gpu for gpu in ("cuda", "mps") if gpu in runtimes), "cpu")
    results = ComparisonResults(
        format=FORMAT,
        settings=settings,
        versions={"inkfill": metadata.version("inkfill"), **versions, "perplexity": judges.FLUENCY_JUDGE},
        hardware=describe_hardware(threads or usable_cores(), device),
        texts=len(items),
        compared=analysis.compared,
        judge=_judged(judge, examples) if judge else None,
        no_accuracy=examples.lacking,
        adversary=_adversary(adversary) if adversary else None,
        systems=analysis.systems(),
        comparisons=analysis.comparisons(),
        sweeps=analysis.sweeps(),
        positions=analysis.positions(),
        notes=[*analysis.notes(), *notes],
    )
    lines = [
        json.dumps(_line(task, trial, item, outputs[trial][index], scored[trial].get(item.number)))
        for index, item in enumerate(items)
        for trial in design.trials
    ]
    folder.write(OUTPUTS, "\n".join(lines))
    folder.write(REPORT, page(results, plan.data.name, items, {t: outputs[t] for t in design.table}, scored))
    folder.write(RESULTS, json.dumps(asdict(results), indent=2, allow_nan=False))
    return results


def _settings(plan: ComparisonPlan, design: Design, rows: Sequence[Row], judge_rows: Sequence[Row]) -> dict[str, Any]:
    """Returns every setting that affects the results, normalised. A file is identified by its rows, so it may move."""
    return {
        "data": _digest(rows),
        "judge_data": _digest(judge_rows) if plan.judge_data else None,
        "task": str(design.task),
        "attribute": design.attribute,
        "systems": [str(trial.system) for trial in design.tested],
        "sweeps": {sweep.parameter: list(sweep.points) for sweep in design.sweeps},
        "limit": plan.limit,
        "mask_rate": plan.mask_rate if design.task.has_rate else None,
        **plan.model_dump(include={"sentences", "seed"}),
    }


def _digest(rows: Sequence[Row]) -> str:
    return hashlib.sha256(json.dumps([(row.text, row.label) for row in rows]).encode()).hexdigest()


def _with_targets(items: list[Item], engine: Engine, attribute: str | None) -> list[Item]:
    """A text's target is its label or, where it has none, the one that the discriminator gives it."""
    if not attribute:
        return items
    scores = engine.score(attribute, [item.text for item in items if not item.label])
    likeliest = (max(each, key=each.__getitem__) for each in scores)
    return [replace(item, target=item.label or next(likeliest)) for item in items]


def _score(
    outputs: Mapping[Trial, Sequence[SystemOutput]],
    items: Sequence[Item],
    engine: Engine,
    attribute: str | None,
    judge: Judge | None,
) -> dict[Trial, dict[int, Scored]]:
    """Each trial's outputs that did not fail, by their items' numbers. A text that several share is judged once."""
    written = [output for trial, each in outputs.items() if trial.system != TEMPLATE for output in each]
    texts = list(dict.fromkeys(output.text for output in written if output.text is not None))
    surprisals = dict(zip(texts, judges.surprisals(texts), strict=True))
    verdicts = dict(zip(texts, judge(texts).tolist(), strict=True)) if judge else {}
    own = dict(zip(texts, engine.score(attribute, texts), strict=True)) if attribute else {}

    def scored(trial: Trial, item: Item, output: SystemOutput, text: str) -> Scored:
        if trial.system == TEMPLATE:
            return Scored(item, item.masks[trial.mask_rate], output, text)
        relevance = round(own[text][item.target], 4) if item.target else None
        return Scored(item, item.masks[trial.mask_rate], output, text, *surprisals[text], verdicts.get(text), relevance)

    return {
        trial: {
            item.number: scored(trial, item, output, output.text)
            for item, output in zip(items, each, strict=True)
            if output.text is not None
        }
        for trial, each in outputs.items()
    }


def _challenged(scored: Mapping[int, Scored], adversary: Adversary) -> dict[int, Scored]:
    cases = [(parts(s.item.text), s.mask.position - 1, s.output.fills[0]) for s in scored.values() if s.mask.position]
    return {n: replace(each, fooled=fooled) for (n, each), fooled in zip(scored.items(), adversary(cases), strict=True)}


def _adversary(adversary: Adversary) -> Judged:
    held, metric = len(adversary.accuracies), METRICS["accuracy"]
    figure = estimates.figure(estimates.jackknife(pooled.mean(adversary.accuracies), held, metric), metric)
    return Judged(judges.LABEL_JUDGE, adversary.fitted_on, held, figure)


def _judged(judge: Judge, examples: JudgeExamples) -> Judged:
    test, metric = examples.test, METRICS["accuracy"]
    statistic = macro_f1([row.label for row in test], judge([row.text for row in test]).tolist())
    figure = estimates.figure(estimates.jackknife(statistic, len(test), metric), metric)
    return Judged(judges.LABEL_JUDGE, len(examples.training), len(test), figure)


def _line(task: MaskingTask, trial: Trial, item: Item, output: SystemOutput, scored: Scored | None) -> dict[str, Any]:
    attribute = {"label": item.label, "target": item.target}
    judged = {name: getattr(scored, name, None) for name in ("judged", "relevance", "nats", "tokens", "fooled")}
    mask = {"mask_rate": trial.mask_rate if task.has_rate else None, "position": item.masks[trial.mask_rate].position}
    return output.model_dump() | mask | attribute | judged
