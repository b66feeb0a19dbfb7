"""`inkfill bench`."""

from typing import Annotated

import typer

from app.cli import common
from app.cli.common import AsJson, print_json


def bench(
    rounds: Annotated[int, typer.Option(min=1, max=100, help="How many times each draft is timed.")] = 2,
    as_json: AsJson = False,
) -> None:
    """Time Inkfill against transformers' generate and, if it is installed, CTranslate2. Use a quiet machine."""
    from core.evaluation.bench import run_bench

    figures = run_bench(common.read_settings(), rounds)
    if as_json:
        print_json(figures)
        return
    print(f"{figures['hardware']}; {figures['runtime']}")
    for name, seconds in figures["seconds"].items():
        print(f"{name:<12} median {seconds['median']:.3f} s   p95 {seconds['p95']:.3f} s")
    for name, ratio in figures.items():
        if "_vs_" in name:
            print(f"{name.replace('_', ' ')}: {'needs the bench extra' if ratio is None else f'{ratio:.2f}'}")
    print(f"Peak memory before the other systems were loaded: {figures['peak_memory_mb']:,} MB")
