"""Which files of detections are still as fewbox wrote them, and so may be replaced.

Corrected detections look just like fresh ones. So a hidden list in the folder keeps each file's checksum.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from fewbox.atomic import utf8, write_text
from fewbox.errors import FewboxError
from fewbox.io.reading import reading

RECORD_FILE = ".fewbox-detections"


class Records:
    def __init__(self, folder: Path, only: Path | None = None) -> None:
        """With `only`, the lines of other files are not parsed, which would slow a loop of single saves."""
        self.folder = folder
        self._scans: dict[tuple[str, str], str] = {}  # by a file's name and checksum
        path, start = folder / RECORD_FILE, f"[{json.dumps(self._relative(only))}" if only else ""
        with reading(path, "a list of detections"):
            lines = b"\n" + path.read_bytes() if path.exists() else b""
            for line in re.findall(re.escape(f"\n{start}".encode()) + b".*", lines):
                with suppress(ValueError, TypeError):
                    name, checksum, scan = map(str, json.loads(line))
                    self._scans[name, checksum] = scan

    def check_replaceable(self, path: Path, scan: Path | None) -> None:
        """With `scan`, the result for another scan of the same name is not replaceable either."""
        if not path.exists():
            return
        with reading(path, "a file"):
            source = self._scans.get(self._key(path, path.read_bytes()))
        if source is None:
            raise in_the_way(path)
        if scan and source and source != self._relative(scan) and (self.folder / source).exists():
            other = os.path.normpath(self.folder.resolve() / source)
            raise FewboxError(f"{path}: holds the result for {other}, not for {scan}; choose another --out")

    def write(self, path: Path, text: str, scan: Path | None) -> None:
        if not holds(path, text):
            self.check_replaceable(path, scan)
            self.add(path, utf8(text), scan)  # before the file, so that a kill leaves none unrecorded
            write_text(path, text)

    def add(self, path: Path, content: bytes, scan: Path | None) -> None:
        """Notes that `path` is fewbox's to replace for as long as it holds `content`."""
        key, source = self._key(path, content), self._relative(scan) if scan else ""
        if self._scans.get(key) == source:
            return
        self._scans[key] = source
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / RECORD_FILE).open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps([*key, source])}")  # a line that was cut off then spoils no other
        except OSError as error:
            raise FewboxError(f"{path}: cannot write: {error.strerror}") from error

    def _key(self, path: Path, content: bytes) -> tuple[str, str]:
        return self._relative(path), hashlib.sha256(content).hexdigest()[:32]

    def _relative(self, path: Path) -> str:
        with suppress(ValueError):  # on another Windows drive
            return Path(os.path.relpath(path.resolve(), self.folder.resolve())).as_posix()
        return path.resolve().as_posix()


def holds(path: Path, text: str) -> bool:
    content = utf8(text)
    with reading(path, "a file"):
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def in_the_way(path: Path) -> FewboxError:
    return FewboxError(f"{path}: is there already and may be a person's work; write elsewhere, or delete it")
