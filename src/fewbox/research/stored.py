"""Benchmark scenes on disk: a labelled folder, with per-point masks in its `masks` subfolder."""

from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write, write_text
from fewbox.errors import FewboxError

NOTE_NAME = "source.txt"


def mask_path(scan: Path) -> Path:
    """Where the scan's (N,) instance ids lie: for each point, the index of its box or BACKGROUND."""
    return scan.parent / "masks" / f"{scan.stem}.npy"


def save_array(path: Path, values: np.ndarray) -> None:
    with atomic_write(path) as file:
        np.save(file, values)


def described(folder: Path) -> str:
    """What the folder was claimed for; empty if nothing."""
    note = folder / NOTE_NAME
    return note.read_text("utf-8", "replace").strip() if note.is_file() else ""


def claim_folder(folder: Path, description: str) -> None:
    """Note what the folder holds, so that resuming never mixes in data made another way."""
    if not (held := described(folder)):
        write_text(folder / NOTE_NAME, f"{description}\n")
    elif held != description:
        raise FewboxError(f"{folder}: already holds {held}; choose another folder for {description}")
