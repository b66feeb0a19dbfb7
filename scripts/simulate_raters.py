"""A crowd of simulated raters against a real server, which is killed with SIGKILL part way and started again.

Raters send some answers twice at once, correct some, and some drop out holding a text. It then checks the database
against what the server acknowledged. Everything happens in a temporary data folder, in a study marked as simulated.

    python -m scripts.simulate_raters [RATERS]
"""

import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from core.base.settings import Settings
from core.store import Store
from core.studies.outputs import prepare
from core.studies.plan import Plan
from core.studies.records import Output, Snapshot, Study

NAME = "simulated"
PATIENCE = 300  # seconds that a rater waits for a server
DOUBLED, CORRECTED = 0.3, 0.1  # shares of answers
DROP_OUT_EVERY = 5


def create_study(store: Store, items: int, **plan: Any) -> Study:
    outputs = [
        Output(str(item), system, f"Simulated text {item}.{side}", "sentiment:positive")
        for item in range(items)
        for side, system in enumerate(("first", "second"))
    ]
    return store.studies.create(NAME, prepare(Plan(simulated=True, **plan), outputs))


class Crowd:
    def __init__(self, url: str, study: Study) -> None:
        self.url, self._link = url, study.link
        self.acknowledged: dict[tuple[str, str, str], int] = {}
        """The last value that the server confirmed, by rater, text and criterion."""
        self.events: Counter[str] = Counter()
        self._patience = PATIENCE
        self._lock = threading.Lock()
        self._http = httpx.Client(timeout=60, limits=httpx.Limits(max_keepalive_connections=0), trust_env=False)

    def run(self, raters: int, meanwhile: Callable[[], None]) -> None:
        """Runs all the raters at once. Every fifth rater drops out."""
        with ThreadPoolExecutor(raters) as pool:
            running = [pool.submit(self.rate, f"simulated-{n}", n % DROP_OUT_EVERY == 0) for n in range(raters)]
            try:
                meanwhile()
            except BaseException:
                self._patience = 0
                raise
            for each in running:
                each.result()

    def top_up(self) -> None:
        """More raters, one after another, until the study turns one away."""
        while self.rate(f"simulated-late-{self.events['late raters']}"):
            self._count("late raters")

    def rate(self, name: str, drops_out: bool = False) -> bool:
        """Takes one rater through the study. Returns whether there was anything to rate."""
        random, token = Random(name), secrets.token_hex(16)
        joined = self._post("join", token=token, rater=name, consent=True)
        if "all the raters" in joined.get("error", ""):
            return False
        view, leaves_at = self._send("view", token=token), random.randint(1, 3) if drops_out else 0
        while item := view.get("item"):
            if item["position"] == leaves_at:
                self._count("drop-outs")
                return True
            view = self._answer(name, token, item, random)
            if random.random() < CORRECTED:
                self._count("corrections")
                earlier = self._send("view", token=token, position=item["position"])["item"]
                view = self._answer(name, token, earlier, random)
        assert self._send("finish", token=token)["code"]
        return True

    def audit(self, snapshot: Snapshot) -> dict[str, int]:
        """Counts of what must not happen."""
        names = {rater.pseudonym: rater.name for rater in snapshot.raters}
        texts = {(output.item, output.system): output.text for output in snapshot.outputs}
        stored = [((names[r.rater], texts[r.unit.item, r.unit.system], r.criterion), r.value) for r in snapshot.ratings]
        values, target = dict(stored), snapshot.study.plan.target
        raters = Counter(unit for unit, _ in {(rating.unit, rating.rater) for rating in snapshot.ratings})
        return {
            "lost or changed": sum(values.get(key) != value for key, value in self.acknowledged.items()),
            "doubled": len(stored) - len(values),
            "never sent": len(values.keys() - self.acknowledged.keys()),
            "texts under target": sum(raters[unit] < target for unit in snapshot.units),
            "texts over target": sum(raters[unit] > target for unit in snapshot.units),
        }

    def _answer(self, name: str, token: str, item: dict[str, Any], random: Random) -> dict[str, Any]:
        choices = {criterion: random.randint(1, 5) for criterion in item["criteria"]}
        body = {"token": token, "position": item["position"], "revision": item["revision"], "choices": choices}
        copies = 2 if random.random() < DOUBLED else 1
        with ThreadPoolExecutor(copies) as pool:
            view, *_ = pool.map(lambda _: self._send("answer", **body), range(copies))
        with self._lock:
            self.events["double submits"] += copies - 1
            if (text := item["texts"][0]).startswith("Simulated"):  # and so not an attention check
                self.acknowledged |= {(name, text, criterion): value for criterion, value in choices.items()}
        return view

    def _send(self, route: str, **body: object) -> dict[str, Any]:
        answer = self._post(route, **body)
        assert "error" not in answer, answer["error"]
        return answer

    def _post(self, route: str, **body: object) -> dict[str, Any]:
        """Posts a request, and repeats it until a server answers, as a rater would."""
        started, again = time.monotonic(), False
        while True:
            try:
                answer = self._http.post(f"{self.url}/inkfill/rating/{route}", json={"study": self._link} | body).json()
                if "is busy" not in answer.get("error", "") or time.monotonic() > started + self._patience:
                    return answer
                self._count("requests refused as busy")
            except httpx.TransportError:
                if time.monotonic() > started + self._patience:
                    raise
                if not again:
                    self._count("requests cut off")
                again = True
                time.sleep(0.5)

    def _count(self, event: str) -> None:
        with self._lock:
            self.events[event] += 1


def start_server(home: Path, port: int) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "app.cli", "serve", "--public", "--port", str(port)]
    server = subprocess.Popen(
        command,
        cwd=Path(__file__).parents[1],
        env=os.environ | {"INKFILL_HOME": str(home)},
        stdout=subprocess.PIPE,
        text=True,
    )
    assert server.stdout
    if not any("is running" in line for line in server.stdout):
        raise RuntimeError("The server did not start.")
    return server


def main(raters: int) -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    os.environ.pop("INKFILL_DATABASE_URL", None)
    with TemporaryDirectory() as folder:
        store = Store.open(Settings(home=Path(folder)))
        study = create_study(store, items=raters // 2, target=10, cap=10, hold_minutes=2)
        crowd, servers = Crowd(f"http://127.0.0.1:{port}", study), [start_server(Path(folder), port)]

        def kill_and_restart() -> None:
            deadline = time.monotonic() + PATIENCE
            while len(crowd.acknowledged) < 6 * raters and time.monotonic() < deadline:
                time.sleep(0.05)
            servers[0].kill()
            servers[0].wait()
            print(f"Killed the server after {len(crowd.acknowledged):,} simulated ratings.", flush=True)
            servers.append(start_server(Path(folder), port))

        try:
            crowd.run(raters, kill_and_restart)
            print("Waiting for the drop-outs' texts to be reclaimed.", flush=True)
            while store.studies.snapshot(NAME).held:
                time.sleep(2)
            crowd.top_up()
            print(f"The server's model: {httpx.get(f'{crowd.url}/health', trust_env=False).json()['status']}.")
        finally:
            for server in servers:
                server.kill()
                server.wait()
        faults = crowd.audit(store.studies.snapshot(NAME))
        store.close()
    counts = {"simulated raters at once": raters, "acknowledged ratings": len(crowd.acknowledged), **crowd.events}
    print("\n".join(f"{what}: {count:,}" for what, count in (counts | faults).items()))
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 50))
