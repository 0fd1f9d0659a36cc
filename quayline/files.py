"""Reading and writing the data folder's small files, and moving finished files into place."""

import hashlib
import os
from pathlib import Path
from typing import TypeVar

import msgspec

from quayline.errors import DataError

Document = TypeVar("Document")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A short name for plain values: the same for the same values, on any machine."""
    return hashlib.sha256(msgspec.json.encode(values, enc_hook=str, order="sorted")).hexdigest()[:12]


def read_json(path: Path, kind: type[Document]) -> Document:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise DataError(
            f"{path} is damaged, or is not the file that this step takes ({error}). "
            "Pass the path that the step before printed, or restore the file from a backup."
        ) from None


def read_json_if_present(path: Path, kind: type[Document]) -> Document | None:
    return read_json(path, kind) if path.exists() else None


def write_json(path: Path, document: object) -> Path:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    return path


def commit(draft: Path, target: Path) -> Path:
    """Renames a finished file, link or folder into place, such that a power cut cannot leave part of it."""
    if not draft.is_symlink():
        for path in (draft, *(draft.rglob("*") if draft.is_dir() else ())):
            _flush(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)
    _flush(target.parent)
    return target


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
