"""An inventory as GeoPackage, GeoJSON, CSV or DXF."""

import csv
import io
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import Transformer

from fewbox.common.atomic import atomic_write, check_writable, utf8, writing
from fewbox.errors import FewboxError
from fewbox.io.records import Records
from fewbox.io.survey import need_extra
from fewbox.io.survey.systems import System
from fewbox.io.tables import text_cells
from fewbox.workflows.inventory.objects import Inventory

_DXF_UNITS = {"in": 1, "ft": 2, "mm": 4, "cm": 5, "m": 6}
_NOT_IN_DXF_NAMES = re.compile(r'[<>/\\":;?*|=`,]')


def check_output(path: Path, system: System) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise FewboxError(f"{path}: end the name in {', '.join(_FORMATS)}")
    need_extra(path, *_FORMATS[path.suffix.lower()][1])
    if path.suffix.lower() == ".geojson" and not (system.crs and system.crs.geodetic_crs):
        raise FewboxError(f"{path}: GeoJSON is in WGS 84, and the survey has no CRS to go from; give --crs")
    check_writable(path)
    Records(path.parent).check_replaceable(path, None)
    if Path(f"{path}-wal").exists():  # SQLite would apply it to the new file
        raise FewboxError(f"{path}: is open in another program, and may have edits; close it")


def save_inventory(path: Path, inventory: Inventory) -> None:
    content = _FORMATS[path.suffix.lower()][0](inventory)
    check_output(path, inventory.system)  # again, since a run takes hours
    Records(path.parent).add(path, content, None)
    with atomic_write(path) as file:
        file.write(content)


def _geopackage(inventory: Inventory) -> bytes:
    import shapely

    table, crs = _table(inventory), inventory.system.crs
    wkt = crs.to_wkt() if crs else None
    layers = {
        "objects": ("Point Z", shapely.points(inventory.feet.round(3))),
        "footprints": ("Polygon", shapely.polygons(inventory.footprints.round(3))),
    }
    # GDAL adds a second layer only to a file on disk. Version 1.2 opens in old GIS without a warning.
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inventory.gpkg")
        for name, (kind, shapes) in layers.items():
            _write_layer(path, name, kind, shapes, table, wkt, dataset_options={"VERSION": "1.2"})
        return path.read_bytes()


def _geojson(inventory: Inventory) -> bytes:
    """Its points have no z, which would have to be above the ellipsoid."""
    import shapely

    assert inventory.system.crs is not None
    to_degrees = Transformer.from_crs(inventory.system.crs.to_2d(), "EPSG:4326", always_xy=True)
    points, file = shapely.points(*to_degrees.transform(*inventory.feet.T[:2].tolist())), io.BytesIO()
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": "8", "SIGNIFICANT_FIGURES": "15"}
    table = _table(inventory) | {"footprint": _footprints_as_text(inventory)}
    _write_layer(
        file, "objects", "Point", points, table, "EPSG:4326", driver="GeoJSON", layer_options=options
    )
    return file.getvalue()


def _write_layer(
    file: Any, name: str, kind: str, shapes: Any, table: dict[str, np.ndarray], crs: str | None, **more: Any
) -> None:
    import shapely
    from pyogrio.raw import write

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # `read_survey` has warned already
        columns, geometry = list(table.values()), shapely.to_wkb(shapes)
        write(file, geometry, columns, list(table), layer=name, geometry_type=kind, crs=crs, **more)


def _csv(inventory: Inventory) -> bytes:
    table, text = _table(inventory) | {"footprint": _footprints_as_text(inventory)}, io.StringIO()
    for name in ("class", "source"):
        table[name] = np.array([text_cells(cell) for cell in table[name]], object)
    csv.writer(text).writerows(
        [list(table), *zip(*(column.tolist() for column in table.values()), strict=True)]
    )
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for the local code page


def _dxf(inventory: Inventory) -> bytes:
    """A layer a class. An object is a block at its foot, with the columns as attributes, and an outline."""
    import ezdxf

    unit = (inventory.system.units or "m").partition(" and ")[0]
    drawing, table = ezdxf.new("R2010", units=_DXF_UNITS[unit]), _table(inventory)
    drawing.blocks.new("OBJECT").add_point((0, 0, 0))
    space = drawing.modelspace()
    for number, (foot, footprint) in enumerate(
        zip(inventory.feet.round(3), inventory.footprints, strict=True)
    ):
        on_layer = {"layer": _NOT_IN_DXF_NAMES.sub("_", table["class"][number])}
        if on_layer["layer"] not in drawing.layers:
            drawing.layers.add(on_layer["layer"], color=1 + len(drawing.layers) % 6)
        block = space.add_blockref("OBJECT", foot.tolist(), on_layer)
        for name, column in table.items():
            text = " ".join(str(column[number]).splitlines())
            block.add_attrib(name.upper(), text, foot.tolist(), on_layer | {"flags": 1})  # hidden
        outline = footprint.round(3).tolist()
        space.add_lwpolyline(outline, close=True, dxfattribs=on_layer | {"elevation": float(foot[2])})
    drawing.write(written := io.StringIO())
    return utf8(written.getvalue())


def _table(inventory: Inventory) -> dict[str, np.ndarray]:
    return inventory.table() | {
        "source": np.array([utf8(name).decode() for name in inventory.sources], object)
    }


def _footprints_as_text(inventory: Inventory) -> np.ndarray:
    import shapely

    return shapely.to_wkt(shapely.polygons(inventory.footprints), rounding_precision=3)


# How each is made, and with which modules.
_FORMATS = {
    ".gpkg": (_geopackage, ("pyogrio", "shapely")),
    ".geojson": (_geojson, ("pyogrio", "shapely")),
    ".csv": (_csv, ("shapely",)),
    ".dxf": (_dxf, ("ezdxf",)),
}
