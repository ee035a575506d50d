"""Refuses a new file that would change which scans a folder has, or which file labels one of them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from fewbox.errors import FewboxError
from fewbox.io.folder import list_layouts, list_scans
from fewbox.io.kinds import label_files_in, scans_in
from fewbox.io.labels.files import is_unreviewed
from fewbox.io.labels.model import SHARED_STEMS
from fewbox.io.layouts import (
    Layout,
    labels_only_layout,
    layouts_above,
    layouts_in,
    merged,
    plain_layout,
    with_subfolders,
)
from fewbox.io.names import (
    NameIndex,
    flat_names,
    index_files,
    labelled_name,
    name_key,
    same_path,
    without_scan_suffix,
)
from fewbox.io.scans.formats import (
    SCAN_FORMATS,
)
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.shared import SharedFiles, is_shared


class LabelGuard:
    """Knows the labels that a new file in `folder` could hide, from whichever folder the project is read."""

    def __init__(
        self, folder: Path, out: Path, sources: Iterable[Path] = (), only: str | None = None
    ) -> None:
        """`out` is `folder` or its project. `only` limits the search to one scan's name, which is faster."""
        self._out, shared = out, SharedFiles(UNSTATED)
        layouts = [layout for at in dict.fromkeys([folder, out]) for layout in _layouts_around(at)]
        layouts += [layout for source in sources if source.is_dir() for layout in layouts_in(source)]
        layouts = merged(layout for layout in layouts if layout.label_folders)
        layouts, stems = (with_subfolders(layouts), None) if only is None else (layouts, _stems(only))

        def is_near(layout: Layout) -> bool:
            """A label file at the top of a project cannot hide labels of scans in its subfolders."""
            in_project = folder != out and same_path(layout.root, out)
            return in_project or layout.keeps_labels_in(folder) or layout.keeps_labels_in(out)

        listing = list_layouts(filter(is_near, layouts), shared, stems)
        labelled = (scan for scan in listing.scans if scan.current_label_path.exists())
        self._scans = NameIndex(
            labelled, lambda scan: (scan.name, scan.local_name or scan.name, scan.path.name)
        )
        # Labels need no scan: `evaluate` scores saved detections against a folder that holds nothing else.
        far = (layout.folder for layout in layouts if not is_near(layout) and layout.folder.is_dir())
        taken = index_files(path for at in far for path in scans_in(at, UNSTATED, stems))
        label_folders = labels_only_layout(out).label_folders[1:] if out.is_dir() else []
        alone = (path for at in label_folders for path in label_files_in(at, stems))
        self._orphans = defaultdict(list)
        for path in [*listing.orphans, *alone]:
            names = flat_names(shared.read(path) or {}) if is_shared(path) else {}
            for key in map(name_key, [labelled_name(path), *names]):
                if key not in taken or same_path(path.parent, folder):
                    self._orphans[key].append(path)

    def label_file_of(self, name: str) -> Path | None:
        """The existing label file of the project's scan of that name."""
        scan = self._scans.get(name)
        return scan.current_label_path if scan else None

    def check(self, path: Path, name: str, source: Path | None = None, lossless: bool = False) -> None:
        """Raises if a file at `path` for the scan `name` could hide a person's labels.

        `source` is the file that it is converted from, and `lossless` says that it will hold all of that.
        """
        scan = self._scans.get(name)
        for existing in [scan.current_label_path] if scan else self._orphans[name_key(name)]:
            entry = scan.shared if scan and existing == scan.label_path else None
            if same_path(existing, path) or (not entry.reviewed if entry else is_unreviewed(existing)):
                continue
            takes_precedence = same_path(
                existing, scan.own_label_path if scan else self._out / f"{name}.json"
            )
            if source and same_path(existing, source) and (takes_precedence or lossless):
                continue
            if not takes_precedence or same_path(existing.parent, self._out):
                raise FewboxError(
                    f"{existing}: holds the labels of {name}, which a new file could hide;"
                    " choose another --out"
                )


def check_new_labels(path: Path, source: Path | None = None, lossless: bool = False) -> None:
    """`LabelGuard.check` for one file."""
    name = labelled_name(path)
    LabelGuard(path.parent, path.parent, only=name).check(path, name, source, lossless)


def check_new_scan(path: Path, settings: FileSettings) -> None:
    """Two scans of one stem each go by their whole name, so the stem's label file would fit neither."""
    for scan in list_scans(path.parent, settings) if path.parent.is_dir() else []:
        has_the_name = name_key(scan.local_name or scan.name) == name_key(path.stem)
        if has_the_name and scan.current_label_path.exists():
            raise FewboxError(
                f"{path}: would share a name with {scan.path}, and so hide its labels; choose another --out"
            )


def check_folder_of_scans(folder: Path, out: Path, source: Path, settings: FileSettings) -> None:
    """Raises if scans in `folder` would join or hide those that a project keeps in another one."""
    above = (layout for layout in layouts_above(folder) if same_path(layout.folder, folder))
    roots = [
        out,
        *(layout.root for layout in above if same_path(layout.root, source) or layout.others[0].is_dir()),
    ]
    for root in filter(Path.is_dir, dict.fromkeys(roots)):
        for scan in list_scans(root, settings):
            if not same_path(scan.path.parent, folder):
                raise FewboxError(
                    f"{root}: has its scans in {scan.path.parent}, so with more in {folder} some would count"
                    " twice or not at all; choose another --out"
                )


def _layouts_around(folder: Path) -> list[Layout]:
    spellings = dict.fromkeys([folder.absolute(), folder.resolve()])  # a link has other folders above it
    above = [layout for at in spellings for layout in layouts_above(at)]
    above += [plain_layout(at.parent) for at in spellings if at.name == "labels"]
    return [plain_layout(folder), *(layouts_in(folder) if folder.is_dir() else []), *above]


def _stems(name: str) -> set[str]:
    """Of the files that may be the scan `name`, or may label it."""
    bare = without_scan_suffix(name)
    return {name, bare, *(bare + suffix for suffix in SCAN_FORMATS), *SHARED_STEMS, "default"}
