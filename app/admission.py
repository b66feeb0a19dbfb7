"""How much each visitor may ask of a public server. docs/hosting.md lists the limits for owners.

A visitor makes up their own token, so every limit is also kept, with more room, for the network address. The counts are
in memory: each replica keeps its own, and none is stored or logged.
"""

import math
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from core.base.errors import InkfillError
from core.base.settings import Settings

PLACES = 24  # visitors' jobs that may be running or waiting in each of the engine's two lines
PLACES_OF_AN_ADDRESS = 16
PLACES_OF_A_VISITOR = 4
PLACES_OF_THE_OWNER = 48
VISITORS_AT_AN_ADDRESS = 5  # an address is allowed as much as this many visitors
CALLS_A_MINUTE = 1_200  # counts calls to every route except the raters'
SECONDS_OF_A_CALL = 0.02  # a call that takes more CPU time counts as several
STORED_CHARACTERS_AN_HOUR = 50_000_000
PASSWORD_ATTEMPTS = 5  # from one address in a quarter of an hour
ALL_PASSWORD_ATTEMPTS = 200  # from everywhere in an hour

_FULL = "Inkfill is busy with other requests. Your text is unchanged. Try again in a moment."
_SOON = 3.0


class Busy(InkfillError):
    """The request is sound, and may be made again after `retry` seconds. Routes answer 429."""

    def __init__(self, message: str, retry: float) -> None:
        super().__init__(message, "busy")
        self.retry = math.ceil(retry)


@dataclass(frozen=True)
class Sender:
    address: str
    name: str


class Allowance:
    """For each key, an amount that is spent and grows back evenly over `period` seconds (a token bucket)."""

    def __init__(self, amount: float, period: float, clock: Callable[[], float]) -> None:
        self._rate, self._period, self._clock = amount / period, period, clock
        # Maps a key to the time when its allowance is whole again. The key that spent longest ago comes first.
        self._whole_at: OrderedDict[object, float] = OrderedDict()

    def wait(self, key: object, amount: float) -> float:
        """Returns how many seconds must pass before the key can spend `amount`."""
        now = self._clock()
        return max(0.0, max(self._whole_at.get(key, now) - now, 0) + amount / self._rate - self._period - 1e-6)

    def spend(self, key: object, amount: float) -> None:
        now = self._clock()
        self._whole_at[key] = max(self._whole_at.pop(key, now), now) + amount / self._rate
        while self._whole_at and next(iter(self._whole_at.values())) <= now:
            self._whole_at.popitem(last=False)


class Limit:
    """An allowance for each visitor, and a larger one for each address."""

    def __init__(self, amount: float, period: float, refusal: str, clock: Callable[[], float]) -> None:
        self._own = Allowance(amount, period, clock)
        self._shared = Allowance(VISITORS_AT_AN_ADDRESS * amount, period, clock)
        self._refusal = refusal
        self._lock = threading.RLock()

    def take(self, sender: Sender, amount: float) -> None:
        """Spends the amount, or raises Busy if the sender or their address has too little left."""
        with self._lock:
            if wait := max(self._own.wait(sender, amount), self._shared.wait(sender.address, amount)):
                raise Busy(f"{self._refusal} Try again in {_duration(wait)}.", wait)
            self.charge(sender, amount)

    def charge(self, sender: Sender, amount: float) -> None:
        """Spends an amount that is known only after the work, even if that leaves the sender in debt."""
        with self._lock:
            self._own.spend(sender, amount)
            self._shared.spend(sender.address, amount)


class Admission:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        too_fast = "Inkfill is busy: too many requests have come from you or your network."
        used_up = "Inkfill is busy: you or your network have had this hour's share of"
        self.calls = Limit(CALLS_A_MINUTE, 60, too_fast, clock)
        self.storage = Limit(STORED_CHARACTERS_AN_HOUR, 3600, f"{used_up} storage.", clock)
        self._requests = Limit(settings.visitor_requests, 60, too_fast, clock)
        self._seconds = Limit(settings.visitor_seconds, 3600, f"{used_up} the model.", clock)
        self._attempts = Allowance(PASSWORD_ATTEMPTS, 900, clock)
        self._all_attempts = Allowance(ALL_PASSWORD_ATTEMPTS, 3600, clock)
        self._held: Counter[object] = Counter()
        self._clock = clock
        self._lock = threading.Lock()

    @contextmanager
    def place(self, sender: Sender | None, slow: bool = False) -> Iterator[None]:
        """Holds a place in the queue for the model. None stands for the owner, whom visitors cannot crowd out.

        `slow` jobs have places of their own. They stay so long that they would otherwise come to hold them all.
        """
        most: dict[object, int] = {None: PLACES_OF_THE_OWNER}
        if sender:
            shares = {Sender: PLACES, sender.address: PLACES_OF_AN_ADDRESS, sender: PLACES_OF_A_VISITOR}
            most = {(holder, slow): count for holder, count in shares.items()}
        with self._lock:
            if any(self._held[key] >= count for key, count in most.items()):
                raise Busy(_FULL, _SOON)
            if sender:
                self._seconds.take(sender, 0)
                self._requests.take(sender, 1)
            self._held += Counter(list(most))
        try:
            yield
        finally:
            with self._lock:
                self._held -= Counter(list(most))

    @contextmanager
    def metered(self, sender: Sender) -> Iterator[None]:
        """Charges for one turn at the model, so a long draft stops at the window where the budget runs out."""
        self._seconds.take(sender, 0)
        started = self._clock()
        try:
            yield
        finally:
            self._seconds.charge(sender, self._clock() - started)

    @contextmanager
    def password_attempt(self, address: str) -> Iterator[None]:
        """Counts an error in the block as a wrong password. Past the limit, even the right one is refused."""
        with self._lock:
            if wait := max(self._attempts.wait(address, 1), self._all_attempts.wait(None, 1)):
                raise Busy(f"Too many wrong passwords have been tried. Try again in {_duration(wait)}.", wait)
            try:
                yield
            except InkfillError:
                self._attempts.spend(address, 1)
                self._all_attempts.spend(None, 1)
                raise


def _duration(seconds: float) -> str:
    count, unit = (math.ceil(seconds), "second") if seconds <= 90 else (math.ceil(seconds / 60), "minute")
    return f"{count} {unit}{'s' * (count != 1)}"
