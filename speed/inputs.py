"""What the benchmarks take: a folder of real scans, and the baseline's script."""

import argparse
import json
import os
import sys
from pathlib import Path

import numpy as np

from fewbox.io.scans import read_scan
from speed.timing import command

POINTS = 40_000
BASELINES = Path(__file__).parent / "baselines"


def make_parser(description: str | None, baseline: str = "votenet.py") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FEWBOX_DATA"),
        help="a folder with PLY scans in it or in rooms/; the first is used (default: FEWBOX_DATA)",
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        default=BASELINES / baseline,
        help=f"another baseline's script, in place of speed/baselines/{baseline}",
    )
    return parser


def real_scan(options: argparse.Namespace) -> Path:
    folders = [options.data / "rooms", options.data] if options.data else []
    for folder in folders:
        if scans := sorted(folder.glob("*.ply")):
            return scans[0]
    sys.exit("No PLY scan was found. Name a folder with --data or FEWBOX_DATA.")


def real_points(options: argparse.Namespace, count: int = POINTS) -> np.ndarray:
    """(count, 3) float32. Where the scan has too few, they repeat with 2 mm of noise."""
    points, rng = read_scan(real_scan(options)).points, np.random.default_rng(0)
    if count <= len(points):
        return points[rng.choice(len(points), count, replace=False)].astype(np.float32)
    chosen = points.astype(np.float32)[rng.integers(len(points), size=count)]
    return chosen + 0.002 * rng.standard_normal(chosen.shape, np.float32)


def run_baseline(options: argparse.Namespace, *words: object) -> dict[str, float]:
    """Its `forward_ms`, `peak_mb` and, with --train, `train_ms_per_scene`."""
    return json.loads(command(sys.executable, options.baseline, real_scan(options), *words).output)
