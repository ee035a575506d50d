"""Pictures and pages carry a mark, so that a new one replaces only an old one: never a photo or a scan."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fewbox.common.atomic import atomic_write, check_suffix
from fewbox.io.reading import reading
from fewbox.io.records import in_the_way

MARK = "drawn by fewbox"
_MARKED_WITHIN = 256  # bytes from the start


def check_replaceable(path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        with reading(path, "a file"), path.open("rb") as file:
            if MARK.encode() not in file.read(_MARKED_WITHIN):
                raise in_the_way(path)


@contextmanager
def new_drawing(path: str | Path, *suffixes: str) -> Iterator[BinaryIO]:
    check_replaceable(Path(path))
    check_suffix(Path(path), "this drawing", *suffixes)
    with atomic_write(path) as file:
        yield file
