"""Times a second `inkfill fill`, from start to exit, in this checkout and in another one, by turns.

python scripts/bench_start.py OTHER_CHECKOUT [--runs 5]
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

FILL = ["fill", "The room was ___, and the staff were ___.", "--attribute", "sentiment:negative", "--seed", "0"]


def timed_fill(checkout: Path, folder: Path) -> tuple[float, float]:
    """The seconds by the clock and of CPU time. Each checkout keeps its data and its conversions in its own folder."""
    own = {"PYTHONPATH": checkout, "INKFILL_HOME": folder / "home", "INKFILL_CACHE": folder / "cache"}
    environment = os.environ | {name: str(path) for name, path in own.items()} | {"PYTHONDONTWRITEBYTECODE": ""}
    started, cpu = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "app.cli", *FILL]
    subprocess.run(command, cwd=checkout, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(os.times()[2:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("--runs", type=int, default=5, choices=range(1, 51), metavar="1..50")
    options = parser.parse_args()
    checkouts = {"this": Path(__file__).resolve().parent.parent, "other": options.other.resolve()}
    with TemporaryDirectory() as folder:
        _first, *runs = (
            [timed_fill(checkout, Path(folder, name)) for name, checkout in checkouts.items()]
            for _ in range(1 + options.runs)
        )
    for place, measure in enumerate(["By the clock", "By CPU time"]):
        this, other = (statistics.median(run[side][place] for run in runs) for side in range(2))
        print(f"{measure}: {this:.2f} s against {other:.2f} s, a ratio of {this / other:.2f}")


if __name__ == "__main__":
    main()
