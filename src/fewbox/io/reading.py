"""What every reader shares: errors that name the file, and text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from fewbox.errors import FewboxError

LONGEST_CAUSE = 400
LARGEST_DOCUMENT = 256 << 20  # bytes in a label or settings file, which is held in memory whole


class Refusal(Exception):
    """A reader's reason for not taking a file. `reading` adds the file's name."""


@contextmanager
def reading(path: str | Path, kind: str) -> Iterator[None]:
    """Turns whatever goes wrong with a file into one line that names it."""
    try:
        with np.errstate(all="ignore"):  # readers check their numbers; numpy need not warn of them too
            yield
    except FewboxError:
        raise
    except Exception as error:  # the formats' libraries raise every type of error on a damaged file
        printable = "".join(c if c.isprintable() else " " for c in _cause(error, path, kind)[:LONGEST_CAUSE])
        raise FewboxError(f"{path}: {' '.join(printable.split())}") from error


def _cause(error: Exception, path: str | Path, kind: str) -> str:
    match error:
        case Refusal():
            return str(error)
        case MemoryError():
            return "not enough memory to read it"
        case OSError(strerror=str(reason), filename=str(other)) if Path(other) != Path(path):
            return f"cannot read {other}: {reason}"
        case OSError(strerror=str(reason)):
            return f"cannot read: {reason}"
        case UnicodeDecodeError():
            return "not UTF-8 text; save it as UTF-8"
        case json.JSONDecodeError():
            return f"not valid JSON: {error}"
        case KeyError():
            return f"not {kind}: {error} is missing"
    return f"damaged, cut off or not {kind} ({str(error).strip() or type(error).__name__})"


def open_text(path: Path, errors: str = "strict") -> TextIO:
    """UTF-8 text, or the UTF-16 that Windows calls Unicode."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors=errors)


def read_text(path: Path) -> str:
    content = _whole(path)
    return content.decode(json.detect_encoding(content))


def read_json(path: Path) -> Any:
    return json.loads(_whole(path))


def _whole(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_DOCUMENT:
        raise Refusal(f"is over the limit of {LARGEST_DOCUMENT >> 20} MB; split it")
    return path.read_bytes()
