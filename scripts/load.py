"""Puts load on a public Inkfill that it starts itself, on loopback and with a temporary data folder.

python scripts/load.py writers [--writers 20] [--seconds 300]     the real model, shared by many
python scripts/load.py crashes [--rounds 20] [--postgres URL]     kill -9 during accepts

It prints its figures, and exits with 1 if one misses its mark. docs/hosting.md explains them.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import secrets
import socket
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

LEAST_THROUGHPUT = 0.9
MOST_GROWTH = 1.05
BUSY_PAUSE = 3  # seconds, as the page waits
PATIENCE = 600
WARM_UP_SECONDS = 15  # The first calls are slow, which would lower the one-writer baseline.
ACCEPTING_WRITERS = 4

NAMES = ("Mina", "Tom", "Ada", "Omar", "Ruth", "Ivan", "Lena", "Sam", "Nora", "Hugo", "Vera", "Paul", "Iris")
PLACES = ("hotel", "school", "harbour", "library", "market", "station", "museum", "bakery", "theatre", "farm", "inn")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Refused(Exception):
    pass


class Writer:
    """A visitor, who asks through the page's routes and the HTTP API by turns."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.token = token or secrets.token_hex()
        headers = {"X-Inkfill-Visitor": self.token, "Connection": "close"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False, verify=False)
        self._by_api = itertools.cycle([False, True])

    def ask(self, name: str, request: dict[str, Any]) -> dict[str, Any]:
        if next(self._by_api):
            event = self.http.post(f"/gradio_api/call/{name}", json={"data": [request]}).raise_for_status().json()
            lines = self.http.get(f"/gradio_api/call/{name}/{event['event_id']}").text.strip().splitlines()
            if lines[-2:-1] != ["event: complete"]:
                raise Refused(lines[-1:])
            return json.loads(lines[-1].removeprefix("data: "))[0]
        *earlier, last = map(json.loads, self.http.post(f"/inkfill/{name}", json=request).text.splitlines())
        if "error" in last:
            raise Refused(last["error"])
        return [line["item"]["result"] for line in earlier if "item" in line][-1] if "end" in last else last


def _serve(port: int, preload: bool, database_url: str) -> None:
    from app.server import Site

    os.environ["INKFILL_DATABASE_URL"] = database_url
    Site().launch(server_name="127.0.0.1", server_port=port, public=True, preload=preload, quiet=True)


@contextmanager
def server(preload: bool, database_url: str = "") -> Iterator[tuple[str, psutil.Process]]:
    """A healthy server, which ends by SIGKILL. It is forked from a process that has done the imports."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["app.server"])
    process, url = context.Process(target=_serve, args=(port, preload, database_url)), f"http://127.0.0.1:{port}"
    process.start()
    try:
        deadline, http = time.monotonic() + PATIENCE, Writer(url).http
        while (status := _health(http)) != ("ready" if preload else "idle"):
            if status == "failed" or not process.is_alive() or time.monotonic() > deadline:
                sys.exit("The server did not start.")
            time.sleep(0.1)
        yield url, psutil.Process(process.pid)
    finally:
        process.kill()
        process.join()


def _health(http: httpx.Client) -> str:
    try:
        return http.get("/health").json()["status"]
    except httpx.TransportError:
        return ""


@dataclass
class Phase:
    seconds: float = 0
    cpu_seconds: float = 0
    waits: list[float] = field(default_factory=list)
    """For each result, the time from asking."""
    refusals: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)

    @property
    def failures(self) -> list[str]:
        return [refusal for refusal in self.refusals if "Inkfill is busy" not in refusal]


def run_phase(url: str, process: psutil.Process, writers: int, seconds: float, numbers: Iterator[int]) -> Phase:
    """Each request has its own draft and seed, so no cache answers it."""

    def write(writer: Writer) -> None:
        while (asked := time.monotonic()) < started + seconds:
            number = next(numbers)
            name, place, day = (words[number % len(words)] for words in (NAMES, PLACES, DAYS))
            draft = f"{name} went to the {place} on {day}. The room was ___, and the staff were ___."
            try:
                result = writer.ask("fill", {"draft": draft, "attributes": ["sentiment:negative"], "seed": number})
                if not all(all(result[column][0]["fills"]) for column in ("unmodified", "steered")):
                    raise Refused("a fill is empty")
                phase.waits.append(time.monotonic() - asked)
            except (Refused, httpx.HTTPError, LookupError, ValueError) as error:
                phase.refusals.append(repr(error))
                time.sleep(max(0, min(BUSY_PAUSE, started + seconds - time.monotonic())))

    phase, crowd = Phase(), [Writer(url) for _ in range(writers)]
    started, cpu = time.monotonic(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(writers) as pool:
        running = [pool.submit(write, writer) for writer in crowd]
        while wait(running, timeout=0.5).not_done:
            phase.megabytes.append(process.memory_info().rss / 1e6)
        phase.seconds, phase.cpu_seconds = time.monotonic() - started, sum(process.cpu_times()[:2]) - cpu
    for future in running:
        future.result()
    return phase


def many_writers(writers: int, seconds: int) -> bool:
    numbers = itertools.count()
    with server(preload=True) as (url, process):
        run_phase(url, process, 1, WARM_UP_SECONDS, numbers)
        plan = {"1, before": (1, seconds / 5), str(writers): (writers, seconds), "1, after": (1, seconds / 5)}
        phases = {name: run_phase(url, process, *size, numbers) for name, size in plan.items()}

    print(f"{'writers':10} seconds  results  busy  failed  results/s  results/CPU s  median wait  longest")
    for name, phase in phases.items():
        results, failed = len(phase.waits), len(phase.failures)
        print(
            f"{name:10} {phase.seconds:7.0f} {results:8} {len(phase.refusals) - failed:5} {failed:7} "
            f"{results / phase.seconds:10.3f} {results / phase.cpu_seconds:14.3f} "
            f"{statistics.median(phase.waits or [0]):12.1f} {max(phase.waits, default=0):8.1f}"
        )
    before, crowd, after = phases.values()
    share = len(crowd.waits) / max(1, len(before.waits) + len(after.waits))
    ratio = share * (before.seconds + after.seconds) / crowd.seconds
    cpu_ratio = share * (before.cpu_seconds + after.cpu_seconds) / crowd.cpu_seconds
    print(f"Throughput over one writer's: {ratio:.2f} by the clock, {cpu_ratio:.2f} by the server's CPU time")
    size = len(crowd.megabytes)
    fifths = [statistics.median(crowd.megabytes[part * size // 5 : (part + 1) * size // 5]) for part in range(5)]
    growth = fifths[-1] / fifths[0]
    print(f"Memory in each fifth, MB: {', '.join(f'{each:.0f}' for each in fifths)}; last over first {growth:.3f}")
    failures = Counter(failure for phase in phases.values() for failure in phase.failures)
    for failure, count in failures.items():
        print(f"{count} failed with {failure}")
    return not failures and ratio >= LEAST_THROUGHPUT and growth <= MOST_GROWTH


def crashes(rounds: int, database_url: str) -> bool:
    """After each kill a new server opens the database, and must give back every edit that was ever acknowledged."""
    token, moments = secrets.token_hex(), random.Random(0)
    acknowledged: list[tuple[int, str]] = []
    lost: set[tuple[int, str]] = set()
    cut_short = 0

    def accept_until_killed(writer: Writer) -> bool:
        """Whether the kill came while an accept of this writer's was under way."""
        while True:
            fill = secrets.token_hex(8)
            request = {"draft": "It was ___.", "fills": [fill], "source": "edited", "consent": True, "token": token}
            try:
                acknowledged.append((writer.ask("accept", request)["id"], f"It was {fill}."))
            except httpx.TransportError as error:
                return not isinstance(error, httpx.ConnectError)

    for round in range(rounds + 1):
        with server(False, database_url) as (url, process), ThreadPoolExecutor(ACCEPTING_WRITERS) as pool:
            http = Writer(url, token).http
            export = http.post("/inkfill/edits/export", json={"format": "json"}).raise_for_status()
            lost |= set(acknowledged) - {(edit["id"], edit["text"]) for edit in export.json()}
            if round == rounds:
                http.post("/inkfill/edits/forget", json={}).raise_for_status()
                break
            earlier = len(acknowledged)
            running = [pool.submit(accept_until_killed, Writer(url, token)) for _ in range(ACCEPTING_WRITERS)]
            try:
                while len(acknowledged) < earlier + 10 and wait(running, timeout=0.01).not_done:
                    pass
                time.sleep(moments.uniform(0, 0.3))
            finally:
                process.kill()
            cut_short += sum(future.result() for future in running)
    counts = f"{rounds} kills, {cut_short} accepts cut short, {len(acknowledged)} acknowledged, {len(lost)} lost"
    print(f"{'PostgreSQL' if database_url else 'SQLite'}: {counts}")
    return not lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", choices=["writers", "crashes"])
    parser.add_argument("--writers", type=int, default=20, choices=range(2, 101), metavar="2..100")
    parser.add_argument("--seconds", type=int, default=300, choices=range(10, 1801), metavar="10..1800")
    parser.add_argument("--rounds", type=int, default=20, choices=range(1, 101), metavar="1..100")
    parser.add_argument(
        "--postgres", metavar="URL", default=os.environ.get("TEST_POSTGRES_URL"), help="crash on this database too"
    )
    options = parser.parse_args()
    for name in set(os.environ) - {"INKFILL_CACHE", "INKFILL_DEVICE", "INKFILL_THREADS"}:
        if name.upper().startswith("INKFILL_"):  # the user's own database and backups stay out of it
            del os.environ[name]
    with TemporaryDirectory() as home:
        os.environ["INKFILL_HOME"] = home
        if options.test == "writers":
            met = [many_writers(options.writers, options.seconds)]
        else:
            met = [crashes(options.rounds, url) for url in dict.fromkeys(["", options.postgres or ""])]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
