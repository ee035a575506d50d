"""How a text scan is laid out: its separator, its decimal mark, and which columns hold what."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import COLOR_NAMES, INTENSITY_NAMES
from fewbox.io.scans.time_stamps import FEWEST_ROWS, starts_with_time
from fewbox.io.tables import (
    LENGTH_UNITS,
    MISSING,
    SEPARATORS,
    decimal_mark,
    heading,
    is_number,
    split,
    with_units,
)

_PREFIXES = ("", "pos", "position", "point", "points", "coord", "coordinate", "cartesian", "p", "vertex")
_COORDINATE_NAMES = [tuple(f"{prefix}{axis}" for axis in "xyz") for prefix in _PREFIXES]
_COORDINATE_NAMES += [tuple(f"{axis}{word}" for axis in "xyz") for word in ("coord", "coordinate", "pos")]
_COORDINATE_NAMES += [("points0", "points1", "points2")]
_COORDINATE_NAMES += [
    (*ground, height)
    for ground in (("x", "y"), ("easting", "northing"), ("east", "north"), ("e", "n"))
    for height in ("z", "elevation", "elev", "height", "altitude", "h")
]
_GEOGRAPHIC = {"lat", "latitude", "lon", "lng", "longitude"}
_COMMENT_MARKS = ("#", "//", "%")


@dataclass(frozen=True)
class TextLayout:
    start: int  # how many lines come before the first point
    separator: str | None  # None: any run of spaces
    decimal: str
    width: int  # cells in a row
    columns: tuple[int, ...]  # those of x, y and z; then, if there are any, red, green, blue and intensity
    header: tuple[str, ...] = ()
    units: str | None = None
    x_may_be_time: bool = False  # the three columns after x could as well be the coordinates


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENT_MARKS)


def point_rows(lines: list[str]) -> tuple[str | None, dict[int, list[str]]]:
    """The separator that makes the most rows of three numbers, and the cells of those rows by line."""
    tables = []
    for separator in SEPARATORS:
        if separator is None or any(separator in line for line in lines):
            rows = {at: split(line, separator) for at, line in enumerate(lines) if not is_comment(line)}
            rows = {at: cells for at, cells in rows.items() if sum(map(is_number, cells)) >= 3}
            # Cut at its decimal commas, "1,5 201,5 3,5" would seem to hold the number "5 201".
            odd = separator == "," and any(
                " " in c and is_number(c) for cells in rows.values() for c in cells
            )
            tables.append(((len(rows), not odd), separator if rows else None, rows))
    return max(tables, key=lambda table: table[0])[1:]


def find_layout(lines: list[str]) -> TextLayout:
    """From the first lines of a file."""
    separator, rows = point_rows(lines)
    if not rows:
        raise Refusal("holds no points: none of its first lines has three numbers")
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    table = [cells for cells in rows.values() if len(cells) == width]
    # A line of numbers alone is a point, even if it is damaged. One with words and another width is a title.
    start = next(at for at, cells in rows.items() if len(cells) == width or all(map(is_number, cells)))
    start = next((at for at in range(start) if _is_damaged_point(lines[at], separator, width)), start)
    header, columns = _named_columns(lines[:start], separator, table)
    if not header and _is_numbered_header(table):
        start, table = start + 1, table[1:]
    headings = (with_units(list(header), split(lines[start - 1], separator)) if header else None) or header
    units = {heading(headings[at])[1] for at in columns[:3]} & set(LENGTH_UNITS)
    if len(units) > 1:
        raise Refusal(f"its coordinates are in different units: {' and '.join(sorted(map(str, units)))}")
    ambiguous = False
    if not columns:
        _check_not_split_decimals(table, separator)
        columns, ambiguous = _unnamed_columns(table)
    decimal = decimal_mark((cells[at] for cells in table for at in columns[:3]), separator)
    return TextLayout(start, separator, decimal, width, columns, header, next(iter(units), None), ambiguous)


def _is_damaged_point(line: str, separator: str | None, width: int) -> bool:
    """Such a line must be refused, not skipped as a title."""
    cells = split(line, separator)
    if len(cells) != width or is_comment(line):
        return False
    numeric = sum(bool(re.match(r"\W*\d", cell)) for cell in cells)
    return numeric == width or (separator is not None and numeric >= 2)


def _named_columns(
    above: list[str], separator: str | None, table: list[list[str]]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The header among the lines above the points, and the columns that it names."""
    width, by_column = len(table[0]), list(zip(*table, strict=True))
    for line in reversed(above):
        line = re.sub(r" (?=[(\[])", "", line.strip(" \r\n").lstrip("#/% "))
        for cells in (split(line, separator), re.split(r"[\s,;]+", line.strip())):
            if len(cells) == width - 1 and cells[0] and ('"' in line or _is_row_index(by_column)):
                cells = ["", *cells]  # R and pandas give their row names no heading
            names = [heading(cell)[0] for cell in cells]
            wanted = next((trio for trio in _COORDINATE_NAMES if set(trio) <= set(names)), None)
            if wanted is None and len(_GEOGRAPHIC.intersection(names)) >= 2:
                raise Refusal("holds longitudes and latitudes; project them to metres first")
            if wanted is None or len(cells) > width + 1:
                continue
            if len(cells) < width and separator == ",":
                raise Refusal(
                    f"has {len(cells)} headings over {width} columns; if its numbers have decimal commas,"
                    " save it with semicolons between the columns"
                )
            colors = next((trio for trio in COLOR_NAMES if set(trio) <= set(names)), ())
            columns = tuple(names.index(name) for name in (*wanted, *colors))
            # One heading is then of two words. Before the coordinates, it would shift them.
            if max(columns) >= width or (len(cells) > width and cells[-1] and max(columns[:3]) > 2):
                raise Refusal(f"has {len(cells)} headings over {width} columns; give each column one word")
            # With a heading too many, those after the coordinates may stand over the wrong column.
            named = names if len(cells) <= width or not cells[-1] else []
            intensities = [named.index(key) for name in INTENSITY_NAMES if (key := heading(name)[0]) in named]
            return tuple(cells), (*columns, *[at for at in intensities if at < width][:1])
    last = split(above[-1], separator) if above and not is_comment(above[-1]) else []
    if width > 3 and len(last) == width and all(last) and not any(map(is_number, last)):
        raise Refusal(f"none of its headings ({', '.join(last)}) are x, y and z; rename those columns")
    return (), ()


def _is_numbered_header(table: list[list[str]]) -> bool:
    """pandas heads columns that have no names with 0, 1, 2."""
    first = table[0][1:] if not table[0][0] else table[0]
    fractions = any(not cell.lstrip("-").isdecimal() for cells in table[1:2] for cell in cells)
    return (
        first == [str(at) for at in range(len(first))] and (fractions or not table[0][0]) and len(table) > 1
    )


def _unnamed_columns(table: list[list[str]]) -> tuple[tuple[int, ...], bool]:
    """`TextLayout.columns` and `TextLayout.x_may_be_time`."""
    by_column = list(zip(*table, strict=True))
    numeric = [
        at
        for at, cells in enumerate(by_column)
        if 2 * sum(map(is_number, cells)) > sum(cell.lower() not in MISSING for cell in cells)
    ]
    while _is_no_coordinate([by_column[at] for at in numeric[:4]]):
        numeric = numeric[1:]
    if len(numeric) < 3:
        raise Refusal("holds no points: it has no three columns of numbers")
    x, y, z, *others = (_decimals(by_column[at]) for at in numeric)
    ambiguous = bool(others) and not (others[0] == 0 != z or (x is not None and x == y == z != others[0]))
    # PTS has an intensity before its colours. Other files of seven columns have it after them.
    first_color = 4 if len(others) == 4 and others[3] == 0 else 3
    colors = numeric[first_color : first_color + 3] if len(others) in (3, 4, 6) else []
    return (*numeric[:3], *colors), ambiguous


def _is_no_coordinate(columns: list[tuple[str, ...]]) -> bool:
    """Whether the first of four columns holds time stamps, or the numbers of points, frames or beams."""
    if len(columns) < 4:
        return False
    values = np.array([[float_or_nan(cell) for cell in column] for column in columns]).T
    if _is_row_index(columns) or starts_with_time(values):
        return True
    # Programs print x and y with as many decimals.
    first, second, third, fourth = map(_decimals, columns)
    if (
        len(values) < FEWEST_ROWS
        or first is None
        or not second
        or not first != second == third
        or fourth == 0
    ):
        return False
    return first == 0 or bool((np.diff(values[:, 0]) >= 0).mean() > 0.9)


def _decimals(cells: tuple[str, ...]) -> int | None:
    """How many digits follow the decimal mark, if all the numbers have as many."""
    counts = {len(cell.replace(",", ".").partition(".")[2]) for cell in cells if cell[-1:].isdecimal()}
    return counts.pop() if len(counts) == 1 else None


def float_or_nan(cell: str) -> float:
    """Takes either decimal mark. NaN for text, and for a number with thousands marks."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _is_row_index(columns: list[tuple[str, ...]]) -> bool:
    """Whether the first column holds point numbers: distinct integers that are not a grid's x."""
    if len(columns) < 4:
        return False
    first, second = columns[:2]
    if len(first) < 3 or not all(cell.isdecimal() for cell in first) or len(set(second)) == 1:
        return False
    whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in columns[1:4]]
    if not any(whole):
        return len(set(first)) == len(first)
    # Among whole numbers, such as millimetres, only an unbroken count stands out.
    return all(0 < int(after) - int(before) <= (1 if whole[0] else 9) for before, after in pairwise(first))


def _check_not_split_decimals(table: list[list[str]], separator: str | None) -> None:
    """Commas as both decimal marks and separators make 1,05,2,50,0,75 look like six whole numbers."""
    whole = all(re.fullmatch(r"-?\d*", cell) for cells in table for cell in cells)
    if separator == "," and whole and any(re.match(r"-0$|0\d", cell) for cells in table for cell in cells):
        raise Refusal("seems to have commas both in and between its numbers; save it with semicolons between")
