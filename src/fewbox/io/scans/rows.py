"""The rows that follow a header: all that it states, and no more."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.scans.limits import CHUNK, check_whole

LONGEST_HEADER = 10_000  # lines, and bytes in a line
# How Microsoft's C library prints numbers that are not finite: -nan(ind), or before 2015, -1.#IND00.
WINDOWS_NAN = r"(?i)nan\(\w{0,8}\)|1[.,]#(?:ind|inf|[qs]nan)\d{0,40}"
MORE_DATA = "holds more data than its header states: the count is too low, or a field is not listed"
_PADDING = b"\0\x1a \t\r\n"
_LONGEST_PADDING = 1 << 16  # PCL fills its files up to a page of memory


def header_lines(file: BinaryIO) -> Iterator[list[str]]:
    """The lower-case words of each line."""
    for number in range(LONGEST_HEADER):
        line = file.readline(LONGEST_HEADER)
        if not number and line.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise Refusal("is UTF-16 text; save it as UTF-8")
        if not line:
            return
        yield line.decode("utf-8-sig", "replace").lower().split()


def bytes_left(file: BinaryIO) -> int:
    return max(0, os.fstat(file.fileno()).st_size - file.tell())


def check_ended(file: BinaryIO, end: int | None = None) -> None:
    """Only padding may lie between here and the offset `end`, or the end of the file."""
    left = bytes_left(file) if end is None else end - file.tell()
    if left > _LONGEST_PADDING or file.read(max(0, left)).strip(_PADDING):
        raise Refusal(MORE_DATA)


def check_not_text_mode(file: BinaryIO) -> None:
    """For a file at the end of its header. In text mode, Windows writes 13 before every byte of 10."""
    start = file.seek(-2, os.SEEK_CUR) + 2
    ending, content = file.read(2), file.read(1 << 20).removesuffix(b"\r\n")
    file.seek(start)
    if ending == b"\r\n" and 0 < content.count(b"\n") == content.count(b"\r\n"):
        raise Refusal('its binary data was written or copied in text mode; write it again in binary ("wb")')


def check_rows(found: int, stated: int, size: int, what: str = "points") -> None:
    """`size` is the number of bytes or values that were left for the rows."""
    if found < stated and size and size % stated == 0:
        counts = f"holds {found:,} of the {stated:,} {what} that its header states"
        raise Refusal(f"cut off: {counts}; or else its rows lack a field")
    check_whole(found, stated, what)


def binary_records(
    file: BinaryIO, record: np.dtype, count: int, what: str = "points"
) -> Iterator[np.ndarray]:
    check_rows(bytes_left(file) // record.itemsize, count, bytes_left(file), what)
    for start in range(0, count, CHUNK):
        yield np.frombuffer(file.read(min(CHUNK, count - start) * record.itemsize), record)


def plain_numbers(text: bytes) -> bytes:
    """As numpy takes them. Programs that follow the computer's locale write decimal commas."""
    if b"(" in text or b"#" in text:
        text = re.sub(WINDOWS_NAN.encode(), b"nan", text)
    return text.replace(b",", b".").rstrip(_PADDING)


def text_records(file: BinaryIO, record: np.dtype, count: int, what: str = "points") -> Iterator[np.ndarray]:
    """One record of float64 fields a line."""
    rows, found, width = islice(filter(bytes.strip, file), count), 0, record.itemsize // 8
    while lines := plain_numbers(b"".join(islice(rows, CHUNK))).splitlines():
        if len(lines[-1].split()) < width == len(lines[0].split()) and not bytes_left(file):
            check_whole(found + len(lines) - 1, count, what)
        yield _parsed(lines, record, found)
        found += len(lines)
    check_whole(found, count, what)


def _parsed(lines: list[bytes], record: np.dtype, before: int) -> np.ndarray:
    width = record.itemsize // 8
    if len(lines[0].split()) == width:  # or a false header would decide what is allocated
        with suppress(ValueError):
            return np.loadtxt(lines, record, ndmin=1, comments=None)
    for number, words in enumerate(map(bytes.split, lines), before + 1):
        if len(words) != width:
            raise Refusal(f"row {number:,} has {len(words)} values where its header states {width}")
        try:
            list(map(float, words))
        except ValueError:
            raise Refusal(f"row {number:,} has a value that is not a number") from None
    raise Refusal("has a value that is not a number")
