"""Tells the owner of a public server from its visitors. Signing in gives a pass that every replica accepts."""

import hmac
import secrets
import time

from pydantic import SecretStr

from core.base.errors import InkfillError

PASS_SECONDS = 12 * 3600


class Owner:
    def __init__(self, password: SecretStr | None, secret: str) -> None:
        """`secret` is random and known only to the servers, so a pass says nothing of the password."""
        self._password = _bytes(password.get_secret_value()) if password else b""
        self._key = hmac.digest(secret.encode(), self._password, "sha256")

    @property
    def exists(self) -> bool:
        return bool(self._password)

    @property
    def refusal(self) -> str:
        if self.exists:
            return "Only the owner of this Inkfill may do that. Sign in with the owner's password."
        return "That is for the owner, and this public Inkfill has none. Set INKFILL_OWNER_PASSWORD and restart it."

    def sign_in(self, password: str) -> str:
        if not self.exists:
            raise InkfillError(self.refusal)
        if not hmac.compare_digest(_bytes(password), self._password):
            raise InkfillError("That is not the owner's password.")
        return self._pass(f"{int(time.time()) + PASS_SECONDS}.{secrets.token_hex(8)}")

    def recognises(self, given: str) -> bool:
        """Whether the pass is genuine and in date. The store knows whether its holder has signed out."""
        expiry = given.partition(".")[0][:12]
        if not (self.exists and expiry.isdecimal() and int(expiry) > time.time()):
            return False
        return hmac.compare_digest(_bytes(given), _bytes(self._pass(given.rpartition(".")[0])))

    def _pass(self, claim: str) -> str:
        return f"{claim}.{hmac.digest(self._key, _bytes(claim), 'sha256').hex()}"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
