"""The model card and the loss plot that go beside trained weights."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from core.infillers import registry
from core.training.data import TextSource
from core.training.loop import History
from core.training.plan import TrainingPlan


def write_card(
    folder: Path,
    plan: TrainingPlan,
    start: registry.Source,
    sources: Sequence[TextSource],
    history: History,
    summary: str | None,
) -> None:
    plot_losses(history).savefig(folder / "loss.png", dpi=110)
    tokens, bits = history.validation[history.best]
    shares = sum(source.share for source in sources)
    rows = "\n".join(f"| `{s.name}` | {len(s.texts):,} | {s.share / shares:.0%} |" for s in sources)
    rates = " to ".join(f"{rate:.0%}" for rate in (plan.mask_rate, plan.max_mask_rate) if rate)
    summary = (
        summary or f"{'A fully fine-tuned decoder' if plan.full else 'A LoRA adapter on the decoder'} of `{start.base}`"
    )
    figures = "".join(f" The {name} was then {each[history.best]:.3f}." for name, each in history.figures.items())
    card = f"""# Infilling model

{summary}, for Inkfill's `{start.family}` family. Pass this folder as `--model`.

| Data | Passages | Share |
| --- | --- | --- |
{rows}

Masking: {", ".join(dict.fromkeys(plan.masking))}, {rates} of a passage in at most {plan.max_spans} spans. \
The run saw {history.tokens:,} tokens (input \
plus target) in {history.step:,} steps, and the weights kept are those after {tokens:,} tokens.

On {plan.validation_examples} held-out examples, bits per character went from {history.validation[0][1]:.3f} to \
{bits:.3f}.{figures}

![Bits per character during training](loss.png)

A model can repeat its training text. Share it only where you could share that text.

## Rebuild

    {_command(plan)} --out FOLDER
"""
    (folder / "README.md").write_text(card, encoding="utf-8")


def _command(plan: TrainingPlan) -> str:
    parts = ["inkfill", "train"]
    given = plan.model_dump(mode="json", exclude_defaults=True)
    given["model"] = plan.model
    choice = given.pop("columns", {})
    given |= {"column": [f"{what}={name}" for what, name in choice.pop("columns", {}).items()]} | choice
    for name, value in given.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            parts += [flag] if each is True else [flag, str(each)]
    return shlex.join(parts)


def plot_losses(history: History) -> Figure:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    stretches = np.array_split(np.array(history.training), min(len(history.training), 40))
    axes.plot(*np.array([stretch.mean(axis=0) for stretch in stretches]).T, color="0.65", label="training")
    axes.plot(*np.array(history.validation).T, marker="o", label="held out")
    axes.set(xlabel="tokens", ylabel="bits per character")
    axes.legend()
    return figure
