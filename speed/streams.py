"""From a sensor's array to tracks: the time that a frame takes, and the memory of a long stream."""

import itertools
import resource
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch

from accuracy.drives import simulated_drive
from accuracy.robot_tasks import make_parser, taught
from accuracy.tasks import read_labelled
from fewbox import Detector, read_scan, scan_from_depth
from speed.timing import heading, megabytes, row

KINECT = (525, 525, 319.5, 239.5)
WARM_UP = 5  # frames, which also settle up and the unit


def timed(name: str, update: Callable, frames: Sequence[np.ndarray], count: int, points: int) -> None:
    """The frames are played to and fro."""
    times = []
    for frame in itertools.islice(itertools.cycle([*frames, *frames[::-1]]), WARM_UP + count):
        wall, cpu = time.perf_counter(), time.process_time()
        found = update(frame)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = 1000 * np.transpose(times[WARM_UP:])
    row(name, points, len(found), *np.percentile(wall, (50, 99)), 1000 / wall.mean(), np.median(cpu))


def depth_frames(path: str) -> list[np.ndarray]:
    """A real frame's points, put back into its 640 x 480 image of millimetres, with new noise each time."""
    x, y, z = read_scan(path).points.T
    depth, (fx, fy, cx, cy) = np.zeros((480, 640)), KINECT
    rows, columns = np.rint(y / z * fy + cy).clip(0, 479), np.rint(x / z * fx + cx).clip(0, 639)
    depth[rows.astype(int), columns.astype(int)] = 1000 * z
    noise = np.random.default_rng(0).normal(0, 1, (8, *depth.shape))
    return list(np.rint(depth + noise * (depth > 0)).astype(np.uint16))


def memory(detector: Detector, sweeps: Sequence[np.ndarray], count: int) -> None:
    """Frames are small, for speed, and each has a size of its own. Objects keep coming and going."""
    heading("Memory of one stream", "Frames", "Ids given", "Resident MB")
    stream, rng, ids = detector.stream(0.1, (0, 0, 1), "m"), np.random.default_rng(0), 0
    parts = [sweep[(np.abs(sweep[:, :2] - (5, 6)) < (6, 2)).all(1)][::3] for sweep in sweeps]
    for number, part in zip(range(1, count + 1), itertools.cycle(parts)):
        ids = stream.update(part[rng.random(len(part)) < 0.8]).ids.max(initial=ids)
        if number in (count // 10, count // 4, count // 2, count):
            row(number, int(ids), f"{_resident():.1f}")


def _resident() -> float:
    """Where the system does not tell it, the peak so far."""
    try:
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize() / (1 << 20)
    except OSError:
        return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--frames", type=int, default=100, help="to time, for each sensor")
    parser.add_argument("--memory", type=int, metavar="FRAMES", help="measure memory instead")
    options = parser.parse_args()
    cars = taught(options, "street", ("car",))
    sweeps = [scan.points.astype(np.float32) for scan, _ in simulated_drive(0, 10)]
    if options.memory:
        return memory(cars, sweeps, options.memory)
    title = f"Arrays to tracks, {torch.get_num_threads()} threads"
    heading(title, "Frame", "Points", "Tracks", "Median ms", "99th percentile", "Frames a second", "CPU ms")
    real = [scan.points.astype(np.float32) for scan, _ in read_labelled(options.data / "sweeps")]
    for name, frames in ("Simulated 64-beam sweep, cars", sweeps), ("Real sweep, cars", real):
        timed(name, cars.stream().update, frames, options.frames, len(frames[0]))
    stream, frames = (
        taught(options, "tabletop", ("cylinder",)).stream(),
        depth_frames(options.data / "scans/learn35.pcd"),
    )

    def update(depth: np.ndarray) -> object:
        return stream.update(scan_from_depth(depth, KINECT))

    timed("640 x 480 depth, cylinders", update, frames, options.frames, int(np.count_nonzero(frames[0])))


if __name__ == "__main__":
    main()
