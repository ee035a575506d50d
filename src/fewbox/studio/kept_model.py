"""The taught model that a folder keeps, so that a restart loses no teaching."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewbox.common.atomic import write_text
from fewbox.detector import Detector

KEPT_MODEL = ".fewbox/taught.safetensors"


class KeptModel:
    """A record beside the file holds the checksum of the model that it was taught from.

    It also holds the file's own checksum if that is an instant result. A missing or stale record thus makes
    the file count as fine-tuned, which is the safe mistake.
    """

    def __init__(self, folder: Path, given: Path | None) -> None:
        """`given` is the model that teaching starts from, unless that is the bundled one."""
        self._path = folder / KEPT_MODEL
        self._record_path = self._path.with_suffix(".json")
        self._base = given and _checksum(given)

    @property
    def is_fine_tuned(self) -> bool:
        return self._path.is_file() and self._record().get("instant") != _checksum(self._path)

    def load(self) -> Detector | None:
        """None if there is none, or if the user has given a model that it was not taught from."""
        if not self._path.exists() or (self._base and self._base != self._record().get("base")):
            return None
        return Detector.load(self._path)

    def save(self, detector: Detector, instant: bool) -> None:
        """An instant result never replaces a fine-tuned one."""
        if instant and self.is_fine_tuned:
            return
        detector.save(self._path)
        record = {"base": self._base, "instant": _checksum(self._path) if instant else None}
        write_text(self._record_path, json.dumps(record))

    def _record(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._record_path.read_bytes()))
        return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
