"""Routes for signing in as the owner, and for what the owner of a server with no shell needs."""

from pathlib import Path

from pydantic import Field
from starlette.responses import FileResponse

from app.routes.edits import exported
from app.routes.transport import Handler
from app.visit import OWNER_HEADER, Visit
from core.base.errors import InkfillError
from core.base.schema import Input, validate
from core.store.backup import explained


class SignIn(Input):
    password: str = Field(max_length=1_000)


class NamedBackup(Input):
    name: str


def status(visit: Visit, _: object) -> object:
    backend = visit.backend
    known = {"owner": visit.is_owner, "public": backend.public, "possible": backend.owner.exists}
    return known | {"warning": backend.keeper.warning} if visit.is_owner else known


def sign_in(visit: Visit, data: object) -> object:
    password = validate(SignIn, data).password
    with visit.backend.admission.password_attempt(visit.sender.address):
        return {"pass": visit.backend.owner.sign_in(password)}


def sign_out(visit: Visit, _: object) -> object:
    visit.as_owner().deletions.end_pass(visit.headers.get(OWNER_HEADER, ""))
    return {}


def export(visit: Visit, data: object) -> object:
    return exported(visit, visit.as_owner(), None, data)


def back_up(visit: Visit, _: object) -> object:
    visit.as_owner()
    return {"name": visit.backend.keeper.back_up(by_hand=True).name}


def list_backups(visit: Visit, _: object) -> object:
    visit.as_owner()
    keeper = visit.backend.keeper
    files = [{"name": file.path.name, "made_at": file.made_at, "by_hand": file.by_hand} for file in keeper.files()]
    return {"files": files, "folder": str(keeper.folder), "days": keeper.days_kept}


def download_backup(visit: Visit, data: object) -> object:
    path = _backup(visit, data)
    return FileResponse(path, media_type="application/octet-stream", headers={"Cache-Control": "no-store"})


def delete_backup(visit: Visit, data: object) -> object:
    path = _backup(visit, data)
    with explained("delete the backup"):
        path.unlink(missing_ok=True)
    return {}


def _backup(visit: Visit, data: object) -> Path:
    visit.as_owner()
    paths = {file.path.name: file.path for file in visit.backend.keeper.files()}
    if not (path := paths.get(validate(NamedBackup, data).name)):
        raise InkfillError("That backup is no longer there.", "deleted")
    return path


HANDLERS: dict[str, Handler] = {
    "owner/status": status,
    "owner/sign-in": sign_in,
    "owner/sign-out": sign_out,
    "owner/export": export,
    "owner/backup": back_up,
    "owner/backups": list_backups,
    "owner/download-backup": download_backup,
    "owner/delete-backup": delete_backup,
}
