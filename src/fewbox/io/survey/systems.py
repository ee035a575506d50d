"""The coordinate reference system of a survey."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import laspy
from pyproj import CRS
from pyproj.exceptions import CRSError

from fewbox.errors import FewboxError
from fewbox.io.folder import short_list
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans.las_units import stated_units, units_of_system


class System(NamedTuple):
    crs: CRS | None
    units: str | None  # as `Scan.units`

    def __str__(self) -> str:
        return f"{self.crs.name if self.crs else 'no CRS'}" + (f" in {self.units}" if self.units else "")


def stated_system(header: laspy.LasHeader) -> System:
    units = stated_units(header)
    with suppress(CRSError):
        crs = header.parse_crs()
        # Of GeoTIFF keys that spell out a projection, laspy gives only the geographic system. And a key
        # for the unit may contradict the EPSG code, which would put every object in the wrong place.
        if (
            crs
            and not crs.is_geographic
            and _horizontal_unit(units) == _horizontal_unit(units_of_system(crs))
        ):
            return System(_canonical(crs.to_wkt()), units)
    return System(None, units)


def given_system(text: str) -> System:
    with reading("--crs", "a CRS"):
        try:
            crs = CRS.from_user_input(text)
        except CRSError as error:
            raise Refusal(f"{text!r} is no CRS; give a code such as EPSG:32633, or WKT") from error
        return System(crs, units_of_system(crs))


def common_system(folder: Path, systems: dict[str, System]) -> System:
    """The one system of the files, which are given by name. Raises if they differ."""
    usual, _ = Counter(systems.values()).most_common(1)[0]
    odd = [f"{name} has {system}" for name, system in systems.items() if system != usual]
    if odd:
        raise FewboxError(
            f"{folder}: its files differ in their CRS: {short_list(odd)}"
            f", and the rest {usual}; reproject them or, if they only state it wrongly, give --crs"
        )
    return usual


def _horizontal_unit(units: str | None) -> str:
    return (units or "").partition(" and ")[0]


@lru_cache(64)
def _canonical(wkt: str) -> CRS:
    """The EPSG's own definition where there is one, so that all spellings of a system are equal."""
    crs = CRS.from_wkt(wkt)
    code = (crs.source_crs or crs if crs.is_bound else crs).to_epsg()
    return CRS.from_epsg(code) if code else crs
