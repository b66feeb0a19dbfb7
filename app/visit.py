"""One request's view of the server: what its sender may see and do. It is a handler's only way to the store."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv6Address, IPv6Network, ip_address

from app.admission import Sender
from app.backend import Backend
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import validate
from core.files.edits import AcceptRequest
from core.infillers.registry import is_prompted
from core.store import Store
from core.store.studies import Studies

OWNER_HEADER = "x-inkfill-owner"
VISITOR_HEADER = "x-inkfill-visitor"


class Forbidden(InkfillError):
    """The sender lacks the right. Routes answer 403."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "forbidden")


@dataclass(frozen=True)
class Visit:
    backend: Backend
    headers: Mapping[str, str]
    host: str = ""
    """The sender's network address, as the server or a proxy that it trusts saw it."""
    session: str = ""
    """Gradio's session id, which tells callers of the HTTP API apart if they send no token."""

    @cached_property
    def is_owner(self) -> bool:
        if not self.backend.public:
            return True
        return self.has_pass and not self.backend._store.deletions.pass_has_ended(self.headers[OWNER_HEADER])

    @cached_property
    def has_pass(self) -> bool:
        """Whether the sender is free of visitors' limits. Unlike `is_owner`, this never waits for the database."""
        return not self.backend.public or self.backend.owner.recognises(self.headers.get(OWNER_HEADER, ""))

    @cached_property
    def sender(self) -> Sender:
        name = self.headers.get(VISITOR_HEADER) or self.session
        return Sender(_network(self.host), name[: limits.TERM_CHARACTERS])

    def as_owner(self) -> Store:
        """The whole store. Every handler of an owner's action calls this first."""
        if not self.is_owner:
            raise Forbidden(self.backend.owner.refusal)
        return self.backend._store

    def as_rater(self) -> Studies:
        """The studies, for handlers that go on to check a study's link and a rater's token."""
        return self.backend._store.studies

    def as_writer(self, token: str | None = None) -> tuple[Store, str]:
        """The store, and the id that the handler must pass to it: the local writer's, or the token's."""
        if not self.backend.public:
            return self.backend.local()
        if not (token := token or self.headers.get(VISITOR_HEADER)):
            raise Forbidden("This Inkfill is public, so it needs your token: a long random string that you keep.")
        return self.backend._store, self.backend._store.visitors.writer(token)

    def accept(self, data: object) -> dict[str, int]:
        request = validate(AcceptRequest, data)
        if not self.backend.public:
            store, writer = self.as_writer()
            return {"id": store.edits.add(writer, request)}
        if not request.consent:
            raise Forbidden(
                'This Inkfill is public, so it stores no draft or edit without consent. Send "consent": true and your '
                '"token".'
            )
        store, writer = self.as_writer(request.token)
        size = len(request.draft) + len(request.model_dump_json())  # the draft is stored again with its fills
        self.backend.admission.storage.take(self.sender, size)
        return {"id": store.visitors.accept(writer, request)}

    def count_call(self) -> None:
        if not self.has_pass:
            self.backend.admission.calls.take(self.sender, 1)

    def place_in_queue(self, model: str) -> AbstractContextManager[None]:
        """Holds a place for one job among those that wait for the model."""
        return self.backend.admission.place(None if self.has_pass else self.sender, slow=is_prompted(model))

    def meter(self) -> AbstractContextManager[None]:
        """Pass this to the engine, so that a visitor's use of the model is taken from their budget."""
        return nullcontext() if self.has_pass else self.backend.admission.metered(self.sender)


def _network(host: str) -> str:
    """Returns the address that limits are counted for. In IPv6 that is the /64, since one subscriber has all of it."""
    try:
        address = ip_address(host)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host
