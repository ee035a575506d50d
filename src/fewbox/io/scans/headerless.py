"""Bare rows of float32, as KITTI, nuScenes and mmdetection3d store them."""

from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import collect, from_columns
from fewbox.io.scans.limits import check_count
from fewbox.io.scans.rows import binary_records
from fewbox.io.scans.time_stamps import check_no_time
from fewbox.io.scans.writing import far_offset, write_rows
from fewbox.io.settings import FileSettings

BIN_COLUMNS = 4  # as written: x, y, z and intensity, 0 where there is none
_USUAL_COLUMNS = range(3, 10)
_FEWEST_VALUES = 1500  # needed to infer the number of columns
_RUNS, _RUN = 64, 360  # the sample: so many runs of so many values, spread over the file
_BINS = 8


def recognise(paths: list[Path], settings: FileSettings) -> list[Path]:
    """Beside a .gltf file, a .bin is the mesh's buffer."""
    suffixes = {path: path.suffix.lower() for path in paths}
    return [] if ".gltf" in suffixes.values() else [path for path in paths if suffixes[path] == ".bin"]


def read(path: Path, settings: FileSettings) -> Scan:
    size, columns = path.stat().st_size, settings.columns
    fitting = [count for count in _USUAL_COLUMNS if size % (4 * count) == 0]
    fits = f"its size fits {', '.join(map(str, fitting)) or 'none'}"
    if not isinstance(columns, int | np.integer) or columns < 3:
        raise Refusal(
            "has no header; state its float32 values for each point with --columns, or as columns = N in"
            f" fewbox.toml ({fits})"
        )
    count, rest = divmod(size, 4 * columns)
    if rest:
        raise Refusal(f"cut off, or has not {columns} float32 values for each point; see --columns ({fits})")
    check_count(count)
    _check_values(np.memmap(path, "<f4", "r").reshape(count, columns), fitting)
    with path.open("rb") as file:
        rows = binary_records(file, np.dtype(("<f4", (columns,))), count)
        return collect(from_columns(chunk if columns <= 6 else chunk[:, :3]) for chunk in rows)


def write(path: Path, scan: Scan) -> None:
    if far_offset(scan.points).any():
        raise FewboxError(f"{path}: the scan lies too far from the origin for the float32 of a .bin file")
    intensity = np.zeros(len(scan.points), np.uint8) if scan.intensity is None else scan.intensity
    write_rows(path, [], [(scan.points, "<f4"), (intensity[:, None], "<f4")])


def _check_values(table: np.ndarray, fitting: list[int]) -> None:
    columns = table.shape[1]
    starts = np.linspace(0, max(0, table.size - _RUN), _RUNS).astype(int)
    places = np.unique(starts[:, None] + np.arange(min(_RUN, table.size)))
    values = np.nan_to_num(table.ravel()[places]).astype(float)
    # Halves of float64 values, or bytes in another order, have exponents of any size.
    sizes = np.abs(values)
    wild = np.bincount(places % columns, (sizes > 1e12) & (sizes < 1e30))[:3] / (len(places) / columns)
    if (wild > 0.03).sum() > 1:
        raise Refusal("does not hold little-endian float32 values; if they are float64, save it as .npy")
    if (shown := _columns_shown(values, places, columns, fitting)) != columns:
        raise Refusal(f"its values repeat in rows of {shown}, not {columns}; give --columns {shown}")
    check_no_time(table)


def _columns_shown(values: np.ndarray, places: np.ndarray, stated: int, fitting: list[int]) -> int:
    """With the right count each column has values of its own. A wrong count mixes them, or repeats them."""
    if len(values) < _FEWEST_VALUES:
        return stated
    bins = np.quantile(values, np.arange(1, _BINS) / _BINS).searchsorted(values)
    information = {count: _mutual_information(places % count, bins) for count in {*fitting, stated}}
    best = min(count for count in information if information[count] >= 0.98 * max(information.values()))
    wrong = information[stated] < 0.7 * information[best] or stated % best == 0
    return best if wrong and information[best] > 0.05 else stated


def _mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """Of two series of small whole numbers, in nats."""

    def entropy(series: np.ndarray) -> float:
        shares = np.unique(series, return_counts=True)[1] / len(series)
        return float(-shares @ np.log(shares))

    return entropy(first) + entropy(second) - entropy(first * _BINS + second)
