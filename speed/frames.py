"""How often `find_frame` is right, however a scan was saved: `python -m speed.frames [--real FOLDER]`."""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from fewbox import FewboxError, read_scan
from fewbox.geometry.frame import METRES_PER_UNIT, find_frame
from fewbox.geometry.scan import Scan
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.settings import OUTDOOR_SENSORS
from fewbox.training.frame_scans import sloping
from speed.file_frames import STYLES, random_file_frame
from speed.timing import fastest, heading, row

SORTS = [("room", "depth"), ("room", "fused"), ("room", "laser"), ("tabletop", "mix"), ("hall", "mix")]
LIDAR_STYLES = ("z-up, m", "z-up", "y-up", "sloping", "leaning")
# Folders of real scans: how far the sensor is above the origin, and how many times each scan is saved.
REAL_INDOORS = {"rooms": (0, 10), "rooms-more": (0, 10), "tabletop": (0.6, 10), "clutter": (0.6, 10)}
REAL_LIDAR = {"street": (0, 5), "sweeps": (0, 20), "cones": (0, 5), "forest": (0, 50)}
# The unit that a model was taught in, if any, and that of the scan.
UNIT_CASES = [(None, "ft"), (None, "in"), ("m", "m"), ("m", "mm"), ("m", "ft"), ("m", "in"), ("ft", "ft")]
UNIT_CASES += [("in", "in"), ("ft", "m")]


def outcome(points: np.ndarray, style: str, rng: np.random.Generator) -> str:
    """Of upright points in metres, with any sensor at the origin, saved in that style."""
    if style == "sloping":
        points, style = sloping(points, rng.uniform(0.1, 0.35), rng.uniform(0, 2 * np.pi)), "z-up, m"
    saving = random_file_frame(rng, style, points)
    try:
        frame = find_frame(Scan(saving.points_to_scan(points)))
    except FewboxError:
        return "refused"
    level = frame.rotation[2] @ saving.rotation[2] > np.cos(np.radians(5))
    return "right" if level and frame.units == saving.units else "wrong"


def unit_outcome(points: np.ndarray, units: str, like: Sequence[tuple[float, float]]) -> str:
    try:
        frame = find_frame(Scan(points / METRES_PER_UNIT[units]), like=like)
    except FewboxError:
        return "refused"
    return "right" if frame.units == units else "wrong"


def report(name: str, scans: Iterable[np.ndarray], styles: Sequence[str] = STYLES) -> None:
    rng = np.random.default_rng(0)
    ends = [[outcome(points, style, rng) for style in styles] for points in scans]
    row(name, *map(_tally, zip(*ends, strict=True)))


def report_units(name: str, taught: Sequence[np.ndarray], scans: Sequence[np.ndarray]) -> None:
    spacings = [find_frame(Scan(points), "z", "m").spacing for points in taught]
    cells = []
    for known, units in UNIT_CASES:
        like = [(METRES_PER_UNIT[known], spacing) for spacing in spacings] if known else []
        cells.append(_tally(unit_outcome(points, units, like) for points in scans))
    row(name, *cells)


def _tally(ends: Iterable[str]) -> str:
    counts = Counter(ends)
    return " / ".join(str(counts[end]) for end in ("right", "refused", "wrong"))


def simulated(setting: str, sensor: str, count: int) -> Iterable[np.ndarray]:
    """Only scans with an object in them: of the others, the frame does not matter."""
    settings, seed = SimulationSettings(points=40_000, setting=setting, sensor=sensor), 0
    while count:
        scene, seed = simulate_scene(seed, settings), seed + 1
        if len(scene.boxes):
            count -= 1
            yield scene.points.astype(np.float64) - (0 if scene.viewpoint is None else scene.viewpoint)


def real(folder: Path, sensor_height: float = 0) -> list[np.ndarray]:
    return [read_scan(path).points - [0, 0, sensor_height] for path in sorted(folder.rglob("*.ply"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scans", type=int, default=300, help="of each indoor sort; a third as many outdoors"
    )
    parser.add_argument("--real", type=Path, help=f"a folder with {', '.join(REAL_INDOORS | REAL_LIDAR)}")
    options = parser.parse_args()

    outdoor_sorts = [("outdoors", sensor) for sensor in OUTDOOR_SENSORS]
    for place, styles, sorts, count, folders in (
        ("indoors", STYLES, SORTS, options.scans, REAL_INDOORS),
        ("outdoors", LIDAR_STYLES, outdoor_sorts, max(options.scans // 3, 1), REAL_LIDAR),
    ):
        heading(f"Frames found {place} with default options: right / refused / wrong", "Scans", *styles)
        for setting, sensor in sorts:
            report(f"simulated {setting}, {sensor}", simulated(setting, sensor, count), styles)
        for folder, (sensor_height, times) in folders.items() if options.real else ():
            report(
                f"real {folder}, {times} times", real(options.real / folder, sensor_height) * times, styles
            )

    if options.real:
        cases = [f"{known or 'untaught'}, {units}" for known, units in UNIT_CASES]
        heading(
            "Units, by the unit taught in and the scan's: right / refused / wrong", "Taught on, scans", *cases
        )
        pairs = [
            (f"{folder}/pool", f"{folder}/query") for folder in ("tabletop", "street", "cones", "forest")
        ]
        for taught, scans in [("rooms", "rooms-more"), *pairs, ("street/pool", "sweeps")]:
            report_units(f"{taught}, {scans}", real(options.real / taught), real(options.real / scans))

    heading("Milliseconds", "Points of a street", "Finding the frame", "Changing to it")
    settings = SimulationSettings(setting="street", sensor="spinning")
    points = simulate_scene(0, settings).points.astype(np.float64)
    for count in (20_000, 120_000):
        row(
            count,
            *_timings(np.resize(points, (count, 3)) + np.random.default_rng(0).normal(0, 0.01, (count, 3))),
        )


def _timings(points: np.ndarray) -> tuple[float, float]:
    scan = Scan(points)
    frame = find_frame(scan)
    return fastest(lambda: find_frame(scan), 300), fastest(lambda: frame.points_to_model(points), 300)


if __name__ == "__main__":
    main()
