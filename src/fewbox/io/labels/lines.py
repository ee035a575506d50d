"""Text files with a box on each line: its numbers, and its class before or after them."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.tables import decimal_mark, is_number, to_number

KITTI_NUMBERS = 14


def split_lines(text: str) -> Iterator[list[str]]:
    """The words of each line that is neither empty nor a comment."""
    return (words for line in text.splitlines() if (words := line.split()) and not _is_comment(words))


def _is_comment(words: list[str]) -> bool:
    """KITTI's lines begin with the class, which may itself begin with #."""
    return words[0].startswith("#") and not (is_kitti(words) and is_number(words[1]))


def is_kitti(words: list[str]) -> bool:
    return len(words) > KITTI_NUMBERS and all(map(is_number, words[-KITTI_NUMBERS:]))


def parse_numbers(rows: list[list[str]]) -> list[list[float]]:
    decimal = decimal_mark((word for row in rows for word in row), None)
    parsed = []
    for at, row in enumerate(rows, 1):
        try:
            parsed.append([to_number(word, decimal) for word in row])
        except Refusal as refusal:
            raise Refusal(f"box {at}: {refusal}") from None
    return parsed


def one_word(label: str) -> str:
    return "_".join(label.split())


def number_words(values: Iterable[float]) -> list[str]:
    return [np.format_float_positional(value, 8, trim="-") for value in values]
