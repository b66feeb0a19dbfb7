"""The careful model's routes with no model behind them. A test decides how far a download has come."""

from app.routes.transport import job

PARTS = 4


class FakeCareful:
    def __init__(self):
        self.reset()

    def reset(self, **status):
        sizes = {"download_bytes": 6_200_000_000, "disk_bytes": 8_500_000_000}
        self.status = (
            {"state": "ready", "problem": "", "may_fetch": True, "default": False, "server": ""} | sizes | status
        )
        self.fetched, self.allowed = 0, PARTS
        self.fetching = False
        self.read, self.tones = [], []

    @property
    def handlers(self):
        return {
            "careful-status": lambda *_: self.status,
            "careful-fetch": lambda visit, _: job(visit, self._fetch),
            "read-ahead": lambda visit, data: job(visit, lambda _: self.read.append(data) or []),
            "tone-attribute": lambda visit, data: job(visit, lambda _: self._learn(data["tone"])),
        }

    def _fetch(self, stop):
        self.fetching = True
        while self.fetched < PARTS and not stop.wait(0.01):
            if self.fetched < self.allowed:
                self.fetched += 1
                yield {"done": self.fetched, "total": PARTS, "said": f"Downloading part {self.fetched}."}
        self.fetching = False
        if self.fetched == PARTS:
            self.status["state"] = "ready"

    def _learn(self, tone):
        self.tones.append(tone)
        yield {"done": 1, "total": 2, "said": "Writing examples."}
        yield {"attribute": "sentiment:very-negative"}
