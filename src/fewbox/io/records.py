"""Which files of detections are still as fewbox wrote them. Those are no labels, and may be replaced.

Corrected detections look just like fresh ones. So a hidden list in the folder keeps each file's checksum.
"""

import hashlib
import json
import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fewbox.common.atomic import utf8, write_text, writing
from fewbox.errors import FewboxError
from fewbox.io.reading import reading

RECORD_FILE = ".fewbox-detections"
_DEEPEST = 3  # a label file is at most ds0/ann/<scan> below the folder that has the list


class _RecordFile:
    """The list is append-only, so each lookup parses only the new lines."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._scans: dict[tuple[str, str], str | None] = {}  # by a file's name and checksum
        self._last_line, self._last_line_at = b"", 0

    def scan_of(self, key: tuple[str, str]) -> str | None:
        if not self._path.is_file():
            return None
        with self._lock, reading(self._path, "a list of detections"), self._path.open("rb") as file:
            file.seek(self._last_line_at)
            if not (new := file.read()).startswith(self._last_line):  # deleted, and begun again
                self._scans, self._last_line_at = {}, file.seek(0)
                new = file.read()
            lines = new.split(b"\n")
            for line in lines:
                with suppress(ValueError, TypeError):
                    name, checksum, scan = json.loads(line)
                    self._scans[name, checksum] = None if scan is None else str(scan)
            self._last_line = lines[-1]
            self._last_line_at += len(new) - len(lines[-1])
            return self._scans.get(key)


_record_file = lru_cache(32)(_RecordFile)


class Records:
    """The checksums of the files that fewbox wrote in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._file = _record_file(self.folder / RECORD_FILE)

    def scan_of(self, path: Path) -> str | None:
        """The scan whose detections the file holds, unchanged: "" if unknown, None if it holds none."""
        with reading(path, "a file"):
            return self._file.scan_of(self._key(path, path.read_bytes()))

    def check_replaceable(self, path: Path, scan: Path | None) -> None:
        """With `scan`, the result for another scan of the same name is not replaceable either."""
        if not path.exists():
            return
        if (source := self.scan_of(path)) is None:
            raise in_the_way(path)
        if scan and source and source != self._relative(scan) and (self.folder / source).exists():
            other = os.path.normpath(self.folder / source)
            raise FewboxError(f"{path}: holds the result for {other}, not for {scan}; choose another --out")

    def write(self, path: Path, text: str, scan: Path | None) -> None:
        if not holds(path, text):
            self.check_replaceable(path, scan)
            self.add(path, utf8(text), scan)  # before the file, so that a kill leaves none unrecorded
            write_text(path, text)

    def add(self, path: Path, content: bytes, scan: Path | None) -> None:
        """Records that fewbox may replace `path` for as long as it holds `content`."""
        self._append(path, self._key(path, content), self._relative(scan) if scan else "")

    def forget(self, path: Path) -> None:
        """Records that the content of `path` is now a person's work."""
        if self.scan_of(path) is not None:
            self._append(path, self._key(path, path.read_bytes()), None)

    def _append(self, path: Path, key: tuple[str, str], source: str | None) -> None:
        if self._file.scan_of(key) != source:
            with writing(path):
                self.folder.mkdir(parents=True, exist_ok=True)
                with (self.folder / RECORD_FILE).open("a", encoding="ascii") as file:
                    file.write(f"\n{json.dumps([*key, source])}")  # newline first, in case of a torn write

    def _key(self, path: Path, content: bytes) -> tuple[str, str]:
        return self._relative(path), hashlib.sha256(content).hexdigest()[:32]

    def _relative(self, path: Path) -> str:
        with suppress(ValueError):  # on another Windows drive
            return Path(os.path.relpath(path.resolve(), self.folder)).as_posix()
        return path.resolve().as_posix()


def is_recorded(path: Path) -> bool:
    """Whether the file holds detections that nobody has changed since fewbox wrote them."""
    folders = (folder for folder in path.resolve().parents[:_DEEPEST] if os.path.isfile(folder / RECORD_FILE))
    return any(Records(folder).scan_of(path) is not None for folder in folders)


def holds(path: Path, text: str) -> bool:
    """Whether the file exists with exactly this text."""
    content = utf8(text)
    with reading(path, "a file"):
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def in_the_way(path: Path) -> FewboxError:
    """The error for refusing to overwrite a file."""
    return FewboxError(f"{path}: is there already and may be a person's work; write elsewhere, or delete it")
