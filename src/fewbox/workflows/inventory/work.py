"""The folder that keeps what a run has finished, so that the same command resumes it.

Each file is named by a hash of its inputs. So a changed tile, model or option is never mistaken
for the old one, and costs only the chunks that it affects.
"""

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

from fewbox.common.atomic import atomic_write
from fewbox.io.reading import reading
from fewbox.io.survey.tiles import Tile
from fewbox.workflows.inventory.chunks import Chunk
from fewbox.workflows.inventory.search import Search
from fewbox.workflows.inventory.sorting import SortedTile

_VERSION = version("fewbox")


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii((_VERSION, parts)).encode()).hexdigest()[:24]


class Work:
    def __init__(self, parent: Path, out: Path) -> None:
        self.folder = parent.absolute() / f".{out.name}.work"

    def model_path(self, content: bytes) -> Path:
        return self.folder / f"{hashlib.sha256(content).hexdigest()[:24]}.safetensors"

    def keep_model(self, content: bytes) -> None:
        """Workers read this copy, which teaching cannot replace in the middle of a run."""
        with atomic_write(self.model_path(content)) as file:
            file.write(content)

    def sorted_tile(self, tile: Tile) -> SortedTile:
        with reading(tile.path, "a LAS file"):
            status = tile.path.stat()
        made_from = str(tile.path), status.st_size, status.st_mtime_ns, tile.scales.tolist(), tile.appearance
        return SortedTile(tile, self.folder / "tiles" / digest(*made_from))

    def result_path(self, chunk: Chunk, search: Search) -> Path:
        name = digest(chunk.square.tolist(), run_name(chunk.tiles, search))
        return self.folder / "chunks" / f"{name}.npz"

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def run_name(tiles: list[SortedTile], search: Search) -> str:
    return digest([tile.stem.name for tile in tiles], search.model.name, search.classes, search.min_score)
