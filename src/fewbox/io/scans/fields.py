"""Points, colours and intensities out of tables and records, a chunk at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.limits import CHUNK, check_count
from fewbox.io.scans.time_stamps import check_no_time

COLOR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
INTENSITY_NAMES = ["intensity", "intensities", "scalar_intensity", "reflectance", "scalar_reflectance"]
INTENSITY_NAMES += ["reflectivity", "remission", "i"]
# (V, 3) vertices, their (V, 3) colours, and (F, 3) triangles.
Mesh = tuple[np.ndarray, np.ndarray | None, np.ndarray]
NO_FACES = np.empty((0, 3), int)


class Chunk(NamedTuple):
    points: np.ndarray  # (n, 3)
    colors: np.ndarray | None = None  # (n, 3), on any scale
    intensity: np.ndarray | None = None  # (n,)


def collect(chunks: Iterable[Chunk]) -> Scan:
    """The finite points of all the chunks. Memory grows with the data, never with a header's count."""
    points, colors, seen = bytearray(), [], 0  # a bytearray grows in place, where joining would need double
    intensities = bytearray()
    for xyz, rgb, intensity in chunks:
        seen += len(xyz)
        check_count(seen)
        if not (finite := np.isfinite(xyz)).all():
            kept = finite[:, 0] & finite[:, 1] & finite[:, 2]
            xyz, rgb = xyz[kept], None if rgb is None else rgb[kept]
            intensity = None if intensity is None else intensity[kept]
        if len(xyz):
            points += np.ascontiguousarray(xyz, np.float64).data
            colors.append(None if rgb is None else rgb.astype(np.float32 if rgb.itemsize > 2 else rgb.dtype))
            if intensity is not None:
                intensities += np.ascontiguousarray(intensity, np.float32).data
    xyz, intensity = np.frombuffer(points).reshape(-1, 3), np.frombuffer(intensities, np.float32)
    whole = len(intensity) == len(xyz)  # not where only some of a file's scans have one
    return Scan(xyz, joined_colors(colors), usable_intensity(intensity) if whole else None)


def usable_intensity(values: np.ndarray) -> np.ndarray | None:
    """(N,) with 0 for what is not finite. None where all are alike, as when a writer only fills the field."""
    if not np.isfinite(values).all():
        values = np.nan_to_num(values, posinf=0, neginf=0)
    return values if len(values) and values.min() < values.max() else None


def joined_colors(chunks: list[np.ndarray | None]) -> np.ndarray | None:
    """(N, 3) uint8 from colours that run to 1, 255 or 65,535. None where the values cannot be colours."""
    parts = [chunk for chunk in chunks if chunk is not None and len(chunk) and chunk.min() >= 0]
    if len(parts) < len(chunks) or not 0 < (top := max((part.max() for part in parts), default=0)) <= 65535:
        return None
    if parts[0].dtype != np.uint8:
        factor = np.float32(255 if top <= 1 else 1 if top <= 255 else 255 / 65535)
        parts = [np.rint(part * factor).astype(np.uint8) for part in parts]
    return np.concatenate(parts)


def from_array(
    array: np.ndarray, colors: np.ndarray | None = None, intensity: np.ndarray | None = None
) -> Scan:
    """An (N, 3+) array, an (H, W, 3+) grid of points, or records with fields x, y and z."""
    if array.dtype.names:
        check_count(array.size)
        return collect(map(from_records, in_chunks(array.ravel())))
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3) or array.shape[-1] < 3:
        raise Refusal(f"expected numbers of shape (N, 3) or wider, not {array.dtype} of shape {array.shape}")
    if array.shape[0] in (3, 4, 6) and array.shape[-1] > 32:
        raise Refusal(f"has shape {array.shape}; transpose it, so that each row is a point")
    if array.ndim == 2 and array.shape[1] >= 128:
        raise Refusal(f"has shape {array.shape}, as an image does; save a depth image as a 16-bit PNG")
    # A spinning lidar's grid has 16 rows or more, of a few thousand points at most.
    if array.ndim == 3 and len(array) > 1 and array.shape[1] > len(array) * (16 if len(array) < 16 else 256):
        raise Refusal(f"has shape {array.shape}, as {len(array)} scans do; give them one at a time")
    check_count(array.size // array.shape[-1])
    array = array.reshape(-1, array.shape[-1])
    check_no_time(array)
    own = from_columns(array)
    others = own.colors if colors is None else colors, own.intensity if intensity is None else intensity
    parts = (slice(start, start + CHUNK) for start in range(0, len(array), CHUNK))
    return collect(
        Chunk(own.points[part], *(None if one is None else one[part] for one in others)) for part in parts
    )


def from_columns(table: np.ndarray) -> Chunk:
    """Columns with no names: KITTI has an intensity after x, y and z, and nuScenes a beam after that."""
    width = table.shape[1]
    return Chunk(
        table[:, :3], table[:, 3:6] if width in (6, 9) else None, table[:, 3] if width in (4, 5) else None
    )


def in_chunks(array: np.ndarray) -> Iterator[np.ndarray]:
    return (array[start : start + CHUNK] for start in range(0, len(array), CHUNK))


def from_records(records: np.ndarray) -> Chunk:
    return from_fields({name: records[name] for name in records.dtype.names or ()})


def from_fields(named: dict[str, np.ndarray]) -> Chunk:
    """Fields are found by name, in any letter case."""
    fields = {name.lower(): values for name, values in named.items()}
    if not fields.keys() >= set("xyz"):
        raise Refusal(f"has no fields x, y and z, only {', '.join(fields)}")
    points = np.empty((len(fields["x"]), 3))
    for axis, name in enumerate("xyz"):
        points[:, axis] = fields[name]
    intensities = (fields[name] for name in INTENSITY_NAMES if name in fields and fields[name].ndim == 1)
    return Chunk(
        points, _named_colors(fields), next((one for one in intensities if one.dtype.kind in "fiu"), None)
    )


def _named_colors(fields: dict[str, np.ndarray]) -> np.ndarray | None:
    if names := next((names for names in COLOR_NAMES if fields.keys() >= set(names)), None):
        return np.column_stack([fields[name] for name in names]).reshape(len(fields["x"]), 3)
    packed = fields.get("rgb", fields.get("rgba"))
    if packed is not None and packed.itemsize == 4 and packed.ndim == 1:
        little = np.ascontiguousarray(packed, packed.dtype.newbyteorder("<"))
        return little.view(np.uint8).reshape(-1, 4)[:, 2::-1]
    return None


def triangles(corners: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(F, 3) fans of polygons that have these `lengths`, and whose `corners` follow one another."""
    fans = np.maximum(lengths - 2, 0)
    first = np.repeat(lengths.cumsum() - lengths, fans)
    second = first + ragged_arange(fans) + 1
    return corners[np.column_stack([first, second, second + 1])]


def ragged_arange(lengths: np.ndarray) -> np.ndarray:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
