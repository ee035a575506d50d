"""The benchmarks' classes and their division into base and novel."""

from dataclasses import dataclass

from fewbox.errors import FewboxError

# In the data sets' own order and spelling, with ScanNet's NYU40 ids.
SCANNET_IDS = {
    "cabinet": 3, "bed": 4, "chair": 5, "sofa": 6, "table": 7, "door": 8, "window": 9, "bookshelf": 10,
    "picture": 11, "counter": 12, "desk": 14, "curtain": 16, "refrigerator": 24, "showercurtrain": 28,
    "toilet": 33, "sink": 34, "bathtub": 36, "garbagebin": 39,
}  # fmt: skip
SCANNET_CLASSES = tuple(SCANNET_IDS)
SUNRGBD_CLASSES = (
    "bed", "table", "sofa", "chair", "toilet", "desk", "dresser", "night_stand", "bookshelf", "bathtub",
)  # fmt: skip
SOURCE_NAMES = {"scannet": "ScanNet", "sunrgbd": "SUN RGB-D", "sim": "FS-Sim"}


@dataclass(frozen=True)
class Split:
    name: str
    source: str  # scannet, sunrgbd or sim: the data that it divides
    classes: tuple[str, ...]
    novel: tuple[str, ...]

    @property
    def base(self) -> tuple[str, ...]:
        return tuple(name for name in self.classes if name not in self.novel)


_SUNRGBD_NOVEL = ("bed", "table", "toilet", "night_stand")
SPLITS = (
    Split(
        "fs-scannet-1",
        "scannet",
        SCANNET_CLASSES,
        ("sofa", "window", "bookshelf", "toilet", "bathtub", "garbagebin"),
    ),
    Split(
        "fs-scannet-2",
        "scannet",
        SCANNET_CLASSES,
        ("bed", "table", "door", "counter", "desk", "showercurtrain"),
    ),
    Split("fs-sunrgbd", "sunrgbd", SUNRGBD_CLASSES, _SUNRGBD_NOVEL),
    Split("fs-sim", "sim", SUNRGBD_CLASSES, _SUNRGBD_NOVEL),
)


def find_split(name: str) -> Split:
    for split in SPLITS:
        if split.name == name:
            return split
    raise FewboxError(f"no benchmark is called {name!r}; choose {', '.join(split.name for split in SPLITS)}")
