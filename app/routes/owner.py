"""Routes for signing in as the owner, and for what the owner of a server with no shell needs."""

from pydantic import Field

from app.routes.edits import exported
from app.routes.transport import Handler
from app.visit import Visit
from core.base.schema import Input, validate


class SignIn(Input):
    password: str = Field(max_length=1_000)


def status(visit: Visit, _: object) -> object:
    backend = visit.backend
    known = {"owner": visit.is_owner, "public": backend.public, "possible": backend.owner.exists}
    if not visit.is_owner:
        return known
    return known | {"warning": backend.keeper.warning, "backups": backend.keeper.folder is not None}


def sign_in(visit: Visit, data: object) -> object:
    password = validate(SignIn, data).password
    with visit.backend.admission.password_attempt(visit.sender.address):
        return {"pass": visit.backend.owner.sign_in(password)}


def export(visit: Visit, data: object) -> object:
    return exported(visit.as_owner(), None, data)


def back_up(visit: Visit, _: object) -> object:
    visit.as_owner()
    return {"name": visit.backend.keeper.back_up().name}


HANDLERS: dict[str, Handler] = {
    "owner/status": status,
    "owner/sign-in": sign_in,
    "owner/export": export,
    "owner/backup": back_up,
}
