"""Points as lines of text: XYZ, PTS, CSV and the like."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TextIO

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal, open_text
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.limits import MAX_POINTS, check_whole
from fewbox.io.scans.rows import WINDOWS_NAN
from fewbox.io.scans.text_layout import TextLayout, find_layout, float_or_nan, is_comment
from fewbox.io.scans.time_stamps import FEWEST_ROWS, may_be_time
from fewbox.io.settings import FileSettings
from fewbox.io.tables import MISSING, SUMMARY, is_number, split, to_number

SAMPLE = 1 << 14  # characters from which the layout is inferred
_BLOCK = 1 << 20  # characters parsed at a time
_FEW_LINES = 64


def read(path: Path, settings: FileSettings) -> Scan:
    # Only the numbers matter, so a title in some other encoding does no harm.
    with open_text(path, "replace") as file:
        first = _next_lines(file, SAMPLE)
        layout = find_layout(first)
        _check_size(path, first[layout.start :], file.encoding)
        counts: list[int] | None = None
        if path.suffix.lower() == ".pts":  # each scan in the file starts with its number of points
            counts = [int(line) for line in first[: layout.start] if line.strip().isdecimal()]
        scan = collect(_chunks(file, first, layout, counts))
    _check_last_number(path)
    if layout.x_may_be_time and may_be_time(scan.points):
        raise Refusal(
            "its first column keeps rising, so it may be x or a time stamp; add headings with x, y, z"
        )
    return replace(scan, units=layout.units)


def _next_lines(file: TextIO, size: int) -> list[str]:
    text, rest = file.read(size), file.readline(SAMPLE)
    if len(rest) == SAMPLE:
        raise Refusal("not a table of points: its lines are too long")
    text += rest
    if "#" in text or "(" in text:
        text = re.sub(WINDOWS_NAN, "nan", text)
    return text.removesuffix("\n").split("\n") if text else []


def _check_size(path: Path, rows: list[str], encoding: str) -> None:
    about = path.stat().st_size * len(rows) // len("\n".join(rows).encode(encoding, "replace"))
    if about > 1.5 * MAX_POINTS:  # later rows may be longer than the first
        raise Refusal(f"holds about {about:,} points, over the limit of {MAX_POINTS:,}; thin or split it")


def _check_last_number(path: Path) -> None:
    """A last line with no line end, and fewer decimals than all before it, was cut off."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - SAMPLE))
        *earlier, last = file.read().split(b"\n")[-_FEW_LINES:]
    endings = [re.search(rb"\.\d*$", line.rstrip(b"\r")[-40:]) for line in [*earlier[1:], last]]
    *usual, decimals = (len(ending[0]) if ending else 0 for ending in endings)
    if re.search(rb"[\d.]\Z", last) and len(usual) >= FEWEST_ROWS and decimals < min(usual) == max(usual):
        raise Refusal("cut off in the middle of its last number")


def _chunks(file: TextIO, first: list[str], layout: TextLayout, counts: list[int] | None) -> Iterator[Chunk]:
    done, points = layout.start, 0
    blocks = chain([first[layout.start :]], iter(lambda: _next_lines(file, _BLOCK), []), [[]])
    for lines, later in pairwise(blocks):
        if not later:
            lines = _without_summary(lines, layout.separator)
        table = _parse(lines, done, layout, counts)
        done, points = done + len(lines), points + len(table)
        width = table.shape[1]
        yield Chunk(table[:, :3], table[:, 3:6] if width >= 6 else None, table[:, -1] if width % 3 else None)
    check_whole(points, sum(counts or []))


def _without_summary(lines: list[str], separator: str | None) -> list[str]:
    last = lines[-_FEW_LINES:]
    kept = ("" if any(map(SUMMARY.fullmatch, split(line, separator))) else line for line in last)
    return [*lines[:-_FEW_LINES], *kept]


def _parse(lines: list[str], before: int, layout: TextLayout, counts: list[int] | None) -> np.ndarray:
    """numpy parses regular blocks. Others are split until they are short enough to parse line by line."""
    with suppress(ValueError):
        return _parse_regular(lines, layout)
    if len(lines) > _FEW_LINES:
        step = max(_FEW_LINES, len(lines) // 16)
        parts = (
            _parse(lines[at : at + step], before + at, layout, counts) for at in range(0, len(lines), step)
        )
        return np.concatenate(list(parts))
    rows = []
    for number, line in enumerate(lines, before + 1):
        if counts is not None and line.strip().isdecimal():
            counts.append(int(line))
            continue
        try:
            rows += _parse_line(line, layout)
        except Refusal as refusal:
            raise Refusal(f"line {number}: {refusal}") from None
    return np.array(rows).reshape(-1, len(layout.columns))


def _parse_regular(lines: list[str], layout: TextLayout) -> np.ndarray:
    text = "\n".join(lines)
    if not text.strip() or "#" in text or "//" in text or (layout.decimal == "," and "." in text):
        raise ValueError
    separator = layout.separator
    if layout.decimal == ",":
        if separator == ",":  # "1,5","2,5": only the commas between quotes separate cells
            text, separator = text.replace('","', '";"'), ";"
        lines = text.replace(",", ".").split("\n")
    record = np.dtype([(str(at), "f8" if at in layout.columns else "U1") for at in range(layout.width)])
    records = np.loadtxt(lines, record, delimiter=separator, quotechar='"', comments=None, ndmin=1)
    return np.column_stack([records[str(at)] for at in layout.columns])


def _parse_line(line: str, layout: TextLayout) -> list[list[float]]:
    """A list of the line's one point, or an empty list for a comment, heading or note."""
    cells = split(line.strip("\x1a\ufeff"), layout.separator)
    if is_comment(line) or not any(cells) or tuple(cells) == layout.header:
        return []
    if (
        not any(is_number(cell) or cell.lower() in MISSING - {""} for cell in cells)
        and sum(map(bool, cells)) == 1
    ):
        return []  # a note, as under a spreadsheet's table
    missing = max(layout.columns[:3]) >= len(cells) or (
        layout.separator is None and len(cells) < layout.width
    )
    if missing or any(cells[layout.width :]):
        raise Refusal(f"has {len(cells)} values where the other lines have {layout.width}")
    cells += [""] * (layout.width - len(cells))
    values = [
        np.nan if cells[at].lower() in MISSING else to_number(cells[at], layout.decimal)
        for at in layout.columns[:3]
    ]
    return [values + [float_or_nan(cells[at]) for at in layout.columns[3:]]]
