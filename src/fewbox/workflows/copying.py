"""Copying scans into a converted project, as files that its tool opens."""

import filecmp
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write, write_text
from fewbox.errors import FewboxError
from fewbox.io.bags import BagFrame
from fewbox.io.folder import ScanFile
from fewbox.io.kinds import scans_in
from fewbox.io.layouts import EXAMPLES, examples_in
from fewbox.io.names import (
    same_path,
)
from fewbox.io.reading import reading
from fewbox.io.scans import pcd, read_scan, write_scan
from fewbox.io.scans.headerless import BIN_COLUMNS
from fewbox.io.settings import SETTINGS_FILE, UNSTATED
from fewbox.workflows.output import Output


def copy_scan(scan: ScanFile, output: Output) -> Path:
    """Copies the scan, or writes its points where the tool takes no such file. Gives the project's file."""
    format, suffix, stated = output.format, scan.path.suffix.lower(), scan.settings.for_file(scan.path)
    offset = pcd.written_offset(scan.path)
    in_place = same_path(scan.path.parent, output.scan_folder) and not isinstance(scan, BagFrame)
    if in_place and (suffix in format.scan_suffixes or not format.scan_folder):
        return scan.path
    if format.float32_pcd:
        can_copy = pcd.is_float32_pcd(scan.path)
    else:  # one that fewbox moved for such a tool goes back to where it was
        can_copy = suffix in format.scan_suffixes and not offset.any()
        can_copy &= suffix != ".bin" or stated.columns == BIN_COLUMNS
    target = output.scan_path(scan.name, suffix if can_copy else "")
    if (there := output.scan_there(scan.name)) and not same_path(there, target):
        raise FewboxError(
            f"{there}: is there already, so {target.name} would share its name; choose another --out"
        )
    settings_file = (output.scan_folder if format.allows_other_files else output.folder) / SETTINGS_FILE
    if can_copy:
        _state_frame(target, settings_file, stated.up, stated.units)
        _copy(scan.path, target)
        return target
    if not len((read := scan.read_scan()).points):
        raise FewboxError(f"{scan.title}: holds no points")
    read = replace(read, points=read.points + offset) if offset.any() else read
    # Metric units can be inferred from a scan's size. Feet and inches cannot.
    units = stated.units or (None if read.units in ("m", "cm", "mm") else read.units)
    _state_frame(target, settings_file, stated.up, units)
    if target.exists():
        points = read_scan(target, columns=BIN_COLUMNS).points
        wanted = read.points - pcd.written_offset(target)
        if points.shape != wanted.shape or not np.allclose(points, wanted, 1e-7, 1e-9):
            raise FewboxError(f"{target}: is there already, and is not {scan.path}; choose another --out")
    elif format.float32_pcd:
        pcd.write(target, read, near_origin=True)
    else:
        write_scan(target, read)
    return target


def copy_examples(source: Path, out: Path, on_error: Callable[[FewboxError], None]) -> None:
    """No other tool has a place for them, so they stay where `teach` looks."""
    examples = {path for path, _ in examples_in(source)}
    files = (path for path in (source / EXAMPLES).glob("**/[!.]*") if path.is_file())
    for path in sorted(files, key=lambda path: (path.name != SETTINGS_FILE, path)):
        target = out / path.relative_to(source)
        try:
            if path in examples:  # its frame may be stated in the folder above, which is not copied
                stated = UNSTATED.for_file(path)
                _state_frame(target, target.with_name(SETTINGS_FILE), stated.up, stated.units)
            _copy(path, target)
        except FewboxError as error:
            on_error(error)


def _copy(path: Path, target: Path) -> None:
    with reading(path, "a file"):
        if not target.exists():
            with path.open("rb") as original, atomic_write(target) as copy:
                shutil.copyfileobj(original, copy)
        elif not filecmp.cmp(path, target, shallow=False):
            raise FewboxError(f"{target}: is there already, and is not {path}; choose another --out")


def _state_frame(target: Path, settings_file: Path, up: str | None, units: str | None) -> None:
    """Writes up and units to a fewbox.toml, which then applies to every scan in the target's folder."""
    there, wanted = UNSTATED.for_file(target), {"up": up or "auto", "units": units or "auto"}
    changed = {key: name for key, name in wanted.items() if (getattr(there, key) or "auto") != name}
    if not changed:
        return
    if settings_file.exists() or (target.parent.is_dir() and scans_in(target.parent, UNSTATED)):
        raise FewboxError(
            f"{target}: its up axis or unit is not that of the scans there; choose another --out"
        )
    write_text(settings_file, "".join(f'{key} = "{name}"\n' for key, name in changed.items()))
