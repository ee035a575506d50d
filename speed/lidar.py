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
    parser = make_parser(__doc__)
    parser.add_argument("--model", help="a taught model (default: the bundled one, taught on street/pool)")
    options = parser.parse_args()
    if not (options.data and (options.data / "street").is_dir()):
        print("\nLidar: not run, since --data names no folder with street/ and sweeps/.")
        return
    script, threads = options.data.parent / "tools" / "textbook_pointpillars.py", torch.get_num_threads()
    output = command(sys.executable, script, "--threads", threads).output if script.exists() else "{}"
    baseline = json.loads(output).get("forward_ms")
    detector = Detector.load(options.model, "cpu")
    if options.model is None:
        detector = detector.teach(options.data / "street" / "pool", instant=True)
    heading(
        f"Lidar, {threads} threads", "Scans", "Median points", "Median ms", "Slowest", "PointPillars", "Ratio"
    )
    for name, grids in GRIDS.items():
        scans = [read_scan(path).points for path in sorted((options.data / name).glob("*.ply"))]
        times = [fastest(partial(detector.detect, points), 3, 0) for points in scans]
        rival, median = baseline and baseline * grids, statistics.median(times)
        row(
            name,
            statistics.median_low(map(len, scans)),
            median,
            max(times),
            rival or "-",
            ratio(rival, median),
        )


if __name__ == "__main__":
    main()
