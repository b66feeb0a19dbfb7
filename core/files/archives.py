"""Unpacks .docx and .xlsx files, which are zip archives, within a limit of size."""

import io
import zipfile

from core.base import limits
from core.base.errors import InkfillError


def unpack(data: bytes, name: str) -> io.BytesIO:
    """Returns an uncompressed copy of the archive.

    No part is inflated past the size that it declares. The readers of these formats do not check that themselves.
    """
    unpacked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(unpacked, "w") as copy:
        parts = {part.filename: part for part in source.infolist()}.values()
        if sum(part.file_size for part in parts) > limits.UNPACKED_DOCUMENT_BYTES:
            raise InkfillError(f"{name} unpacks to more than {limits.UNPACKED_DOCUMENT_BYTES // 10**6} MB. Split it.")
        for part in parts:
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("Office uses no other compression")
            with source.open(part) as file:
                copy.writestr(part.filename, file.read(part.file_size))
    return unpacked
