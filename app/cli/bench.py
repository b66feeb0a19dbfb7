"""`inkfill bench`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import common
from app.cli.common import AsJson, print_json
from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL

_CAREFUL_RATIOS = {
    "request_vs_llama_cpp": "A whole sentence request, over llama.cpp's six samples",
    "second_blank_1000_vs_50_words": "A later blank in 1,000 words, over one in 50",
    "rewrite_vs_sentence": "A rewrite, over a sentence request",
    "read_ahead_10000_vs_1000_words": "A blank in 10,000 words that were read ahead, over one in 1,000",
}


def bench(
    rounds: Annotated[
        int | None, typer.Option(min=1, max=100, help="How many times each draft is timed: 2, or with --careful 1.")
    ] = None,
    careful: Annotated[bool, typer.Option("--careful", help="Time the careful model in place of t5.")] = False,
    model: Annotated[str | None, typer.Option(help="With --careful: another chat model, as lm:NAME.")] = None,
    gguf: Annotated[Path | None, typer.Option(help="With --careful: the same model, for llama.cpp to run.")] = None,
    long: Annotated[bool, typer.Option("--long", help="With --careful: also time a 10,000-word draft.")] = False,
    as_json: AsJson = False,
) -> None:
    """Time t5 against transformers and CTranslate2, or the careful model against llama.cpp. Use a quiet machine."""
    if careful:
        from core.evaluation.bench_careful import run_careful_bench

        figures = run_careful_bench(common.read_settings(), model or CAREFUL_MODEL, gguf, rounds or 1, long, _say)
    elif model or gguf or long:
        raise InkfillError("--model, --gguf and --long go with --careful.")
    else:
        from core.evaluation.bench import run_bench

        figures = run_bench(common.read_settings(), rounds or 2)
    if as_json:
        print_json(figures)
        return
    print(f"{figures['hardware']}; {figures['runtime']}")
    (_show_careful if careful else _show_quick)(figures)
    print(f"Peak memory before the other systems were loaded: {figures['peak_memory_mb']:,} MB")


def _say(news: str) -> None:
    print(news, file=sys.stderr)


def _show_quick(figures: Mapping[str, Any]) -> None:
    for name, seconds in figures["seconds"].items():
        print(f"{name:<12} median {seconds['median']:.3f} s   p95 {seconds['p95']:.3f} s")
    for name, ratio in figures.items():
        if "_vs_" in name:
            print(f"{name.replace('_', ' ')}: {'needs the bench extra' if ratio is None else f'{ratio:.2f}'}")


def _show_careful(figures: Mapping[str, Any]) -> None:
    print(f"llama.cpp: {figures['peer'] or 'left out, since there is no --gguf'}")
    rows = [
        [name, str(each["count"]), f"{each['seconds']:.2f}", f"{each['fill_tokens']:.1f}"]
        for name, each in figures["requests"].items()
    ]
    common.print_table([["Request", "Timed", "Mean seconds", "Tokens a fill"], *rows], names=1)
    for name, meaning in _CAREFUL_RATIOS.items():
        print(f"{meaning}: {'not measured' if figures[name] is None else f'{figures[name]:.2f}'}")
