"""Puts load on a public Inkfill that it starts itself, on loopback and with a temporary data folder.

python scripts/load.py writers [--writers 20] [--seconds 300]     the real model, shared by many
python scripts/load.py mixed [--writers 100] [--model careful]    the same, with a fifth on the careful model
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
from typing import Any, NamedTuple

import httpx
import psutil

LEAST_THROUGHPUT = 0.9
MOST_GROWTH = 1.05
BUSY_PAUSE = 3  # seconds, as the page waits
PATIENCE = 600
WARM_UP_SECONDS = 15  # The first calls are slow, which would lower the one-writer baseline.
ACCEPTING_WRITERS = 4
QUICK = "t5"
QUICK_BLANKS = "The room was ___, and the staff were ___."
CAREFUL_BLANKS = "[sentence] By then it was late. [sentence]"
CAREFUL_ONE_IN = 5

NAMES = ("Mina", "Tom", "Ada", "Omar", "Ruth", "Ivan", "Lena", "Sam", "Nora", "Hugo", "Vera", "Paul", "Iris")
PLACES = ("hotel", "school", "harbour", "library", "market", "station", "museum", "bakery", "theatre", "farm", "inn")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Refused(Exception):
    pass


class Writer:
    """A visitor, who asks through the page's routes and the HTTP API by turns."""

    def __init__(self, url: str, token: str | None = None, model: str = QUICK, address: str = "127.0.0.1") -> None:
        """`address` is sent as a proxy would send it."""
        self.token, self.model = token or secrets.token_hex(), model
        headers = {"X-Inkfill-Visitor": self.token, "X-Forwarded-For": address, "Connection": "close"}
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


class Answer(NamedTuple):
    writer: Writer
    asked: float
    came: float
    worked: float
    """The seconds for which the request had its turn at the model."""


@dataclass
class Phase:
    seconds: float = 0
    cpu_seconds: float = 0
    answers: list[Answer] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)

    @property
    def failures(self) -> list[str]:
        return [refusal for refusal in self.refusals if "Inkfill is busy" not in refusal]

    @property
    def waits(self) -> list[float]:
        return [answer.came - answer.asked for answer in self.answers]


def run_phase(process: psutil.Process, crowd: list[Writer], seconds: float, numbers: Iterator[int]) -> Phase:
    """Each request has its own draft and seed, so no cache answers it."""

    def write(writer: Writer) -> None:
        while (asked := time.monotonic()) < started + seconds:
            number = next(numbers)
            name, place, day = (words[number % len(words)] for words in (NAMES, PLACES, DAYS))
            rest = QUICK_BLANKS if writer.model == QUICK else CAREFUL_BLANKS
            request = {"draft": f"{name} went to the {place} on {day}. {rest}", "model": writer.model, "seed": number}
            try:
                result = writer.ask("fill", request | {"attributes": ["sentiment:negative"]})
                if not all(all(result[column][0]["fills"]) for column in ("unmodified", "steered")):
                    raise Refused("a fill is empty")
                phase.answers.append(Answer(writer, asked, time.monotonic(), result["seconds"]))
            except (Refused, httpx.HTTPError, LookupError, ValueError) as error:
                phase.refusals.append(repr(error))
                time.sleep(max(0, min(BUSY_PAUSE, started + seconds - time.monotonic())))

    phase = Phase()
    started, cpu = time.monotonic(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(len(crowd)) as pool:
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
        run_phase(process, [Writer(url)], WARM_UP_SECONDS, numbers)
        plan = {"1, before": (1, seconds / 5), str(writers): (writers, seconds), "1, after": (1, seconds / 5)}
        phases = {
            name: run_phase(process, [Writer(url) for _ in range(count)], length, numbers)
            for name, (count, length) in plan.items()
        }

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
    return all([is_flat(crowd), none_failed(*phases.values()), ratio >= LEAST_THROUGHPUT])


def mixed(writers: int, seconds: int, model: str) -> bool:
    """Had a quick fill waited for a whole careful request, no quick result would have come for that long."""
    numbers, os.environ["INKFILL_MODELS"] = itertools.count(), model
    with server(preload=True) as (url, process):
        crowd = [
            Writer(url, model=QUICK if number % CAREFUL_ONE_IN else model, address=f"192.0.2.{number + 1}")
            for number in range(writers)
        ]
        warm_up = run_phase(process, crowd[:2], WARM_UP_SECONDS, numbers)
        phase = run_phase(process, crowd, seconds, numbers)

    quick = [answer for answer in phase.answers if answer.writer.model == QUICK]
    careful = [answer for answer in phase.answers if answer.writer.model != QUICK]
    sound, failed = none_failed(warm_up, phase), len(phase.failures)
    busy = len(phase.refusals) - failed
    print(f"{phase.seconds:.0f} s, {phase.cpu_seconds:.0f} s of CPU, {busy} busy, {failed} failed")
    if len(quick) < 2 or not careful:
        return False
    print("model    writers served  results  median wait  longest  median work")
    for name, answers in {"quick": quick, "careful": careful}.items():
        waits = [answer.came - answer.asked for answer in answers]
        print(
            f"{name:8} {len({answer.writer for answer in answers}):14} {len(answers):8} "
            f"{statistics.median(waits):12.1f} {max(waits):8.1f} "
            f"{statistics.median(answer.worked for answer in answers):12.1f}"
        )
    times = sorted(answer.came for answer in quick)
    gap = max(later - earlier for earlier, later in itertools.pairwise(times))
    # A careful request that ran after the last quick one had the CPU to itself, and could have held up none.
    shortest = min(answer.worked for answer in careful if answer.came <= times[-1] or answer is careful[0])
    print(f"Longest time with no quick result: {gap:.1f} s; shortest careful request beside them: {shortest:.1f} s")
    return is_flat(phase) and sound and gap < shortest


def is_flat(phase: Phase) -> bool:
    size = len(phase.megabytes)
    fifths = [statistics.median(phase.megabytes[part * size // 5 : (part + 1) * size // 5]) for part in range(5)]
    growth = fifths[-1] / fifths[0]
    print(f"Memory in each fifth, MB: {', '.join(f'{each:.0f}' for each in fifths)}; last over first {growth:.3f}")
    return growth <= MOST_GROWTH


def none_failed(*phases: Phase) -> bool:
    failures = Counter(failure for phase in phases for failure in phase.failures)
    for failure, count in failures.items():
        print(f"{count} failed with {failure}")
    return not failures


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
    parser.add_argument("test", choices=["writers", "mixed", "crashes"])
    parser.add_argument("--writers", type=int, choices=range(2, 101), metavar="2..100")
    parser.add_argument("--model", default="careful", help="the chat model that the careful writers use")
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
            met = [many_writers(options.writers or 20, options.seconds)]
        elif options.test == "mixed":
            met = [mixed(options.writers or 100, options.seconds, options.model)]
        else:
            met = [crashes(options.rounds, url) for url in dict.fromkeys(["", options.postgres or ""])]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
