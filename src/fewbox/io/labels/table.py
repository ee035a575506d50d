"""Boxes as the rows of a CSV file, with their columns found by heading."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels.base import LabelFile, LabelFormat
from fewbox.io.labels.lines import number_words
from fewbox.io.labels.model import Labels, checked_boxes, numbers
from fewbox.io.labels.rotations import checked_rotations, wrapped
from fewbox.io.reading import Refusal
from fewbox.io.tables import (
    LENGTH_UNITS,
    MISSING,
    SEPARATORS,
    SUMMARY,
    cell_text,
    decimal_mark,
    heading,
    is_number,
    split,
    text_cells,
    to_number,
)

_LENGTHS = ("x", "y", "z", "length", "width", "height")
_MATRIX = tuple(f"r{row}{column}" for row in "123" for column in "123")
# Each column's headings, in order of preference.
_HEADINGS = {
    "label": ("label", "class", "classname", "category", "type", "name"),
    **{a: (a, f"center{a}", f"centre{a}", f"centroid{a}", f"c{a}", f"position{a}") for a in "xyz"},
    "length": ("length", "sizex", "dx", "sx", "dimx", "extentx", "scalex", "l"),
    "width": ("width", "sizey", "dy", "sy", "dimy", "extenty", "scaley", "w"),
    "height": ("height", "sizez", "dz", "sz", "dimz", "extentz", "scalez", "h"),
    "yaw": ("yaw", "heading", "rotationz", "rotz", "rz", "rotation", "angle", "yawangle", "theta"),
    "roll": ("roll", "rotationx", "rotx", "rx"),
    "pitch": ("pitch", "rotationy", "roty", "ry"),
    "depth": ("depth", "d"),
    "score": ("score", "confidence"),
    "scan": ("scan", "file", "filename", "frame", "scene"),
    **{name: (name,) for name in _MATRIX},
}
_ROTATION = re.compile(r"yaw|rot|angle|orient|heading|azimuth|bearing|quat|q[wxyz]$")
_TILTS = ("roll", "pitch")
_ANGLE_UNITS = ("rad", "deg")
_OTHER_ANGLES = re.compile(r"deg|°|gon|grad|mrad|turn|north|(?<![\w-])(cw|clockwise)")
_ROUNDED = re.compile(r"[+-]?\d(?:[.,](\d+))?E\+(\d\d)")  # as a spreadsheet shows a number in a narrow column
_TITLE_LINES = 50


class Table(LabelFormat):
    label_file = "{}.csv"
    has_ids = has_any_up = True

    def recognises(self, file: LabelFile) -> bool:
        return file.text is not None and _find_header(file.text.splitlines()) is not None

    def read(self, file: LabelFile) -> dict[str, Labels]:
        return _parse(file.text or "")

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        boxes = labels.boxes
        headings, columns = ["label", *_LENGTHS, "yaw"], [boxes.center, boxes.size, wrapped(boxes.yaw)]
        if boxes.scores is not None:
            headings, columns = [*headings, "score"], [*columns, boxes.scores]
        if boxes.rotation is not None:
            headings, columns = [*headings, *_MATRIX], [*columns, boxes.rotation.reshape(-1, 9)]
        if boxes.ids is not None and boxes.velocities is not None:
            headings, columns = [*headings, "id", "vx", "vy", "vz"], [*columns, boxes.ids, boxes.velocities]
        text = io.StringIO()
        text.write("\ufeff")  # without it, Excel takes the file for the local code page
        writer = csv.writer(text)
        writer.writerow(headings)
        for label, row in zip(boxes.labels, np.column_stack(columns), strict=True):
            writer.writerow([text_cells(label), *number_words(row)])
        return text.getvalue()


FORMATS = [Table("csv")]


class Header(NamedTuple):
    line: int
    separator: str | None
    cells: list[str]
    columns: dict[str, int]


def _find_header(lines: list[str]) -> Header | None:
    """The first line that has headings for a box's three sizes."""
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in SEPARATORS:
            cells = split(line[:10_000], separator)
            names = [heading(cell)[0] for cell in cells]
            columns = {key: names.index(n) for key, ns in _HEADINGS.items() for n in ns[::-1] if n in names}
            if (depth := columns.pop("depth", None)) is not None:  # as furniture is measured
                if "length" not in columns and "width" in columns:
                    columns["length"] = columns.pop("width")
                columns.setdefault("width", depth)
            of_points = "label" not in columns and "sx" in names  # a surveyor's standard deviations
            if columns.keys() >= {"length", "width", "height"} and not of_points:
                return Header(number, separator, cells, columns)
    return None


def _parse(text: str) -> dict[str, Labels]:
    """By the names in the table's "scan" column, or under "" where it has none."""
    lines = io.StringIO(text, newline=None).readlines()
    if not (header := _find_header(lines)):
        raise Refusal(f"not a table of boxes: it needs the headings label, {', '.join(_LENGTHS)}")
    if missing := [name for name in ("label", *_LENGTHS) if name not in header.columns]:
        raise Refusal(f"has no column headed {' or '.join(missing)}")
    turns = [cell for cell in header.cells if _ROTATION.match(heading(cell)[0])]
    if turns and header.columns.keys().isdisjoint(["yaw", *_MATRIX]):
        raise Refusal(
            f"cannot tell how {turns[0]!r} turns a box; give a column yaw, counter-clockwise from +x"
        )
    rows = list(_rows(lines, header))
    numeric = [name for name in header.columns if name not in ("label", "scan")]
    units = {name: heading(header.cells[header.columns[name]])[1] for name in numeric}
    if rows and _is_units_row(rows[0][1], numeric):
        below = rows.pop(0)[1]
        units = {name: _unit(below[name]) or units[name] for name in numeric}
    length_unit = _checked_units(units)
    if len(rows) > 1 and _is_total_row(rows[-1][1], [row for _, row in rows[:-1]]):
        rows.pop()
    decimal = decimal_mark((row[name].rstrip("°% ") for _, row in rows for name in numeric), header.separator)
    by_scan: dict[str, list[tuple[str, dict[str, float | None]]]] = defaultdict(list)
    for line, row in rows:
        entries = by_scan[cell_text(row.get("scan", ""))]
        if any(row[name] for name in ("label", *numeric)):  # a scan's name alone: it holds no objects
            try:
                values = {name: _number(name, row[name], units[name], decimal) for name in numeric}
            except Refusal as refusal:
                raise Refusal(f"line {line}: {refusal}") from None
            entries.append((";".join(map(cell_text, row["label"].split(";"))), values))
    if "" in by_scan and len(by_scan) > 1:
        raise Refusal("some of its rows name no scan")
    return {
        scan: Labels(_boxes(entries), units=length_unit) for scan, entries in (by_scan or {"": []}).items()
    }


def _unit(cell: str) -> str | None:
    """The unit in a cell of its own: "[mm]", "in metres", or "-" for none."""
    unit = heading(f"x ({cell.strip('[]() ')})")[1]
    return None if unit is None or unit in MISSING else unit


def _is_units_row(row: dict[str, str], numeric: list[str]) -> bool:
    named = any(_unit(row[name]) in (*LENGTH_UNITS, *_ANGLE_UNITS) for name in numeric)
    return named and not any(is_number(row[name]) for name in _LENGTHS)


def _checked_units(units: dict[str, str | None]) -> str | None:
    """The one unit of the lengths."""
    if len({units[name] or "m" for name in _LENGTHS}) > 1:
        raise Refusal("its columns have different units; give them all in the scan's own")
    if (angle := units.get("yaw") or "") not in _ANGLE_UNITS and _OTHER_ANGLES.search(angle):
        raise Refusal(f"its yaw is in {angle[:40]!r}; give it in rad or deg, counter-clockwise from +x")
    return next((units[name] for name in _LENGTHS if units[name] in LENGTH_UNITS), None)


def _is_total_row(last: dict[str, str], above: list[dict[str, str]]) -> bool:
    """A last row "Total", unless that is the name of a class or a scan further up too."""
    return any(
        SUMMARY.fullmatch(last[name]) and all(row[name] != last[name] for row in above)
        for name in ("label", "scan")
        if name in last
    )


def _rows(lines: list[str], header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    body = islice(lines, header.line + 1, None)
    reader = csv.reader(body, delimiter=header.separator or " ", skipinitialspace=True)
    for line, cells in enumerate(reader, header.line + 2):
        cells = [cell.strip() for cell in cells]
        filled = sum(map(bool, cells))
        if not filled or cells == header.cells or (filled == 1 and cells[0].startswith("#")):
            continue
        if any(cells[len(header.cells) :]):
            raise Refusal(f"line {line} has {len(cells)} cells under {len(header.cells)} headings")
        cells += [""] * (len(header.cells) - len(cells))
        yield line, {name: cells[at] for name, at in header.columns.items()}


def _number(column: str, cell: str, unit: str | None, decimal: str) -> float | None:
    if cell.lower() in MISSING:
        if column in _LENGTHS:
            raise Refusal(f"{column} has no value")
        return None
    if column in _TILTS and to_number(cell.rstrip("° "), decimal):
        raise Refusal(
            f"a {column} has no meaning without the order of the turns; give r11 to r33 in its place"
        )
    if (
        column in ("x", "y", "z")
        and (shown := _ROUNDED.fullmatch(cell))
        and int(shown[2]) > len(shown[1] or "")
    ):
        raise Refusal(f"{cell} has lost its last digits; save the column as a number with decimals")
    if column in ("yaw", *_TILTS) and (unit == "deg" or cell.endswith("°")):
        return float(np.radians(to_number(cell.rstrip("° "), decimal)))
    if column == "score" and (unit == "%" or cell.endswith("%")):
        return to_number(cell.rstrip("% \xa0"), decimal) / 100
    return to_number(cell, decimal)


def _boxes(entries: list[tuple[str, dict[str, float | None]]]) -> Boxes:
    rows = [[*(values[name] for name in _LENGTHS), values.get("yaw") or 0] for _, values in entries]
    boxes = checked_boxes(
        [label for label, _ in entries], rows, [values.get("score") for _, values in entries]
    )
    matrices = [[values.get(name) for name in _MATRIX] for _, values in entries]
    if all(value is None for matrix in matrices for value in matrix):
        return boxes
    rotation = numbers(matrices, (9,), "r11 to r33").reshape(-1, 3, 3)
    return replace(boxes, rotation=checked_rotations(rotation, "r11 to r33"))
