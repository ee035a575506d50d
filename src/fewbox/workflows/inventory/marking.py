"""Copies of a survey's files in which each point has the id of its object."""

import copy
from contextlib import suppress
from pathlib import Path

import laspy
import numpy as np
from laspy.vlrs.vlrlist import VLRList

from fewbox.common.atomic import atomic_write, check_writable
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.reading import Refusal, reading
from fewbox.io.records import in_the_way
from fewbox.io.scans.las import open_las, usable
from fewbox.io.survey.tiles import GROUND_CLASS, PIECE, Tile
from fewbox.workflows.inventory.members import members

DIMENSION = "object_id"
_AUTHOR = "fewbox"  # of the record that says which inventory the ids are those of


def check_markable(tile: Tile, path: Path, run: str) -> None:
    """Only a file whose stamp starts with `run` may be in the way."""
    check_writable(path)
    if path.exists() and not _stamp(path).startswith(run):
        raise in_the_way(path)
    with reading(tile.path, "a LAS file"), open_las(tile.path) as reader:
        if DIMENSION in reader.header.point_format.dimension_names:
            raise Refusal(f"has an {DIMENSION} already, which --marked would lose")
        if reader.header.global_encoding.waveform_data_packets_internal:
            raise Refusal("holds waveforms, which --marked would lose")


def is_marked(path: Path, stamp: str) -> bool:
    return path.exists() and _stamp(path) == stamp


def mark(tile: Tile, boxes: Boxes, ids: np.ndarray, path: Path, stamp: str) -> None:
    """`boxes` are in metres, and `ids` are theirs."""
    ids = np.append(ids, 0)
    with tile.opened() as reader, atomic_write(path) as file:
        header = _marked_header(reader.header, stamp)
        compress = reader.header.are_points_compressed
        with laspy.LasWriter(file, header, compress, closefd=False, encoding_errors="ignore") as writer:
            for records in reader.chunk_iterator(PIECE):
                marked = laspy.PackedPointRecord.zeros(len(records), header.point_format)
                for name in records.array.dtype.names:
                    marked.array[name] = records.array[name]
                kept = usable(records) & (np.asarray(records.classification) != GROUND_CLASS)
                points = tile.in_metres(np.column_stack([records.X, records.Y, records.Z])[kept])
                marked.array[DIMENSION][kept] = ids[members(points, boxes)]
                writer.write_points(marked)
            if extended := _without_copc(reader.header.evlrs or []):
                writer.write_evlrs(extended)


def _marked_header(source: laspy.LasHeader, stamp: str) -> laspy.LasHeader:
    header = copy.copy(source)
    header.evlrs = None
    header._point_format = copy.deepcopy(source.point_format)
    header._vlrs = _without_copc(source.vlrs)
    described = header.vlrs.get("ExtraBytesVlr")
    header.add_extra_dim(laspy.ExtraBytesParams(DIMENSION, np.uint32, "fewbox object, or 0"))
    if described:  # laspy describes the other dimensions anew, and less fully
        old = described[0].extra_bytes_structs
        header.vlrs.get("ExtraBytesVlr")[0].extra_bytes_structs[: len(old)] = old
    header.vlrs.append(laspy.VLR(_AUTHOR, 1, "inventory", stamp.encode()))
    return header


def _without_copc(records: list) -> VLRList:
    """COPC's records hold the places of compressed points, which move."""
    return VLRList(record for record in records if record.user_id != "copc")


def _stamp(path: Path) -> str:
    with suppress(FewboxError), reading(path, "a LAS file"), open_las(path) as reader:
        return reader.header.vlrs.get_by_id(_AUTHOR)[-1].record_data.decode()
    return ""
