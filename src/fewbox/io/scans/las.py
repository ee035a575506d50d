"""LAS and LAZ, through laspy."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import laspy
import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.las_units import stated_units
from fewbox.io.scans.laz import check_chunks
from fewbox.io.scans.limits import CHUNK, check_count, check_whole
from fewbox.io.scans.rows import bytes_left, check_ended

ALL_LAYERS = laspy.DecompressionSelection.all()
_RECORD_HEADER = 54  # bytes
_NOISE = (7, 18)  # ASPRS's classes of low and high noise


def read(path: Path) -> Scan:
    with open_las(path) as reader:
        header = reader.header
        check_count(header.point_count)
        check_points(path, header)
        units = stated_units(header)
        scan = collect(_chunks(reader))
    if header.point_count and not len(scan.points):
        raise Refusal("all its points are withheld, classed as noise, or not finite")
    return replace(scan, up="z", units=units)


def usable(points: laspy.ScaleAwarePointRecord) -> np.ndarray:
    """(n,) bool. The specification has withheld points count as deleted."""
    return ~np.asarray(points.withheld, bool) & ~np.isin(np.asarray(points.classification), _NOISE)


def check_points(path: Path, header: laspy.LasHeader) -> None:
    """Whether the file holds the points that its header states. It comes before any is decoded."""
    (check_chunks if header.are_points_compressed else _check_size)(path, header)


def open_las(path: Path, layers: laspy.DecompressionSelection = ALL_LAYERS) -> laspy.LasReader:
    """LAZ of point format 6 and up decodes only the fields of `layers`."""
    with path.open("rb") as file:
        start = file.read(247)
    if not start.startswith(b"LASF"):
        raise Refusal('not a LAS file: it does not start with "LASF"')
    # laspy loops over as many variable-length records as a header states.
    (records,) = struct.unpack_from("<I", start, 100)
    (extended,) = struct.unpack_from("<I", start, 243) if start[25] >= 4 else (0,)
    check_whole(path.stat().st_size // _RECORD_HEADER, records + extended, "records, at most,")
    return laspy.open(_BoundedFile(io.FileIO(path)), decompression_selection=layers)


class _BoundedFile(io.BufferedReader):
    """Python allocates all that a read asks for, and laspy asks for whatever a header or a record claims."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size and min(size, bytes_left(self)))


def _check_size(path: Path, header: laspy.LasHeader) -> None:
    start, size = header.offset_to_point_data, header.point_format.size
    # Waveforms and extended records follow the points.
    later = header.start_of_waveform_data_packet_record, header.start_of_first_evlr if header.evlrs else 0
    end = min([path.stat().st_size, *(offset for offset in later if offset > start)])
    check_whole(max(0, end - start) // size, header.point_count)
    if (end - start) // size > header.point_count:
        with path.open("rb") as file:
            file.seek(start + header.point_count * size)
            check_ended(file, end)


def _chunks(reader: laspy.LasReader) -> Iterator[Chunk]:
    colored, found = "red" in reader.header.point_format.dimension_names, 0
    for chunk in reader.chunk_iterator(CHUNK):
        found += len(chunk)
        kept = slice(None) if (mask := usable(chunk)).all() else mask
        colors = np.column_stack([chunk.red, chunk.green, chunk.blue])[kept] if colored else None
        yield Chunk(np.column_stack([chunk.x, chunk.y, chunk.z])[kept], colors, chunk.intensity[kept])
    check_whole(found, reader.header.point_count)
