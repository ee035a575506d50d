"""Which of the given folders each column of a table trains on."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fewbox.common.cores import usable_cores
from fewbox.common.progress import Progress
from fewbox.errors import FewboxError
from fewbox.research.published import Column
from fewbox.research.splits import SOURCE_NAMES, Split, find_split
from fewbox.research.stored import described
from fewbox.training.folder import LabelledFolder


def find_data(
    columns: Sequence[Column], given: Sequence[Path], out: Path, frames: int | None, progress: Progress
) -> dict[Column, Path]:
    """Each column's folder of training scans. The test scans lie beside it, in `val`."""
    if any(find_split(split).source == "sim" for split, _ in columns):
        given = _with_fs_sim(given, out, frames, progress)
    return {(split, shots): _training_folder(find_split(split), shots, given) for split, shots in columns}


def _with_fs_sim(given: Sequence[Path], out: Path, frames: int | None, progress: Progress) -> list[Path]:
    """Make FS-Sim, or finish it: where it is, else in a given folder that is empty, else in `out`."""
    from fewbox.research.fs_sim import FRAMES, make_fs_sim

    begun = (one for one in given if SOURCE_NAMES["sim"] in described(one))
    empty = (one for one in given if not one.exists() or (one.is_dir() and not any(one.iterdir())))
    folder = next(begun, None) or next(empty, None) or out / "fs-sim"
    make_fs_sim(folder, frames or FRAMES, usable_cores(), progress)
    return [folder, *given]


def _training_folder(split: Split, shots: int, given: Sequence[Path]) -> Path:
    name = SOURCE_NAMES[split.source]
    for folder in (one for one in given if name in described(one)):
        if (folder / "train").is_dir():
            return folder / "train"
        # The FS3D release has its own shots, and a folder for each split.
        if (released := folder / f"train-{shots}-shot").is_dir():
            counts = Counter(
                label for labels in LabelledFolder(released).labels for label in labels.boxes.labels
            )
            if all(counts[novel] == shots for novel in split.novel):
                return released
    raise FewboxError(
        f"{split.name} at K = {shots} needs {name}: give --data its splits from `fewbox prepare`"
    )
