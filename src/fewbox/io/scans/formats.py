"""The list of scan formats. A format's module, and its library, is imported on first use."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple


class ScanFormat(NamedTuple):
    """A module of this package that has `read(path, settings) -> Scan`."""

    name: str
    suffixes: str  # separated by spaces
    writable: bool = False  # it also has `write(path, scan)`
    ambiguous: bool = False  # other files have its suffix, so it also has `recognise(paths, settings)`
    mesh: bool = False  # it has `load(path) -> list[Mesh]` in place of `read`
    self_contained: bool = True  # a file can be read without options or other files

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.name}")


_FORMATS = (
    ScanFormat("ply", ".ply", writable=True),
    ScanFormat("pcd", ".pcd", writable=True),
    ScanFormat("las", ".las .laz"),
    ScanFormat("e57", ".e57"),
    ScanFormat("gltf", ".glb", mesh=True),
    ScanFormat("gltf", ".gltf", mesh=True, self_contained=False),
    ScanFormat("obj_off_stl", ".obj .stl .off", mesh=True),
    ScanFormat("text", ".xyz .xyzn .xyzrgb .pts .asc .csv .tsv .txt"),
    ScanFormat("arrays", ".npy .npz"),
    ScanFormat("headerless", ".bin", writable=True, ambiguous=True, self_contained=False),
    ScanFormat("depth", ".png", ambiguous=True, self_contained=False),
)

SCAN_FORMATS = {suffix: format for format in _FORMATS for suffix in format.suffixes.split()}
WRITABLE_SUFFIXES = tuple(suffix for suffix, format in SCAN_FORMATS.items() if format.writable)
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")  # such a file may hold points, labels or neither
BAG_SUFFIXES = (".bag", ".mcap", ".db3")


def has_scan_beside(path: Path) -> bool:
    """Whether a scan with the same stem is in the same folder."""
    return any(path.with_suffix(suffix).exists() for suffix in SCAN_FORMATS if suffix not in TEXT_SUFFIXES)
