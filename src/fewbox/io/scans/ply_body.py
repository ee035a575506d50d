"""The data of a PLY file as one run of bytes or numbers, for rows whose length varies or whose lines do."""

from array import array
from typing import BinaryIO

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import counted_up
from fewbox.io.scans.limits import check_mesh_size
from fewbox.io.scans.ply_header import Element, Property
from fewbox.io.scans.rows import MORE_DATA, bytes_left, check_ended, check_rows, plain_numbers


class Body:
    """A place in it counts bytes in a binary file, and numbers in text."""

    def __init__(self, file: BinaryIO, text: bool) -> None:
        check_mesh_size(bytes_left(file))
        self.file, self.text, self.place = file, text, 0
        self.content = _numbers(file) if text else np.frombuffer(file.read(), np.uint8)

    def size(self, kind: np.dtype) -> int:
        return 1 if self.text else kind.itemsize

    def view(self, kind: np.dtype) -> np.ndarray:
        """For every place, the value of this type that starts there."""
        count = max(0, len(self.content) - self.size(kind) + 1)
        return np.ndarray((count,), kind, self.content.data, strides=self.content.strides)

    def take(self, element: Element) -> dict[Property, np.ndarray]:
        """Passes over the next element, and gives each property's place in each of its rows."""
        starts = self._row_starts(element)
        check_rows(len(starts) - 1, element.count, len(self.content) - self.place, element.plural)
        self.place, at, places = int(starts[-1]), starts[:-1], {}
        for one in element.properties:
            places[one] = at
            if one.length is None:
                at = at + self.size(one.kind)
            else:
                at = at + self.size(one.length) + self.view(one.length)[at].astype(int) * self.size(one.kind)
        return places

    def lists(self, listed: Property, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values of all the lists in one array, and each list's length."""
        assert listed.length is not None
        lengths = self.view(listed.length)[places].astype(int)
        firsts = np.repeat(places + self.size(listed.length), lengths)
        return self.view(listed.kind)[firsts + counted_up(lengths) * self.size(listed.kind)], lengths

    def check_ended(self) -> None:
        if not self.text:
            self.file.seek(self.place - len(self.content), 1)
            check_ended(self.file)
        elif self.place < len(self.content):
            raise Refusal(MORE_DATA)

    def _row_starts(self, element: Element) -> np.ndarray:
        """Where each of the whole rows starts, and then where the last one ends."""
        # For each list: the distance to its length from the end of the list before, and how to pass over it.
        lists, fixed = [], 0
        for one in element.properties:
            if one.length is None:
                fixed += self.size(one.kind)
            else:
                lists.append((fixed, self.view(one.length), self.size(one.length), self.size(one.kind)))
                fixed = 0
        starts, end = array("q", [self.place]), len(self.content)
        while len(starts) <= element.count:
            at, stated = starts[-1], []
            for before, lengths, length_size, value_size in lists:
                at += before
                length = lengths.item(at) if at < len(lengths) else end
                if not length >= 0 or length % 1:
                    raise Refusal(
                        f"its {element.plural} are not as its header states: a list has length {length}"
                    )
                stated.append(lengths[at:])
                at += length_size + int(length) * value_size
            if (at := at + fixed) > end:
                break
            if len(starts) == 1:  # in most files all rows are as long as the first, and need no loop
                step = at - self.place
                rows = min(element.count, (end - self.place) // step)
                if all((lengths[: rows * step : step] == lengths[0]).all() for lengths in stated):
                    starts.frombytes(np.arange(at, at + rows * step, step, dtype=np.int64).tobytes())
                    continue
            starts.append(at)
        return np.frombuffer(starts, np.int64)


def _numbers(file: BinaryIO) -> np.ndarray:
    numbers = bytearray()
    while block := file.read(1 << 20) + file.readline():
        try:
            numbers += np.array(plain_numbers(block).split(), float).tobytes()
        except ValueError:
            raise Refusal("has a value that is not a number") from None
    return np.frombuffer(numbers)
