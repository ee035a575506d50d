"""Reading a tile by window. Lengths are metres.

COPC has an octree for that. Any other file is decoded once, and its points kept on disk, sorted into cells:
decoding it for every chunk that it touches would cost many times as much, and most of all for flight strips.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write
from fewbox.io.reading import reading
from fewbox.io.survey.tiles import PIECE, Tile
from fewbox.io.survey.windows import overlap

CELL = 16.0


@dataclass(frozen=True, eq=False)
class SortedTile:
    tile: Tile
    stem: Path  # of its files in the work folder

    @property
    def is_sorted(self) -> bool:
        return self.stem.with_suffix(".npz").exists()

    def sort(self) -> None:
        bounds, counts = self.tile.nodes() if self.tile.is_copc else self._write_points()
        with atomic_write(self.stem.with_suffix(".npz")) as file:
            np.savez(file, bounds=bounds, counts=counts)

    def blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 2, 2) bounds and (n,) point counts of the parts that can be read alone."""
        with reading(self.stem, "a work file"), np.load(self.stem.with_suffix(".npz")) as saved:
            return saved["bounds"], saved["counts"]

    def pieces(self, window: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Rows as a `Tile` gives them: all, or at least those in the (2, 2) window."""
        if not self.tile.is_copc:
            yield from map(self.tile.in_metres, self._read_points(window))
        elif window is None:
            yield from map(self.tile.in_metres, self.tile.integers())
        else:
            yield self.tile.window(window)

    def _write_points(self) -> tuple[np.ndarray, np.ndarray]:
        corners, counts = [np.empty((0, 2))], [np.empty(0, np.int64)]
        with atomic_write(self.stem.with_suffix(".points")) as file:
            for rows in filter(len, self.tile.integers()):
                x, y = (
                    np.floor((rows[:, n] * self.tile.scales[n] + self.tile.offsets[n]) / CELL) for n in (0, 1)
                )
                keys = (x - x.min()) * (np.ptp(y) + 1) + y - y.min()
                # A stable sort of 16-bit keys is a radix sort.
                order = keys.astype(np.min_scalar_type(int(keys.max()))).argsort(kind="stable")
                starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
                corners.append(np.column_stack([x[order[starts]], y[order[starts]]]) * CELL)
                counts.append(np.diff(starts, append=len(rows)))
                file.write(rows.take(order, axis=0).data)
        low = np.concatenate(corners)
        return np.stack([low, np.nextafter(low + CELL, -np.inf)], 1), np.concatenate(counts)

    def _read_points(self, window: np.ndarray | None) -> Iterator[np.ndarray]:
        (bounds, counts), columns = self.blocks(), 8 if self.tile.appearance else 4
        wanted = np.ones(len(counts), bool) if window is None else overlap(bounds, window)
        edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
        path = self.stem.with_suffix(".points")
        with reading(path, "a work file"), path.open("rb") as file:
            for first, last in np.r_[0, counts.cumsum()][edges].reshape(-1, 2):
                file.seek(first * columns * 4)
                for start in range(first, last, PIECE):
                    count = min(PIECE, last - start)
                    yield np.fromfile(file, np.int32, count * columns).reshape(count, columns)
