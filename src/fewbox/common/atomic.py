"""Writes that either finish or leave the old file as it was."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fewbox.errors import FewboxError


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only once it is whole and on disk."""
    path = Path(path)
    # Hidden and without the real suffix, so that what a kill leaves is never read as a scan or a label.
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(path, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turns a full disk, or a permission error, into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise FewboxError(f"{path}: cannot write: {error.strerror or error}") from error


def write_text(path: str | Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(utf8(text))


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")  # a file's name may hold undecodable bytes


def check_writable(path: Path) -> None:
    """For long jobs to call first, so that they fail before the work and not after it."""
    if path.is_dir():
        raise FewboxError(f"{path}: cannot write: it is a folder")
    with writing(path):
        tempfile.TemporaryFile(
            dir=next(folder for folder in path.absolute().parents if folder.exists())
        ).close()


def check_suffix(path: Path, what: str, *suffixes: str) -> None:
    """A file's name must not promise another format than the file holds."""
    if path.suffix.lower() not in ("", *suffixes):
        raise FewboxError(f"{path}: {what} is not written as {path.suffix}; end the name in {suffixes[0]}")
