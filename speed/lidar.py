"""Cars and pedestrians, from an array to final boxes, against the dense part of PointPillars alone."""

import json
import statistics
import sys
from functools import partial

import torch

from fewbox import Detector, read_scan
from speed.inputs import make_parser
from speed.timing import command, fastest, heading, ratio, row

# The real sets, and the grids that PointPillars needs to cover one of their scans.
GRIDS = {"street/query": 1, "sweeps": 2}


def main() -> None:
    parser = make_parser(__doc__, "pointpillars.py")
    parser.add_argument("--model", help="a taught model (default: the bundled one, taught on street/pool)")
    options = parser.parse_args()
    if not (options.data and (options.data / "street").is_dir()):
        print("\nLidar: not run, since --data names no folder with street/ and sweeps/.")
        return
    threads = torch.get_num_threads()
    baseline = json.loads(command(sys.executable, options.baseline, "--threads", threads).output)
    detector = Detector.load(options.model, "cpu")
    if options.model is None:
        detector = detector.teach(options.data / "street" / "pool", instant=True)
    heading(
        f"Lidar, {threads} threads", "Scans", "Median points", "Median ms", "Slowest", "PointPillars", "Ratio"
    )
    for name, grids in GRIDS.items():
        scans = [read_scan(path).points for path in sorted((options.data / name).glob("*.ply"))]
        times = [fastest(partial(detector.detect, points), 3, 1) for points in scans]
        pillars, median = baseline["forward_ms"] * grids, statistics.median(times)
        points = statistics.median_low(map(len, scans))
        row(name, points, median, max(times), pillars, ratio(pillars, median))


if __name__ == "__main__":
    main()
