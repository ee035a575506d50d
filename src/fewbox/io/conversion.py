"""Writing a project again in another tool's format."""

import filecmp
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.atomic import atomic_write, write_text
from fewbox.errors import FewboxError
from fewbox.io.folder import Listing, ScanFile, read_all_labels
from fewbox.io.labels import Labels, label_format, write_labels
from fewbox.io.layouts import EXAMPLES, examples_in, scans_in
from fewbox.io.output import Output
from fewbox.io.scans import read_scan, write_scan
from fewbox.io.scans.writing import BIN_COLUMNS, SCAN_SUFFIXES
from fewbox.io.settings import SETTINGS_FILE, UNSTATED, FileSettings
from fewbox.progress import Progress, silent

log = logging.getLogger(__name__)


def convert_project(
    listing: Listing,
    output: Output,
    settings: FileSettings,
    on_error: Callable[[FewboxError], None],
    up: str = "auto",
    with_scans: bool = True,
    progress: Progress = silent,
) -> dict[str, Labels]:
    """Returns the labels that were written, by the name of their scan."""
    labelled, scans = read_all_labels(listing, settings, on_error), {s.name: s for s in listing.scans}
    names, written = list(scans | labelled), {}
    for done, name in enumerate(names):
        progress("Converting", done, len(names))
        scan = scans.get(name)
        try:
            if name in labelled:
                output.add(
                    name,
                    _for_format(labelled[name], output.format.name, scan, up),
                    scan.path if scan else None,
                )
                written[name] = labelled[name]
            if scan and with_scans:
                _bring(scan, output.scan_path(name, scan.path.suffix))
        except FewboxError as error:
            on_error(error)
    output.finish()
    progress("Converting", len(names), len(names))
    _note_losses(list(written.values()), output.format.name)
    return written


def bring_examples(source: Path, out: Path, on_error: Callable[[FewboxError], None]) -> None:
    """No other tool has a place for them, so they stay where `teach` looks."""
    examples = {path for path, _ in examples_in(source)}
    files = (path for path in (source / EXAMPLES).glob("**/[!.]*") if path.is_file())
    for path in sorted(files, key=lambda path: (path.name != SETTINGS_FILE, path)):
        target = out / path.relative_to(source)
        try:
            if path in examples:  # its frame may be stated in the folder above, which is not copied
                stated = UNSTATED.for_file(path)
                _state_frame(target, stated.up, stated.units)
            _copy(path, target)
        except FewboxError as error:
            on_error(error)


def convert_file(listing: Listing, out: Path, format: str, settings: FileSettings, up: str = "auto") -> None:
    """One scan, or one scan's labels, to the file `out`."""
    if out.exists():
        raise FewboxError(f"{out}: is there already; choose another --out")
    scan = listing.scans[0] if len(listing.scans) == 1 else None
    if out.suffix.lower() in SCAN_SUFFIXES:
        if scan is None:
            raise FewboxError(f"{out}: takes one scan, not {len(listing.scans)}; make --out a folder")
        return write_scan(out, scan.read_scan())
    format = "csv" if out.suffix.lower() == ".csv" and format == "fewbox" else label_format(format).name
    if not label_format(format).labels.endswith(out.suffix.lower()):
        raise FewboxError(f"{out}: is no name for a file of the format {format}; see --format")
    labelled = list(read_all_labels(listing, settings).values())
    if len(labelled) != 1:
        raise FewboxError(f"{out}: takes the labels of one scan, not of {len(labelled)}; make --out a folder")
    write_labels(out, _for_format(labelled[0], format, scan, up), format)
    _note_losses(labelled, format)


def _for_format(labels: Labels, format: str, scan: ScanFile | None, up: str) -> Labels:
    """Other tools know no up axis, so where it is not z a yaw has to become a whole rotation."""
    boxes = labels.boxes
    if format in ("fewbox", "csv") or boxes.rotation is not None or not len(boxes) or up == "z":
        return labels
    from fewbox.geometry.frame import UP_AXES, Frame, find_frame

    if up != "auto":
        return replace(labels, boxes=Frame(UP_AXES[up], np.zeros(3)).stood(boxes))
    # Where the scan does not tell, the labels do: they would have a rotation if up were not z.
    with suppress(FewboxError):
        if scan and (frame := find_frame(scan.read_scan(), boxes=boxes)).up != "z":
            log.info("%s: its boxes are taken to stand along %s", scan.path, frame.up)
            return replace(labels, boxes=frame.stood(boxes))
    return labels


def _bring(scan: ScanFile, target: Path) -> None:
    """Copies the scan, or writes its points where the tool takes no such file."""
    suffix, stated = scan.path.suffix.lower(), scan.settings.for_file(scan.path)
    if suffix == target.suffix and (suffix != ".bin" or stated.columns == BIN_COLUMNS):
        _state_frame(target, stated.up, stated.units)
        return _copy(scan.path, target)
    read = scan.read_scan()
    # Metres, centimetres and millimetres show in a scan's size. Feet and inches do not.
    _state_frame(target, stated.up, stated.units or (None if read.units in ("m", "cm", "mm") else read.units))
    if not target.exists():
        return write_scan(target, read)
    there = read_scan(target, columns=BIN_COLUMNS).points
    if there.shape != read.points.shape or not np.allclose(there, read.points, 1e-7, 1e-9):
        raise FewboxError(f"{target}: is there already, and is not {scan.path}; choose another --out")


def _copy(path: Path, target: Path) -> None:
    if not target.exists():
        with atomic_write(target) as copy, path.open("rb") as original:
            shutil.copyfileobj(original, copy)
    elif not filecmp.cmp(path, target, shallow=False):
        raise FewboxError(f"{target}: is there already, and is not {path}; choose another --out")


def _state_frame(target: Path, up: str | None, units: str | None) -> None:
    """In a fewbox.toml beside the new scan, which then speaks for every scan of that folder."""
    there, path = UNSTATED.for_file(target), target.with_name(SETTINGS_FILE)
    if (there.up, there.units) == (up, units):
        return
    if there.up or there.units or path.exists() or (path.parent.is_dir() and scans_in(path.parent, UNSTATED)):
        raise FewboxError(
            f"{target}: its up axis or unit is not that of the scans there; choose another --out"
        )
    write_text(path, "".join(f'{key} = "{name}"\n' for key, name in (("up", up), ("units", units)) if name))


def _note_losses(written: list[Labels], format: str) -> None:
    if format == "fewbox" or format.startswith("labelcloud"):
        return
    lost = {
        '"complete": false': any(labels.complete is False for labels in written),
        "negatives": any(len(labels.negatives) for labels in written),
        "scores": format.startswith("mmdet3d") and any(labels.boxes.scores is not None for labels in written),
    }
    if any(lost.values()):
        log.warning("%s has no place for %s", format, " or ".join(what for what in lost if lost[what]))
