"""Time `fewbox inventory` on a simulated forest of any size. The output is Markdown.

A tile is LAZ: half a million points at 20 a square metre, on a slope, with a ground class.
"""

import argparse
import json
import math
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from speed.timing import FEWBOX, command, heading, row

TILE_POINTS, DENSITY, SLOPE, PATCHES = 500_000, 20, 0.15, 6
SIDE = round(math.sqrt(TILE_POINTS / DENSITY), 1)
LIDR = Path(__file__).parents[1] / "accuracy/lidr_trees.R"
_OFFSETS_AT = 155  # in a LAS header: the offsets of x, y and z, and then the most and least of each


def make_tile(folder: Path, base: Path | None) -> None:
    """Writes one tile, a mosaic of simulated woods, and a model taught on five of its trees."""
    import numpy as np
    import shapely

    from accuracy.surveys import CORNER, on_slope, write_las, write_layer
    from fewbox import Boxes, Detector
    from fewbox.geometry.terrain import find_terrain
    from fewbox.simulate import SimulationSettings, simulate_scene

    settings = SimulationSettings(setting="forest", sensor="aerial", density=DENSITY)
    rng, half, parts, trees = np.random.default_rng(0), SIDE / PATCHES / 2, [], []
    for number, place in enumerate(np.ndindex(PATCHES, PATCHES)):
        scene, middle = simulate_scene(number % 12, settings), np.r_[np.multiply(place, 2) + 1, 0] * half
        points = scene.points.astype(np.float64)
        points[:, 2] -= find_terrain(points, np.zeros(len(points), bool)).at(points)
        parts.append(points[(np.abs(points[:, :2]) < half).all(1)] + middle)
        whole = (np.abs(scene.boxes.corners[..., :2]) < half).all((1, 2)) & (scene.boxes.size[:, 2] > 12)
        trees.append(scene.boxes[whole][:1].moved(middle + CORNER))
    points = rng.permutation(np.concatenate(parts))[:TILE_POINTS]
    assert len(points) == TILE_POINTS
    points = points[np.lexsort((points[:, 0], points[:, 1] // 0.3))]  # in scan lines, as LAZ expects
    write_las(folder / "tile.laz", on_slope(points, SLOPE), points[:, 2] < 0.15)
    footprints = shapely.polygons(Boxes.join(trees)[:5].corners[:, :4, :2])
    write_layer(folder / "trees.gpkg", footprints, label=["tree"] * 5)
    Detector.load(base).teach(folder, instant=True).save(folder / "trees.safetensors")


def lay_tiles(tile: Path, count: int, folder: Path) -> Path:
    """Copies of the tile side by side on one hillside. Only their headers differ."""
    folder.mkdir()
    content = bytearray(tile.read_bytes())
    stated = struct.unpack_from("<9d", content, _OFFSETS_AT)
    for number in range(count):
        x, y = (SIDE * steps for steps in divmod(number, math.ceil(math.sqrt(count))))
        z = SLOPE * (0.8 * x + 0.6 * y)
        struct.pack_into(
            "<9d", content, _OFFSETS_AT, *map(sum, zip(stated, (x, y, z, x, x, y, y, z, z), strict=True))
        )
        (folder / f"{number:04}.laz").write_bytes(content)
    return folder


def timed(name: str, tiles: int, *words: object) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, peak, _ = command(*words)
    busy = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    row(name, tiles * TILE_POINTS, seconds, busy, tiles * TILE_POINTS / seconds / 1e6, peak)


def on_a_cluster(words: tuple, out: Path) -> None:
    """With `dask scheduler` and two of `dask worker`, of which one is killed after the first chunk."""
    address, local = out.with_name("scheduler.json"), "--host=127.0.0.1 --dashboard-address=127.0.0.1:0"
    shared = [*local.split(), "--no-dashboard", f"--scheduler-file={address}"]
    with ExitStack() as stack:

        def start(*line: object) -> subprocess.Popen:
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            process = subprocess.Popen(list(map(str, line)), stderr=subprocess.DEVNULL, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask = sys.executable, "-m", "dask"
        scheduler = start(*dask, "scheduler", "--port=0", *shared)
        workers = [start(*dask, "worker", "--nthreads=1", "--no-nanny", *shared) for _ in range(2)]
        while scheduler.poll() is None and not (address.exists() and address.read_text().endswith("}")):
            time.sleep(0.1)
        run = start(*words, "--out", out, "--scheduler", json.loads(address.read_text())["address"])
        while run.poll() is None and not list(out.parent.glob(f".{out.name}.work/chunks/*.npz")):
            time.sleep(0.05)
        workers[0].kill()
        if run.poll() is not None or run.wait():
            sys.exit("The run on the cluster failed, or was over before a worker could be killed.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m speed.inventory", description=__doc__)
    parser.add_argument("--millions", nargs="+", type=float, default=[20, 200], help="of points")
    parser.add_argument("--model", type=Path, help="the base to teach")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cluster", action="store_true", help="repeat the first size with a worker killed")
    parser.add_argument(
        "--rscript", type=Path, help="of an R that has lidR, which is timed on the first size"
    )
    parser.add_argument("--make-tile", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.make_tile:
        return make_tile(options.make_tile, options.model)
    with tempfile.TemporaryDirectory() as name:
        scratch, base = Path(name), [f"--model={options.model}"] * bool(options.model)
        # In a process of its own, or its memory would count as that of the commands.
        command(sys.executable, "-m", "speed.inventory", "--make-tile", scratch, *base)
        columns = (
            "Program",
            "Points",
            "Seconds",
            "CPU seconds",
            "Million points a second",
            "Largest process, MB",
        )
        heading(f"Trees, with {options.jobs} jobs", *columns)
        runs = []
        for number, millions in enumerate(options.millions):
            count = round(millions * 1e6 / TILE_POINTS)
            tiles = lay_tiles(scratch / "tile.laz", count, scratch / f"tiles-{number}")
            runs.append((*FEWBOX, "inventory", tiles, "--model", scratch / "trees.safetensors"))
            timed("fewbox", count, *runs[-1], "--out", scratch / f"{number}.csv", "--jobs", options.jobs)
            if options.rscript and not number:
                timed("lidR", count, options.rscript, LIDR, tiles, scratch / "tops.csv", 5, options.jobs)
        if options.cluster:
            print()
            on_a_cluster(runs[0], scratch / "cluster.csv")
            same = (scratch / "cluster.csv").read_bytes() == (scratch / "0.csv").read_bytes()
            print("With a worker killed, the cluster's file is", "the same." if same else "DIFFERENT.")


if __name__ == "__main__":
    main()
