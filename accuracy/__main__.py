"""Teach and score, and print the mean and spread over draws of the shots."""

import argparse
import itertools
import json
import os
from functools import partial
from pathlib import Path

import numpy as np

from accuracy.tasks import read_labelled, simulated_rooms
from accuracy.trials import RECIPES, scored, trial
from fewbox import Detector
from fewbox.benchmarks.parallel import run_all
from fewbox.progress import silent
from fewbox.simulate import HELD_OUT_KINDS


def rooms(options: argparse.Namespace) -> None:
    detector, scans = Detector.load(options.model, options.device), read_labelled(options.data / "rooms")
    print("rooms, untaught:", json.dumps(scored(detector, scans).summary()))
    print("boxes on empty frames:", [len(detector.detect(scan)) for scan, boxes in scans if not len(boxes)])


def calibration(options: argparse.Namespace) -> None:
    detector = Detector.load(options.model, options.device)
    scores = scored(detector, simulated_rooms(), detector.classes)
    print(f"simulated rooms, untaught: AP25 {scores.ap(0.25):.1f}, AP50 {scores.ap(0.5):.1f}")
    curves = scores.curves[0.25].values()
    for least in (0.2, 0.3, 0.4, 0.5, 0.6):
        right = np.concatenate([curve.hits[curve.scores >= least] for curve in curves])
        found = right.sum() / sum(curve.labelled for curve in curves)
        print(f"   from {least}: {right.mean():.0%} of the boxes are right, {found:.0%} of the objects found")


def few_shot(options: argparse.Namespace, group: str, names: list[str]) -> None:
    for recipe, shots in itertools.product(options.recipes, options.shots):
        jobs = list(itertools.product(names, [recipe], [shots], options.seeds))
        results = dict(run_all(partial(trial, options), jobs, options.jobs, "", silent))
        table = np.array([results[job] for job in jobs]).reshape(len(names), len(options.seeds), 3)
        (ap25, ap50, seconds), (spread25, spread50, _) = table.mean((0, 1)), table.mean(0).std(0)
        print(
            f"{group}, {shots} shots, {recipe}: AP25 {ap25:.1f} ± {spread25:.1f}, "
            f"AP50 {ap50:.1f} ± {spread50:.1f}, teaching {seconds:.0f} s",
            flush=True,
        )
        if len(names) > 1:
            print(
                "  ",
                ", ".join(f"{n} {a:.0f}/{b:.0f}" for n, (a, b, _) in zip(names, table.mean(1), strict=True)),
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy", description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=["rooms", "calibration", "tabletop", "unseen"])
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("FEWBOX_DATA"), help="holds rooms/, tabletop/"
    )
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=["default"])
    parser.add_argument("--shots", nargs="+", type=int, default=[5])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--kinds", type=int, help="how many of the unseen kinds; default: all")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.data is None and {"rooms", "tabletop"} & set(options.tasks):
        parser.error("real scans need --data or FEWBOX_DATA")
    for task in options.tasks:
        if task == "rooms":
            rooms(options)
        elif task == "calibration":
            calibration(options)
        else:
            few_shot(options, task, [task] if task == "tabletop" else list(HELD_OUT_KINDS[: options.kinds]))


if __name__ == "__main__":
    main()
