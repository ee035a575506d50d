"""GIS layers of points or footprints with a class column, as labels for the tiles beside them."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pyproj import CRS, Transformer

from fewbox.geometry.fit import fit_box
from fewbox.io.kinds import files_in
from fewbox.io.labels.model import checked_boxes
from fewbox.io.reading import Refusal, reading
from fewbox.io.records import is_recorded
from fewbox.io.survey import need_extra, tiles

SUFFIXES = (".gpkg", ".geojson", ".shp", ".fgb")
_MEASURES = "length", "width", "height", "heading"

log = logging.getLogger(__name__)


class Feature(NamedTuple):
    """Lengths are metres, in the survey's coordinates. What the layer does not give is NaN."""

    label: str
    footprint: np.ndarray  # (5,) x, y, length, width and yaw
    height: float


def layer_files(folder: Path) -> list[Path]:
    """The layers beside LAS tiles. An unedited inventory is unreviewed detections, and is skipped."""
    if not folder.is_dir() or not files_in(folder, tiles.SUFFIXES):
        return []
    return [path for path in files_in(folder, SUFFIXES) if not is_recorded(path)]


def read_features(path: Path, survey: tiles.Survey) -> list[Feature]:
    need_extra(path, "pyogrio", "shapely")
    from pyogrio import list_layers

    with reading(path, "a GIS layer"):
        names = [name for name, kind in list_layers(path) if kind]
        if set(names) == {"objects", "footprints"}:  # an inventory has each object in both
            names = ["objects"]
        return [feature for name in names for feature in _of_layer(path, name, survey)]


def _of_layer(path: Path, layer: str, survey: tiles.Survey) -> Iterator[Feature]:
    import shapely
    from pyogrio.raw import read

    meta, _, geometry, values = read(path, layer=layer, force_2d=True)
    columns = {name.lower(): column for name, column in zip(meta["fields"], values, strict=True)}
    if (labels := columns.get("class", columns.get("label"))) is None:
        log.warning("%s: the layer %r is not used, as it has no column called class", path, layer)
        return
    shapes = _in_metres(shapely.from_wkb(geometry), meta["crs"], survey)
    labels = [_class_name(label) for label in labels.tolist()]
    usable = np.isin(shapely.get_dimensions(shapes), (0, 2)) & ~shapely.is_empty(shapes)
    usable &= np.array([bool(label) for label in labels], bool)
    if not usable.all():
        log.warning("%s: %d features are not used: lines, or with no class or place", path, (~usable).sum())
    names = checked_boxes([label or "-" for label in labels], np.ones((len(labels), 7))).labels
    length, width, height, heading = (_numbers(columns, name, len(names)) for name in _MEASURES)
    sizes = np.column_stack([length, width, height]) * survey.metres
    sizes[~(sizes > 0)] = np.nan  # registers write 0 or -9999 for what was not measured
    for number in np.flatnonzero(usable):
        corners = shapely.get_coordinates(shapes[number])
        if shapely.get_dimensions(shapes[number]):
            footprints = [fit_box(np.pad(corners, ((0, 0), (0, 1))))[[0, 1, 3, 4, 6]]]
        else:
            yaw = np.radians(90 - np.nan_to_num(heading[number]))
            footprints = [np.r_[place, sizes[number, :2], yaw] for place in corners]
        yield from (Feature(names[number], footprint, sizes[number, 2]) for footprint in footprints)


def _class_name(cell: Any) -> str:
    if isinstance(cell, float):  # whole numbers come as floats from a column with gaps
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def _numbers(columns: dict[str, np.ndarray], name: str, count: int) -> np.ndarray:
    try:
        return np.array([np.nan if cell == "" else cell for cell in columns.get(name, [None] * count)], float)
    except ValueError as error:
        raise Refusal(f"its column {name} must hold numbers ({error})") from error


def _in_metres(shapes: np.ndarray, stated: str | None, survey: tiles.Survey) -> np.ndarray:
    import shapely

    crs, places = CRS.from_user_input(stated) if stated else None, shapely.get_coordinates(shapes)
    if crs and crs.is_geographic and np.abs(places).max(initial=0) > 360:
        crs = None  # GeoJSON is reported as WGS 84 even with projected coordinates
    if crs and crs.geodetic_crs and survey.system.crs and survey.system.crs.geodetic_crs:
        change = Transformer.from_crs(crs.to_2d(), survey.system.crs.to_2d(), always_xy=True)
        places = np.column_stack(change.transform(*places.T.tolist()))
    elif crs and crs.is_geographic:
        raise Refusal("is in degrees, and the tiles state no CRS; save it in the tiles' coordinates")
    if not np.isfinite(places).all():
        raise Refusal("has places that the tiles' CRS cannot hold")
    return shapely.set_coordinates(shapes, places * survey.metres[:2])
