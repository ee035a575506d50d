"""The label formats that fewbox writes, and where each one's tool looks for its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from fewbox.common.atomic import check_suffix
from fewbox.errors import FewboxError
from fewbox.io.labels.labelcloud import ENCODINGS
from fewbox.io.scans import READERS

_LABELCLOUD_SCANS = (".ply", ".pcd")
# A .bin, a depth image or a .gltf means nothing without other files, so a project gets them as PLY.
_SELF_CONTAINED = tuple(suffix for suffix in READERS if suffix not in (".bin", ".png", ".gltf"))


@dataclass(frozen=True)
class Format:
    name: str
    labels: str  # a scan's label file in the project, with {} for the scan's name
    scans: str = ""  # the project's folder of scans
    suffixes: tuple[str, ...] = _SELF_CONTAINED  # of the scans that the tool opens, the best first

    @property
    def label_suffix(self) -> str:
        return os.path.splitext(self.labels)[1]

    @property
    def float32_pcd(self) -> bool:
        """Whether the tool runs in a browser, and reads nothing else."""
        return self.suffixes == (".pcd",)

    @property
    def one_file(self) -> bool:
        return "{}" not in self.labels


FORMATS = {
    format.name: format
    for format in (
        Format("fewbox", "{}.json"),
        Format("csv", "{}.csv"),
        Format("labelcloud", "labels/{}.json", "pointclouds", _LABELCLOUD_SCANS),
        Format("labelcloud-rel", "labels/{}.json", "pointclouds", _LABELCLOUD_SCANS),
        Format("labelcloud-vertices", "labels/{}.json", "pointclouds", _LABELCLOUD_SCANS),
        Format("kitti", "labels/{}.txt", "pointclouds", _LABELCLOUD_SCANS),
        Format("kitti-untransformed", "labels/{}.txt", "pointclouds", _LABELCLOUD_SCANS),
        Format("datumaro", "annotations/default.json", "point_clouds/default", (".pcd",)),
        Format("supervisely", "ds0/ann/{}.pcd.json", "ds0/pointcloud", (".pcd",)),
        Format("sustech", "label/{}.json", "lidar", (".pcd",)),
        Format("openlabel", "{}.json"),
        Format("mmdet3d", "labels/{}.txt", "points", (".bin",)),
        Format("mmdet3d-center", "labels/{}.txt", "points", (".bin",)),
    )
}
_OTHER_NAMES = {"json": "fewbox", "cvat": "datumaro", "sustechpoints": "sustech", "mmdetection3d": "mmdet3d"}
_OTHER_NAMES |= {theirs.replace("_", "-"): ours for ours, theirs in ENCODINGS.items()}


def label_format(name: str) -> Format:
    plain = str(name).strip().lower().replace("_", "-").replace("centre", "center")
    if (format := FORMATS.get(_OTHER_NAMES.get(plain, plain))) is None:
        raise FewboxError(f"there is no label format {name!r}; there are {', '.join(FORMATS)}")
    return format


def format_of_file(path: Path, name: str | None) -> Format:
    """The format to write: the one named, or else that of the suffix. The two must agree."""
    format = label_format(name or ("csv" if path.suffix.lower() == ".csv" else "fewbox"))
    check_suffix(path, f"the format {format.name}", format.label_suffix)
    return format
