"""Measures what a keystroke costs in the editor, in a long draft and in one a tenth as long.

python scripts/bench_typing.py [--words 50000] [--rounds 5]

The cost is the processor time of Chromium's main thread, with its script, layout and painting, divided by the number
of keys. Driving the browser has a fixed cost that would flatter the ratio, so the cost of pressing Shift is taken off.
Each draft has suggestions on show, and the keys are typed into its middle. The tests' engine stands in for a model.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import CDPSession, expect, sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.bench_history import prose
from tests.app.page.editor import Editor
from tests.app.servers import PATIENCE, FakeServer

TYPED = "and so it went on, "
NEXT_FRAME = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"
PARTS = {
    "TaskDuration": "in all",
    "ScriptDuration": "script",
    "RecalcStyleDuration": "style",
    "LayoutDuration": "layout",
}


def clocks(session: CDPSession) -> dict[str, float]:
    return {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}


def open_draft(editor: Editor, words: int) -> None:
    random = Random(words)
    editor.clear()
    editor.paste(f"{prose(random, words // 2)}It was ___. HERE {prose(random, words // 2)}")
    editor.fill()
    editor.caret_after("HERE ")
    editor.saved()


def pressing(editor: Editor, session: CDPSession, keys: list[str]) -> dict[str, float]:
    """Maps each part to its milliseconds for one key. Each key is drawn before the next is pressed."""
    before = clocks(session)
    for key in keys:
        editor.press(key)
        editor.page.evaluate(NEXT_FRAME)
    after = clocks(session)
    return {part: 1000 * (after[part] - before[part]) / len(keys) for part in PARTS}


def keystroke(editor: Editor, session: CDPSession) -> dict[str, float]:
    idle, typing = pressing(editor, session, ["Shift"] * len(TYPED)), pressing(editor, session, list(TYPED))
    editor.saved()  # so that the save does not fall into the next round's idle part
    return {part: typing[part] - idle[part] for part in PARTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    expect.set_options(timeout=PATIENCE * 1000)
    totals = []
    with TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["INKFILL_HOME"] = home
        server = FakeServer().start()
        browser = playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM") or "chromium"))
        context = browser.new_context(viewport={"width": 1366, "height": 820})
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        editor = Editor(context.new_page(), server.url)
        session = context.new_cdp_session(editor.page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        print(f"Chromium {browser.version}. Milliseconds a key, as the median of {options.rounds} rounds:")
        for words in (options.words // 10, options.words):
            open_draft(editor, words)
            keystroke(editor, session)  # The first round compiles the code.
            rounds = [keystroke(editor, session) for _ in range(options.rounds)]
            assert f"HERE {TYPED * (options.rounds + 1)}" in editor.box.input_value()
            costs = {part: median(each[part] for each in rounds) for part in PARTS}
            totals.append(costs["TaskDuration"])
            print(f"{words:,} words: " + ", ".join(f"{costs[part]:.1f} {name}" for part, name in PARTS.items()))
        browser.close()
        server.stop()
    print(f"A key in the long draft costs {totals[1] / totals[0]:.2f} times one in the short draft.")


if __name__ == "__main__":
    main()
