"""`fewbox detect` on a whole floor, against its rooms singly: `python -m speed.floor [--rooms N ...]`."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fewbox.common.thresholds import AP_MIN_SCORE
from speed.timing import FEWBOX, command, heading, row

ROOM_POINTS = 50_000
DISTINCT_ROOMS = 100  # larger floors repeat them


def write_floor(path: Path, count: int, storeys: int, seed: int) -> tuple:
    """The number of points, the true boxes, the model's classes, and its AP25 on the rooms singly."""
    from fewbox import Detector
    from fewbox.io.scans import write_ply
    from fewbox.metrics import score
    from fewbox.simulate import SimulationSettings, simulate_scene
    from fewbox.simulate.floors import building

    settings = SimulationSettings(points=ROOM_POINTS, setting="room", sensor="fused")
    rooms = [simulate_scene(seed * DISTINCT_ROOMS + i, settings) for i in range(min(count, DISTINCT_ROOMS))]
    detector = Detector.load()
    found = [detector.detect(room.points, AP_MIN_SCORE) for room in rooms]
    singly = score([room.boxes for room in rooms], found, detector.classes).ap(0.25)
    floor = building([rooms[i % len(rooms)] for i in range(count)], storeys)
    write_ply(path, floor.points)
    return len(floor.points), floor.boxes, detector.classes, singly


def score_floor(path: Path, truth, classes) -> float:
    from fewbox.io.labels import read_labels
    from fewbox.metrics import score

    return score([truth], [read_labels(path).boxes], classes).ap(0.25)


def elsewhere(job, *arguments):
    """In another process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--storeys", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    columns = "Rooms", "Points", "Seconds", "Peak GB", "AP25", "AP25 singly", "Kept"
    heading("A floor of simulated rooms, from start-up to the written file", *columns)
    for count in options.rooms:
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder, "floor.ply"), Path(folder, "found")
            points, truth, classes, singly = elsewhere(
                write_floor, path, count, options.storeys, options.seed
            )
            cost = command(*FEWBOX, "detect", path, "--out", out, "--min-score", AP_MIN_SCORE)
            whole = elsewhere(score_floor, out / "floor.json", truth, classes)
            row(count, points, cost.seconds, cost.peak_mb / 1024, whole, singly, f"{whole / singly:.0%}")


if __name__ == "__main__":
    main()
