"""LAS and LAZ, through laspy."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import laspy
import lazrs
import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.limits import CHUNK, MAX_POINTS, check_count, check_whole

_RECORD_HEADER = 54  # bytes
_METRES = {1.0: "m", 0.01: "cm", 0.001: "mm", 0.3048: "ft", 0.0254: "in"}  # a survey foot rounds to a foot
_WKT_LENGTH_UNIT = re.compile(r'(?<![A-Z])(?:LENGTH)?UNIT\[\s*"([^"]*)"\s*,\s*([\d.]+)')
# GeoTIFF's keys and codes.
_MODEL_TYPE, _LINEAR_UNITS, _VERTICAL_UNITS = 1024, 3076, 4099
_GEOGRAPHIC = 2
_UNIT_CODES = {9001: "m", 9002: "ft", 9003: "ft"}
_IN_DEGREES = "its x and y are degrees of longitude and latitude; project it to metres, for example with PDAL"


def read(path: Path) -> Scan:
    with _open(path) as reader:
        header = reader.header
        check_count(header.point_count)
        if header.are_points_compressed:
            _check_chunk_table(path, header)
        else:
            room = path.stat().st_size - header.offset_to_point_data
            check_whole(max(0, room) // header.point_format.size, header.point_count)
        units = _stated_units(header)
        scan = collect(_chunks(reader))
    check_whole(len(scan.points), header.point_count)
    return replace(scan, up="z", units=" and ".join(units) or None)


def _open(path: Path) -> laspy.LasReader:
    with path.open("rb") as file:
        start = file.read(247)
    if not start.startswith(b"LASF"):
        raise Refusal('not a LAS file: it does not start with "LASF"')
    # laspy loops over as many variable-length records as a header states, and allocates what each claims.
    (records,) = struct.unpack_from("<I", start, 100)
    (extended,) = struct.unpack_from("<I", start, 243) if start[25] >= 4 else (0,)
    check_whole(path.stat().st_size // _RECORD_HEADER, records + extended, "records, at most,")
    try:
        return laspy.open(path)
    except MemoryError:
        raise Refusal("cut off or damaged: a record is longer than the file") from None


def _check_chunk_table(path: Path, header: laspy.LasHeader) -> None:
    """lazrs allocates what this table asks for, and ends the whole process if that fails."""
    damaged = Refusal("cut off or damaged: its table of compressed chunks does not fit the file")
    size, settings = path.stat().st_size, lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        (table,) = struct.unpack("<q", file.read(8))
        if table == -1:  # written to a stream, which could not go back to fill it in
            file.seek(size - 8)
            (table,) = struct.unpack("<q", file.read(8))
        if not header.offset_to_point_data < table <= size - 8:
            raise damaged
        file.seek(table + 4)
        if struct.unpack("<I", file.read(4))[0] > size // header.point_format.size:
            raise damaged
        file.seek(header.offset_to_point_data)
        chunks = lazrs.read_chunk_table(file, settings)
    if sum(length for _, length in chunks) > size or any(points > MAX_POINTS for points, _ in chunks):
        raise damaged


def _chunks(reader: laspy.LasReader) -> Iterator[Chunk]:
    colored = "red" in reader.header.point_format.dimension_names
    for chunk in reader.chunk_iterator(CHUNK):
        colors = np.column_stack([chunk.red, chunk.green, chunk.blue]) if colored else None
        yield np.column_stack([chunk.x, chunk.y, chunk.z]), colors


def _stated_units(header: laspy.LasHeader) -> list[str]:
    """The units of length in the file's coordinate system, each once."""
    units: list[str | None] = []
    for record in [*header.vlrs, *(header.evlrs or [])]:
        if isinstance(record, laspy.vlrs.known.WktCoordinateSystemVlr):
            wkt = record.string
            if re.search(r"GEOGC(S|RS)\[", wkt) and not re.search(r"PROJC(S|RS)\[", wkt):
                raise Refusal(_IN_DEGREES)
            wkt = re.sub(r"ELLIPSOID\[[^\]]*\]|PARAMETER\[[^\]]*\]", "", wkt)  # WKT 2 gives these units too
            for name, metres in _WKT_LENGTH_UNIT.findall(wkt):
                units.append("ft" if "foot" in name.lower() else _METRES.get(round(float(metres), 4)))
        elif isinstance(record, laspy.vlrs.known.GeoKeyDirectoryVlr):
            keys = {key.id: key.value_offset for key in record.geo_keys}
            if keys.get(_MODEL_TYPE) == _GEOGRAPHIC:
                raise Refusal(_IN_DEGREES)
            units += [_UNIT_CODES.get(keys.get(key, 0)) for key in (_LINEAR_UNITS, _VERTICAL_UNITS)]
    return list(dict.fromkeys(filter(None, units)))
