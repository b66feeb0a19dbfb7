"""Where the model `server` is, by the owner's settings. No message here quotes the address or the key."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from core.base.errors import InkfillError
from core.base.settings import Settings

_EXAMPLE = "http://localhost:11434/v1"
_CHAT = "/chat/completions"


@dataclass(frozen=True)
class ServerAddress:
    url: str = field(repr=False)
    """Where chat completions are posted."""
    host: str
    """With its port, if the address has one. This is all of the address that a writer is shown."""
    key: str = field(repr=False)
    on_this_computer: bool

    @classmethod
    def of(cls, settings: Settings) -> "ServerAddress":
        if not settings.server_url:
            raise InkfillError(f"The model server is not set up. Set INKFILL_SERVER_URL, as in {_EXAMPLE}.")
        try:
            parts = urlsplit(settings.server_url.get_secret_value().strip())
            sound = parts.scheme in ("http", "https") and parts.port != 0 and not re.search(r"\s", parts.geturl())
        except ValueError:
            sound = False
        if not sound or not parts.hostname:
            raise InkfillError(f"INKFILL_SERVER_URL is not an address such as {_EXAMPLE}.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InkfillError(
                "INKFILL_SERVER_URL cannot hold a user name, a password or a query. A key goes in INKFILL_SERVER_KEY."
            )
        key = settings.server_key.get_secret_value().strip() if settings.server_key else ""
        if not re.fullmatch("[!-~]*", key):
            raise InkfillError("INKFILL_SERVER_KEY holds a space or a character outside ASCII. Copy it again.")
        path = parts.path.rstrip("/").removesuffix(_CHAT) or "/v1"
        return cls(parts._replace(path=path + _CHAT).geturl(), parts.netloc, key, _is_loopback(parts.hostname))


def server_host(settings: Settings) -> str:
    """The host that text is sent to, or "" if the model is not set up, or is set up wrongly."""
    try:
        return ServerAddress.of(settings).host
    except InkfillError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
