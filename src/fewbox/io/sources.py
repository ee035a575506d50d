"""What a command's arguments name: scans, folders of them, or label files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from fewbox.errors import FewboxError
from fewbox.io.bags import bag_frames
from fewbox.io.folder import Listing, ScanFile, list_folder, list_scans, with_unique_names
from fewbox.io.kinds import files_in, is_bag, label_files_in, text_kind
from fewbox.io.layouts import find_layouts
from fewbox.io.scans.formats import (
    BAG_SUFFIXES,
    SCAN_FORMATS,
    TEXT_SUFFIXES,
)
from fewbox.io.settings import UNSTATED, FileSettings

log = logging.getLogger(__name__)


def gather_scans(sources: Sequence[Path], settings: FileSettings = UNSTATED) -> list[ScanFile]:
    """The scans that a command line names, one by one or by folder, each once and named as in its folder."""
    listed: dict[Path, dict[str, ScanFile]] = {}
    scans: dict[tuple[Path, str], ScanFile] = {}
    for source in sources:
        if is_bag(source):
            scans |= {(source.resolve(), frame.name): frame for frame in bag_frames(source, settings)}
            continue
        if source.is_dir():
            found = list_scans(source, settings)
            for path in files_in(source, TEXT_SUFFIXES):
                if text_kind(path) == "other":
                    log.warning("%s: passed over, as it is not a table of points", path)
            if not found:
                raise no_scans(source)
        else:
            if source.parent not in listed:
                listed[source.parent] = _neighbours(source.parent, settings)
            alone = ScanFile(source, source.stem, source.parent / f"{source.stem}.json", settings)
            found = [listed[source.parent].get(source.name, alone)]
        scans |= {(scan.path.parent.resolve(), scan.path.name): scan for scan in found}
    return with_unique_names(list(scans.values()))


def no_scans(source: Path) -> FewboxError:
    if source.is_dir() and (bags := files_in(source, BAG_SUFFIXES)):
        return FewboxError(f"{source}: holds bags and no scans; name a bag itself, such as {bags[0]}")
    return FewboxError(f"{source}: holds no scans ({' '.join(SCAN_FORMATS)}; .png with --intrinsics)")


def _neighbours(folder: Path, settings: FileSettings) -> dict[str, ScanFile]:
    try:
        return {scan.path.name: scan for scan in list_scans(folder, settings) if scan.path.parent == folder}
    except FewboxError:  # errors in other files must not fail the one that was named
        return {}


def list_source(source: Path, settings: FileSettings = UNSTATED) -> Listing:
    """What a command's argument names: a folder, a bag, a scan with its labels, or a label file."""
    if source.is_dir() and not is_bag(source):
        return list_folder(source, settings)
    if not source.exists():
        raise FewboxError(f"{source}: there is no such file or folder")
    suffix = source.suffix.lower()
    if suffix == ".json" or (suffix in TEXT_SUFFIXES and text_kind(source) == "boxes"):
        return Listing([], [source])
    return Listing(gather_scans([source], settings), [])


def list_label_files(source: Path) -> Listing:
    """The label files at or under `source` only, without pairing them with scans."""
    if not source.is_dir():
        return Listing([], list_source(source).orphans)
    folders = (folder for layout in find_layouts(source, UNSTATED) for folder in layout.label_folders)
    inside = dict.fromkeys(folder for folder in folders if folder.resolve().is_relative_to(source.resolve()))
    return Listing([], [path for folder in inside for path in label_files_in(folder)])
