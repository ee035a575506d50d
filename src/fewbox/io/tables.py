"""Cells, headings and numbers of text tables, as spreadsheets in any country save them."""

import csv
import re
from collections.abc import Iterable
from itertools import chain, repeat

from fewbox.io.reading import Refusal

# In order of preference: a comma may be a decimal mark, and a space may pad any of the others.
SEPARATORS = (";", "\t", "|", ",", None)
MISSING = {"", "nan", "-nan", "-nan(ind)", "na", "n/a", "null", "none", "-"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
LENGTH_UNITS = ("m", "cm", "mm", "ft", "in")
# The first cell of a row of totals.
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt|somme):?", re.IGNORECASE)

_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?|[+-]?(inf|infinity|nan)", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \xa0\u202f'\u2019](?=\d{3}(?!\d))")
_HEADING = re.compile(
    r"(.*?)(?:[(\[]([^()\[\]]*)[)\]]|(?: in |[ _/]|(?=°))(mm|cm|m|ft|in|deg|degrees|°|rad|radians))"
)
_UNIT_NAMES = {"meter": "m", "metre": "m", "feet": "ft", "inch": "in", "inche": "in", "°": "deg"}
_UNIT_NAMES |= {"degree": "deg", "radian": "rad", "foot": "ft", "º": "deg"}
_UNIT_NAMES |= {
    f"{part}{metre}": f"{part[0]}m" for part in ("centi", "milli") for metre in ("meter", "metre")
}
# What a spreadsheet would run as a formula, or turn into a number or a date, or a reader take for a sum.
_NOT_TEXT = re.compile(
    rf"'*(?:[=+\-@\t\r].*|(?![1-9]\d{{0,8}}$|0$)\d[\d.,:/eE%-]*|(?i:{SUMMARY.pattern}))", re.DOTALL
)


def split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def heading(cell: str) -> tuple[str, str | None]:
    """The name and the unit in a column's heading: "Center X (mm)" gives ("centerx", "mm")."""
    name, unit = cell.strip().casefold()[:100], None
    if match := _HEADING.fullmatch(name):
        name, unit = match[1], (match[2] or match[3] or "").strip().removeprefix("in ")
        unit = _UNIT_NAMES.get(unit.removesuffix("s"), unit)
    return "".join(filter(str.isalnum, name)), unit


def with_units(headings: list[str], below: list[str]) -> list[str] | None:
    """The headings, each with its unit, if the row below them is one of units."""
    units = [cell.strip("[]() ") for cell in below]
    if any(map(is_number, below)) or not any(heading(f"x ({unit})")[1] in LENGTH_UNITS for unit in units):
        return None
    return [
        f"{name} ({unit})" if unit else name
        for name, unit in zip(headings, chain(units, repeat("")), strict=False)
    ]


def _tidy(cell: str) -> str:
    return _GROUPING_SPACE.sub("", cell.removeprefix("'").replace("\u2212", "-"))


def is_number(cell: str) -> bool:
    return len(cell) < 100 and _NUMBER.fullmatch(_tidy(cell)) is not None


def decimal_mark(cells: Iterable[str], separator: str | None) -> str:
    """Whether a table's numbers have a decimal point or a decimal comma."""
    shown, doubtful, hundreds = {}, {}, False
    for cell in map(_tidy, filter(is_number, cells)):
        mark = max(".,", key=cell.rfind)
        if mark not in cell:
            hundreds |= len(cell.lstrip("+-")) == 3
        elif not _GROUPED[mark].fullmatch(cell):
            shown[mark] = cell
        elif cell.count(mark) > 1:
            shown["." if mark == "," else ","] = cell
        else:
            doubtful[mark] = cell  # 1,234 may mean 1234 or 1.234
    if len(shown) == 2:
        raise Refusal(f"mixes decimal points ({shown['.']}) with decimal commas ({shown[',']}); use one")
    # Spreadsheets separate columns with semicolons exactly where the comma is the decimal mark.
    if shown or not doubtful:
        return next(iter(shown), "," if separator == ";" else ".")
    mark, cell = doubtful.popitem()
    if doubtful or (mark == "," and separator != ";") or (mark == "." and separator == ";" and hundreds):
        raise Refusal(f"{cell} may have a decimal mark or a thousands mark; save it without thousands marks")
    return mark


def to_number(cell: str, decimal: str) -> float:
    text, grouping = _tidy(cell), "." if decimal == "," else ","
    whole, mark, fraction = text.partition(decimal)
    if _GROUPED[grouping].fullmatch(whole):
        whole = whole.replace(grouping, "")
    try:
        if grouping in whole or "_" in text:
            raise ValueError
        return float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        raise Refusal(f"{cell[:40]!r} is not a number") from None


def text_cell(text: str) -> str:
    """`text` for a CSV file, marked with an apostrophe where a spreadsheet would not leave it as text."""
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text


def text_cells(text: str) -> str:
    """`text_cell` for each part of `text`, since some spreadsheets split a cell at its semicolons."""
    return ";".join(map(text_cell, text.split(";")))


def cell_text(cell: str) -> str:
    """The inverse of `text_cell`."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell) else cell
