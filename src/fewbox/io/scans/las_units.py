"""The units of a LAS file's coordinate system, from its WKT or its GeoTIFF keys."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

import laspy
import pyproj
from laspy.vlrs.known import GeoKeyDirectoryVlr

from fewbox.io.reading import Refusal

# Survey feet and the feet of old grids differ from this one negligibly.
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
# GeoTIFF's keys, and two values of the first.
_MODEL_TYPE, _PROJECTED_CRS, _LINEAR_UNITS, _VERTICAL_CRS, _VERTICAL_UNITS = 1024, 3072, 3076, 4096, 4099
_GEOGRAPHIC, _GEOCENTRIC = 2, 3
_WKT_RECORD = ("LASF_Projection", 2112)
_PROJECT_IT = "project it to metres, for example with PDAL"
_IN_DEGREES = f"its x and y are degrees of longitude and latitude; {_PROJECT_IT}"
_FROM_THE_CENTER = f"its coordinates are geocentric, so no axis is up; {_PROJECT_IT}"
_WKT_1_UNIT = re.compile(r'\bUNIT\[\s*"([^"]*)"\s*,\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)')

# Whether it is vertical, its name, and its length in metres.
Unit = tuple[bool, str, float]


def stated_units(header: laspy.LasHeader) -> str | None:
    """As `Scan.units`. Heights are in the unit of x and y unless the file states their own."""
    records = [*header.vlrs, *(header.evlrs or [])]
    # laspy leaves WKT unparsed where a name in it is not UTF-8.
    texts = (one.record_data_bytes() for one in records if (one.user_id, one.record_id) == _WKT_RECORD)
    units = [unit for text in texts for unit in _of_wkt(text.decode(errors="replace").rstrip("\0"))]
    units += [unit for one in records if isinstance(one, GeoKeyDirectoryVlr) for unit in _of_keys(one)]
    return _named(units)


def units_of_system(system: pyproj.CRS) -> str | None:
    return _named(list(_of_system(system)))


def _named(units: list[Unit]) -> str | None:
    first = {vertical: (name, metres) for vertical, name, metres in reversed(units)}
    return " and ".join(dict.fromkeys(_known(*first[vertical]) for vertical in sorted(first))) or None


def _of_wkt(wkt: str) -> Iterator[Unit]:
    if "CRS[" in wkt:  # WKT 2
        yield from _of_system(pyproj.CRS.from_wkt(wkt))
        return
    # Much of the WKT 1 in LAS files is incomplete, or has the vertical system where PROJ ignores it.
    across, *height = re.split(r"VERT_?CS\[", wkt)
    if re.search(r"GEO[GC]CS\[", across) and "PROJCS[" not in across:
        raise Refusal(_IN_DEGREES if "GEOGCS[" in across else _FROM_THE_CENTER)
    for vertical, part in enumerate([across, *height[:1]]):
        # A projected system's unit comes after the angular one of its geographic system.
        for name, metres in _WKT_1_UNIT.findall(part)[-1:]:
            if not name.lower().startswith("degree"):
                yield bool(vertical), name, float(metres)


def _of_keys(record: GeoKeyDirectoryVlr) -> Iterator[Unit]:
    """A key for a unit overrides the unit of the system's EPSG code."""
    keys = {key.id: key.value_offset for key in record.geo_keys if not key.tiff_tag_location}
    if keys.get(_MODEL_TYPE) in (_GEOGRAPHIC, _GEOCENTRIC) and _PROJECTED_CRS not in keys:
        raise Refusal(_IN_DEGREES if keys[_MODEL_TYPE] == _GEOGRAPHIC else _FROM_THE_CENTER)
    lengths = {int(unit.code): unit for unit in pyproj.get_units_map("EPSG", "linear").values()}
    for vertical, key in ((False, _LINEAR_UNITS), (True, _VERTICAL_UNITS)):
        if unit := lengths.get(keys.get(key, 0)):
            yield vertical, unit.name, unit.conv_factor
    with suppress(KeyError, pyproj.exceptions.CRSError):  # none, or one of the user's own
        yield from _of_system(pyproj.CRS.from_epsg(keys[_PROJECTED_CRS]))
    with suppress(KeyError, pyproj.exceptions.CRSError):
        system = pyproj.CRS.from_epsg(keys[_VERTICAL_CRS])
        if system.is_vertical:  # GeoTIFF 1.0 had codes here that EPSG has since given to other systems
            yield from _of_system(system)


def _of_system(system: pyproj.CRS) -> Iterator[Unit]:
    if system.is_geographic or system.is_geocentric:
        raise Refusal(_IN_DEGREES if system.is_geographic else _FROM_THE_CENTER)
    for axis in system.axis_info:
        yield axis.direction in ("up", "down"), axis.unit_name, axis.unit_conversion_factor


def _known(name: str, metres: float) -> str:
    if "foot" in name.lower():  # libLAS wrote a length of 1 for it
        return "ft"
    for short, length in _METRES.items():
        if math.isclose(metres, length, rel_tol=1e-3):
            return short
    raise Refusal(f"its unit is the {name}; {_PROJECT_IT}")
