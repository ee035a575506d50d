"""The steps of an inventory, in order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewbox.common.arguments import checked
from fewbox.common.progress import Progress, silent
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.survey import need_extra
from fewbox.io.survey.tiles import read_survey
from fewbox.io.survey.windows import overlap
from fewbox.model.file import BUNDLED_MODEL
from fewbox.view.saving import check_replaceable
from fewbox.workflows.inventory.chunks import plan_chunks
from fewbox.workflows.inventory.map import map_path, save_map
from fewbox.workflows.inventory.marking import check_markable, is_marked, mark
from fewbox.workflows.inventory.members import bounding_windows, count_members
from fewbox.workflows.inventory.objects import Inventory, deduplicate
from fewbox.workflows.inventory.output import check_output, save_inventory
from fewbox.workflows.inventory.search import DamagedTile, Search, margin_for, read_results, search_chunk
from fewbox.workflows.inventory.sorting import SortedTile
from fewbox.workflows.inventory.work import Work, digest, run_name

if TYPE_CHECKING:
    from distributed import Client


@checked
def take_inventory(
    folder: str | Path,
    out: str | Path,
    model: str | Path | None = None,
    *,
    marked: str | Path | None = None,
    min_score: float = DEFAULT_MIN_SCORE,
    classes: str | Iterable | None = None,
    crs: str | None = None,
    units: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    work: str | Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Inventory:
    """Map every object in a folder of LAS tiles, as `fewbox inventory` does. The same call resumes a run.

    Args:
        folder: The LAS or LAZ files of one survey.
        out: The `.gpkg`, `.geojson`, `.csv` or `.dxf` file to write. A PNG map is written beside it.
        model: A model file. The default is the bundled model.
        marked: A folder for copies of the tiles in which each point has an `object_id`.
        min_score: Objects that score less are left out.
        classes: Only these classes.
        crs: A coordinate system, such as `"EPSG:32633"`, that overrides the files' own.
        units: A unit of length that overrides the files' own.
        jobs: Worker processes on this machine. With more than 1, call this under
            `if __name__ == "__main__":`.
        scheduler: The address of a Dask scheduler, to run on a cluster instead.
        work: Where to keep unfinished work. The default is beside `out`.
        device: `"auto"`, `"cpu"`, or a PyTorch device such as `"cuda:1"`.
        progress: Called as `progress(task, done, total)`. It may raise to cancel.

    Returns:
        The objects. A tile that cannot be read is listed in its `failures`, and does not stop the run.

    Example:
        ```python
        trees = fewbox.take_inventory("tiles/", "trees.gpkg", "trees.safetensors")
        print(len(trees), trees.failures)
        ```
    """
    need_extra("inventory", "distributed")
    from fewbox.workflows.inventory.cluster import connect

    if not 0 <= min_score <= 1 or jobs < 1:
        raise FewboxError("the least score must lie between 0 and 1, and the jobs be 1 or more")
    out, failures = Path(out), list[FewboxError]()
    survey = read_survey(Path(folder), crs, units, failures.append)
    check_output(out, survey.system)
    check_replaceable(map_path(out))
    detector, store = Detector.load(model, "cpu"), Work(Path(work or out.parent), out)
    weights = Path(model or BUNDLED_MODEL).read_bytes()
    search = Search(store.model_path(weights), detector.choose_classes(classes), min_score, device)
    submodels = search.submodels(detector)
    if not submodels:
        raise FewboxError("no class to look for")
    appearance = any(submodel.appearances for submodel in submodels)
    tiles = [store.sorted_tile(replace(tile, appearance=appearance)) for tile in survey.tiles]
    copies = {tile: Path(marked).absolute() / tile.tile.path.name for tile in tiles} if marked else {}
    name = digest(run_name([], search), str(Path(folder).resolve()))
    for tile, path in copies.items():  # an unfinished run may replace its copies; a finished one keeps them
        check_markable(tile.tile, path, name if store.folder.exists() else name + run_name(tiles, search))

    with connect(jobs, scheduler) as client:
        store.keep_model(weights)
        if not client.submit(Path.exists, search.model, pure=False).result():
            raise FewboxError(f"{store.folder}: the workers do not see it; give --work on a shared disk")
        run = _Run(client, progress, tiles, failures)
        run.sort()
        if not run.tiles:
            raise failures[0]
        boxes, feet = run.search(search, store, margin_for(submodels))
        near = run.boxes_near_tiles(boxes)
        counts, sources = run.count(boxes, near)
        run.mark(boxes, near, copies, f"{name}{run_name(run.tiles, search)}{len(boxes)}")

    feet = np.column_stack([feet, boxes.center[:, 2] - boxes.size[:, 2] / 2]) / survey.metres
    boxes = replace(boxes, center=boxes.center / survey.metres, size=boxes.size / survey.metres)
    inventory = Inventory(boxes, feet, counts, sources, survey.system, failures)
    save_inventory(out, inventory)
    save_map(map_path(out), inventory, survey, [tile.tile.path for tile in run.tiles])
    if not failures:
        store.remove()
    return inventory


@dataclass
class _Run:
    """Lengths are metres."""

    client: "Client"
    progress: Progress
    tiles: list[SortedTile]  # a damaged one is taken out
    failures: list[FewboxError] = field(default_factory=list)

    def sort(self) -> None:
        jobs = {tile.tile.path: tile.sort for tile in self.tiles if not tile.is_sorted}
        for path, result in self._all(jobs, "Reading tiles", len(self.tiles)):
            if isinstance(result, FewboxError):
                self._drop(path, result)

    def search(self, search: Search, store: Work, margin: float) -> tuple[Boxes, np.ndarray]:
        """Each object once, and the (n, 2) x and y of the feet."""
        while True:  # until no tile is dropped, so that all chunks are of the same tiles
            count, chunks = len(self.tiles), plan_chunks(self.tiles, margin)
            results, errors = [store.result_path(chunk, search) for chunk in chunks], []
            jobs = {
                "the chunk at {:.0f}, {:.0f} m".format(*chunk.square[0]): partial(
                    search_chunk, chunk, search, path
                )
                for chunk, path in zip(chunks, results, strict=True)
                if not path.exists()
            }
            for _, result in self._all(jobs, "Searching chunks", len(chunks)):
                if isinstance(result, DamagedTile):
                    self._drop(result.tile, result)
                elif isinstance(result, FewboxError):
                    errors.append(result)
            if len(self.tiles) == count:
                break
        if errors and len(errors) == len(chunks):  # such as a device that is not there
            raise errors[0]
        self.failures += errors
        boxes, feet = read_results([path for path in results if path.exists()], search)
        kept = deduplicate(boxes, feet)
        return boxes[kept], feet[kept]

    def boxes_near_tiles(self, boxes: Boxes) -> dict[SortedTile, np.ndarray]:
        windows, near = bounding_windows(boxes), {}
        for tile in self.tiles:
            bounds = tile.blocks()[0]
            whole = np.array([bounds[:, 0].min(0, initial=np.inf), bounds[:, 1].max(0, initial=-np.inf)])
            near[tile] = np.flatnonzero(overlap(windows, whole))
        return near

    def count(self, boxes: Boxes, near: dict[SortedTile, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the points of each object, and (n,) the name of the first file that has most of them."""
        tiles = {tile.tile.path: tile for tile in self.tiles if len(near[tile])}
        jobs = {path: partial(count_members, tile, boxes[near[tile]]) for path, tile in tiles.items()}
        results = dict(self._all(jobs, "Counting points", len(jobs)))
        totals, most = np.zeros(len(boxes), np.int64), np.full(len(boxes), -1)
        sources = np.full(len(boxes), "", object)
        for path, tile in tiles.items():
            if isinstance(counts := results[path], FewboxError):
                self._drop(path, counts)
                continue
            totals[near[tile]] += counts
            more = counts > most[near[tile]]
            most[near[tile][more]], sources[near[tile][more]] = counts[more], path.name
        return totals, sources

    def mark(
        self, boxes: Boxes, near: dict[SortedTile, np.ndarray], copies: dict[SortedTile, Path], stamp: str
    ) -> None:
        jobs = {
            tile.tile.path: partial(mark, tile.tile, boxes[near[tile]], near[tile] + 1, copies[tile], stamp)
            for tile in self.tiles
            if copies and not is_marked(copies[tile], stamp)
        }
        self.failures += [error for _, error in self._all(jobs, "Marking tiles", len(self.tiles)) if error]

    def _all(self, jobs: Mapping[Any, Callable[[], Any]], task: str, total: int) -> Iterator[tuple[Any, Any]]:
        from fewbox.workflows.inventory.cluster import run_all

        return run_all(self.client, jobs, task, self.progress, total - len(jobs))

    def _drop(self, path: Path, error: FewboxError) -> None:
        if any(tile.tile.path == path for tile in self.tiles):
            self.tiles = [tile for tile in self.tiles if tile.tile.path != path]
            self.failures.append(error)
