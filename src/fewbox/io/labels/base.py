"""What a label format implements, and what its reader is given."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import Any

from fewbox.common.atomic import write_text
from fewbox.io.labels.lines import split_lines
from fewbox.io.labels.model import Labels, plain_keys
from fewbox.io.reading import read_json, reading
from fewbox.io.scans.formats import SCAN_FORMATS
from fewbox.io.settings import UNSTATED, FileSettings


@dataclass(frozen=True)
class LabelFile:
    """A file's content: `text` for .csv, .tsv and .txt, and otherwise `json`."""

    path: Path
    text: str | None = None
    json: Any = None
    settings: FileSettings = UNSTATED
    # The format name that an option or the project states. A function, since it reads other files.
    stated_format: Callable[[], str | None] = lambda: None

    @cached_property
    def keys(self) -> set[str]:
        """The top-level JSON keys, in lower case."""
        return set(plain_keys(self.json)) if isinstance(self.json, dict) else set()

    @cached_property
    def first_row(self) -> list[str]:
        """The words on the first line of a .txt file that is neither empty nor a comment."""
        return next(split_lines(self.text or ""), []) if self.path.suffix.lower() == ".txt" else []


class LabelFormat(ABC):
    """A reader, a writer and a recogniser. Variants of a format are instances with different names."""

    # Where the format's tool keeps its files, relative to the project.
    label_file = "{}.json"  # {} is the scan's name; without it, one file labels all scans
    scan_folder = ""
    scan_suffixes = tuple(suffix for suffix, one in SCAN_FORMATS.items() if one.self_contained)  # best first
    project_files: tuple[str, ...] = ()  # JSON files that describe the project and hold no labels
    stated_in: str | None = None  # the file that names the variant, where variants look alike
    lists_every_scan = False  # the tool needs an entry for unlabelled scans too
    allows_other_files = True  # in the scan folder

    # What a file can hold besides the boxes.
    has_scores = True
    has_review = False  # "complete", negatives and "ignore"
    has_ids = False  # track ids and velocities
    has_any_up = False  # yaw is about the scan's up axis, which need not be z

    def __init__(self, name: str, *aliases: str) -> None:
        self.name, self.aliases = name, aliases

    @abstractmethod
    def recognises(self, file: LabelFile) -> bool:
        """While a folder is listed, `file.text` is only the start of the file."""

    @abstractmethod
    def read(self, file: LabelFile) -> Labels | dict[str, Labels]:
        """One scan's labels, or several by the names that the file gives its scans."""

    @abstractmethod
    def write(self, labels: Labels, path: Path, scan: str) -> str:
        """The text of the label file `path`, for the scan whose file name is `scan`."""

    def write_all(self, scans: Mapping[str, Labels]) -> str:
        """The text of the label file, for a format that has one file for all scans."""
        raise NotImplementedError

    def may_be_points(self, file: LabelFile) -> bool:
        """Whether a text file that it recognises could also be a text scan."""
        return False

    def check_project(self, root: Path) -> None:  # noqa: B027
        """Raises if the tool would not find files written to the project at `root`."""

    def update_project(self, root: Path, scans: Mapping[str, Labels], with_scans: bool) -> None:  # noqa: B027
        """Adds the scans to the `project_files`. It is called before the first file and after the last."""

    def write_sidecar(self, path: Path) -> None:  # noqa: B027
        """Writes any other file that the project's label file `path` needs."""

    @property
    def folders(self) -> dict[str, str]:
        """The folder names that mark a project: each scan folder with the label folder beside it."""
        scans, labels = PurePosixPath(self.scan_folder), PurePosixPath(self.label_file).parent
        return {scans.name: labels.name} if self.scan_folder else {}

    @property
    def label_suffix(self) -> str:
        return os.path.splitext(self.label_file)[1]

    @property
    def float32_pcd(self) -> bool:
        """Whether the tool reads nothing else, as is usual for those that run in a browser."""
        return self.scan_suffixes == (".pcd",)

    @property
    def one_file(self) -> bool:
        return "{}" not in self.label_file


def json_text(document: Any, escaped: bool = True) -> str:
    """JSON with a line for each box, which is easy to edit and to compare.

    Other tools read it in the computer's own code page, so for them all that is not ASCII is escaped.
    """
    compact = partial(json.dumps, ensure_ascii=escaped)

    def text(value: Any) -> str:
        listed = isinstance(value, list) and value
        return "[\n  " + ",\n  ".join(map(compact, value)) + "\n]" if listed else compact(value)

    if isinstance(document, list):
        return text(document) + "\n"
    return "{" + ", ".join(f"{compact(key)}: {text(value)}" for key, value in document.items()) + "}\n"


def update_json(path: Path, update: Callable[..., Any], *arguments: Any) -> None:
    """Replaces a project file's content with `update(content, *arguments)`, if that differs."""
    with reading(path, "a project file"):
        old = read_json(path) if path.exists() else {}
        if (new := update(old, *arguments)) != old:
            write_text(path, json_text(new))
