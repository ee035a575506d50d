"""When two names mean the same scan. Label files, table rows and output files are all matched to scans here.

Letter case and Unicode composition never matter, and a scan may be named with or without its suffix.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

from fewbox.io.scans.formats import SCAN_FORMATS

T = TypeVar("T")


class NameIndex(Generic[T]):
    """Items by each of their names. Of two with the same name, the later is found."""

    def __init__(self, items: Iterable[T], names_of: Callable[[T], Iterable[str]]) -> None:
        self._items = {name_key(name): item for item in items for name in names_of(item)}

    def get(self, *names: str) -> T | None:
        """The item of the first name that has one."""
        return next((self._items[key] for key in map(name_key, names) if key in self._items), None)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._items


def index_files(paths: Iterable[Path]) -> NameIndex[Path]:
    return NameIndex(paths, lambda path: (path.stem, path.name))


def name_key(name: str) -> str:
    """Equal for file names that Windows or macOS treat as the same."""
    return unicodedata.normalize("NFC", name).casefold()


def without_scan_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in SCAN_FORMATS else name


def labelled_name(label_file: Path) -> str:
    """The name of the scan that a label file is for. Supervisely always adds .pcd to it."""
    in_supervisely = label_file.absolute().parent.name == "ann"
    return label_file.stem.removesuffix(".pcd") if in_supervisely else label_file.stem


def match_names(given: Iterable[str], scans: Sequence[str]) -> dict[str, str]:
    """The scan's name for each given one that has a scan. room.ply matches room, but never room.pcd."""
    counts = Counter(name_key(without_scan_suffix(name)) for name in scans)
    unique = [name for name in scans if counts[name_key(without_scan_suffix(name))] == 1]
    exact, by_stem = (
        NameIndex(scans, lambda name: [name]),
        NameIndex(unique, lambda name: [without_scan_suffix(name)]),
    )
    matched = {}
    for name in given:
        stem = without_scan_suffix(name)
        if scan := exact.get(name) or by_stem.get(name) or (stem in by_stem and exact.get(stem)):
            matched[name] = scan
    return matched


def match_table_names(given: Iterable[str], scans: Mapping[str, Path]) -> dict[str, str]:
    """As `match_names`, for a table's "scan" column. `scans` are files by their names.

    A table may call one scan room, Room.ply and scans/room.ply. Folders are ignored if it names only one.
    """
    index = NameIndex(scans, lambda name: (scans[name].name, name))
    numbers = {name: name.lstrip("0") or "0" for name in scans if name.isdecimal()}
    counts = Counter(numbers.values())  # a spreadsheet saves 000017 as 17
    by_number = {number: name for name, number in numbers.items() if counts[number] == 1}
    paths = {entry: PureWindowsPath(entry) for entry in given}  # it takes either slash
    one_folder = len({path.parent for path in paths.values() if path.parent.parts}) <= 1
    names = {entry: path.name if one_folder else entry for entry, path in paths.items()}
    return {entry: scan for entry, name in names.items() if (scan := index.get(name) or by_number.get(name))}


def flat_names(entries: Mapping[str, T]) -> dict[str, T]:
    """The entries by usable file names: the last part of each path, or all its parts where those clash."""
    paths = {entry: [part for part in re.split(r"[/\\]", entry) if part.strip(".")] for entry in entries}
    counts = Counter(name_key("".join(path[-1:])) for path in paths.values())
    return {
        "-".join(path if counts[name_key("".join(path[-1:]))] > 1 else path[-1:]): entries[entry]
        for entry, path in paths.items()
    }


def same_path(first: Path, second: Path) -> bool:
    """`Path.samefile`, but also for paths that do not exist yet."""
    if os.path.abspath(first) == os.path.abspath(second):
        return True
    try:
        return first.samefile(second)
    except OSError:
        return False
