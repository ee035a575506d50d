"""Settings for files that do not describe themselves, from options or from a folder's fewbox.toml."""

import math
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from fewbox.io.reading import Refusal, read_text, reading

SETTINGS_FILE = "fewbox.toml"
KITTI_COLUMNS = 4  # x, y, z and reflectance


@dataclass(frozen=True)
class FileSettings:
    columns: int | None = None  # float32 values for each point of a headerless .bin
    intrinsics: Any = None  # of depth images: (fx, fy, cx, cy) in pixels, a camera matrix, or a file of one
    depth_scale: float | None = None  # depth image values in a metre; 1000 unless stated
    label_format: str | None = None  # chooses between label formats that look alike
    up: str | None = None  # of the folder's scans, as the option would give it
    units: str | None = None  # of the folder's scans
    topic: str | None = None  # of a bag's point clouds, where it has several
    fixed_frame: str | None = None  # the frame of a bag's transforms in which its clouds get poses

    def for_file(self, path: Path) -> "FileSettings":
        """These settings, completed from the fewbox.toml in the file's folder and then from the one above."""
        stated = {key: value for key, value in asdict(self).items() if value is not None}
        for folder in path.absolute().parents[:2]:
            if (folder / SETTINGS_FILE).is_file():
                stated = _read_settings(folder / SETTINGS_FILE) | stated
        if path.absolute().parent.name == "velodyne":
            stated.setdefault("columns", KITTI_COLUMNS)
        return FileSettings(**stated)


UNSTATED = FileSettings()


def _read_settings(path: Path) -> dict[str, Any]:
    import tomllib

    with reading(path, "a TOML file"):
        stated = {key.lower().replace("-", "_"): v for key, v in tomllib.loads(read_text(path)).items()}
        known = [field.name for field in fields(FileSettings)]
        if unknown := stated.keys() - known:
            raise Refusal(f"has no setting {min(unknown)!r}; there are {', '.join(known)}")
        if isinstance(name := stated.get("intrinsics"), str) and (path.parent / name).is_file():
            stated["intrinsics"] = path.parent / name
        return stated | {key: str(stated[key]).strip().lower() for key in ("up", "units") if key in stated}


def pinhole(intrinsics: Any) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy, from any of the forms that `FileSettings.intrinsics` takes."""
    import numpy as np

    if isinstance(intrinsics, str | Path):
        text = read_text(Path(intrinsics)) if Path(intrinsics).is_file() else str(intrinsics)
        intrinsics = [word for word in re.split(r"[\s,;\[\]]+", text) if word]
    try:
        values = np.array(intrinsics, float).ravel()
    except ValueError:
        values = np.empty(0)
    if len(values) in (9, 16):
        matrix = values.reshape(math.isqrt(len(values)), -1)
        matrix = matrix.T if matrix[2, 0] else matrix  # MATLAB and Open3D list it column by column
        values = matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
    if len(values) != 4 or not np.isfinite(values).all() or not (values[:2] > 0).all():
        raise Refusal("its intrinsics must be fx,fy,cx,cy in pixels, or a text file of the camera matrix")
    fx, fy, cx, cy = values.tolist()
    return fx, fy, cx, cy
