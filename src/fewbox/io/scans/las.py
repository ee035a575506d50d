"""LAS and LAZ, through laspy."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.las_units import stated_units
from fewbox.io.scans.limits import CHUNK, check_count, check_whole
from fewbox.io.scans.rows import MORE_DATA, bytes_left, check_ended
from fewbox.io.settings import FileSettings

ALL_LAYERS = laspy.DecompressionSelection.all()
_RECORD_HEADER = 54  # bytes
_NOISE = (7, 18)  # ASPRS's classes of low and high noise
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}  # in a chunk of each of the point formats that have any
_LARGEST_CHUNK = 5_000_000  # points, unless the file has more; a hundred times the usual
_MOST_POINTS_A_BYTE = 1000
_SLACK = 16  # bytes at the end of a chunk that its last point may not need


def read(path: Path, settings: FileSettings) -> Scan:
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
    """Whether the file holds the points that its header states. Call it before decoding any."""
    (_check_laz_chunks if header.are_points_compressed else _check_size)(path, header)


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


def _check_laz_chunks(path: Path, header: laspy.LasHeader) -> None:
    settings = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    if settings.item_size() != header.point_format.size:
        raise Refusal("damaged: its compressed points are not of the size that its header states")
    with path.open("rb") as file:
        chunks = _chunk_table(file, path.stat().st_size, header, settings)
        starts = accumulate((length for _, length in chunks), initial=header.offset_to_point_data + 8)
        places = [(start, length) for start, (_, length) in zip(starts, chunks, strict=False)]
        if header.point_format.id in _LAYERS:
            held = sum(_layered_points(file, *place, header.point_format) for place in places)
        elif settings.uses_variable_size_chunks() or not chunks:
            held = sum(points for points, _ in chunks)
        else:  # the table then gives the last chunk as full
            earlier = settings.chunk_size() * (len(chunks) - 1)
            held = earlier + _last_points(file, *places[-1], header.point_count - earlier, settings)
    check_whole(held, header.point_count)
    if held > header.point_count:
        raise Refusal(MORE_DATA)


def _chunk_table(
    file: BinaryIO, size: int, header: laspy.LasHeader, settings: lazrs.LazVlr
) -> list[tuple[int, int]]:
    """Each chunk's points and bytes. lazrs allocates what the table claims, and aborts if that fails."""
    damaged = Refusal("cut off or damaged: its table of compressed chunks does not fit the file")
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
    most = max(_LARGEST_CHUNK, min(header.point_count, size * _MOST_POINTS_A_BYTE))
    if sum(length for _, length in chunks) > size or any(points > most for points, _ in chunks):
        raise damaged
    return [(points, length) for points, length in chunks if length > settings.item_size()]


def _layered_points(file: BinaryIO, start: int, length: int, point_format: laspy.PointFormat) -> int:
    """After its first point, such a chunk states its count and the size of each layer."""
    layers = _LAYERS[point_format.id] + point_format.num_extra_bytes
    file.seek(start + point_format.size)
    count, *sizes = struct.unpack(f"<{1 + layers}I", file.read(4 + 4 * layers))
    if sum(sizes) > length:
        raise Refusal("damaged: a compressed chunk does not fit the file")
    return count


def _last_points(file: BinaryIO, start: int, length: int, stated: int, settings: lazrs.LazVlr) -> int:
    """The chunk has no count of its own. This gives `stated`, or more if those leave some of it unread."""
    if not 0 < stated <= settings.chunk_size():
        return 1 if stated <= 0 else settings.chunk_size()
    file.seek(start)
    shorter = file.read(length - _SLACK)
    try:
        points = bytearray(stated * settings.item_size())
        lazrs.decompress_points_with_chunk_table(
            shorter, settings.record_data(), points, [(stated, len(shorter))]
        )
    except lazrs.LazrsError:  # the stated points need all of the chunk
        return stated
    return stated + 1
