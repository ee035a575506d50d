"""Teach and score, and print the mean and spread over draws of the shots."""

import argparse
import itertools
import json
import os
from functools import partial
from pathlib import Path

import numpy as np

from accuracy.review import review
from accuracy.tasks import ALONE, REAL, read_labelled, simulated_rooms
from accuracy.trials import COLUMNS, RECIPES, detected, f1_scores, scored, trial
from fewbox import Detector
from fewbox.common.progress import silent
from fewbox.research.parallel import run_all
from fewbox.simulate import HELD_OUT_KINDS, OUTDOOR_HELD_OUT_KINDS

GROUPS = {"tabletop-alone": ALONE, "unseen": HELD_OUT_KINDS, "unseen-outdoors": OUTDOOR_HELD_OUT_KINDS}
UNTAUGHT = "rooms", "rooms-more", "simulated-rooms"


def untaught(options: argparse.Namespace, name: str) -> None:
    detector = Detector.load(options.model, options.device)
    scans = simulated_rooms() if name == "simulated-rooms" else read_labelled(options.data / name)
    scores = scored(scans, detected(detector, scans), detector.classes)
    f1, best = np.mean([f1_scores(curve) for curve in scores.curves[0.25].values()], 0)
    print(f"{name}, untaught: F1 {f1:.2f}, best F1 {best:.2f},", json.dumps(scores.summary()))


def few_shot(options: argparse.Namespace, group: str, names: list[str]) -> None:
    for recipe, shots in itertools.product(options.recipes, options.shots):
        jobs = list(itertools.product(names, [recipe], [shots], options.seeds))
        results = dict(
            run_all(partial(review if options.review else trial, options), jobs, options.jobs, "", silent)
        )
        print(f"{group}, {shots} shots, {recipe}", flush=True)
        if options.review:
            for job in jobs:
                print(f"  seed {job[-1]}, F1 by round:", *(f"{f1:.2f}" for f1 in results[job]), flush=True)
            continue
        rows = {}
        for job in jobs:
            for row, values in results[job].items():
                rows.setdefault(row, []).append(values)
        if len(names) > 1:
            rows["mean"] = np.mean(list(rows.values()), 0)
        for row, values in rows.items():
            cells = zip(COLUMNS, np.mean(values, 0), np.std(values, 0), (1, 1, 2, 2, 2, 0), strict=True)
            print(
                f"  {row:22}",
                *(f"{c} {mean:.{d}f} ± {spread:.{d}f} " for c, mean, spread, d in cells),
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy", description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=[*REAL, "colors", *GROUPS, *UNTAUGHT])
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("FEWBOX_DATA"), help="holds the real sets"
    )
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=["default"])
    parser.add_argument("--shots", nargs="+", type=int, default=[5])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--kinds", type=int, default=10, help="how many of the unseen kinds")
    parser.add_argument("--review", action="store_true", help="score a scripted review instead")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.data is None and set(options.tasks) - {"unseen", "unseen-outdoors", "simulated-rooms"}:
        parser.error("real scans need --data or FEWBOX_DATA")
    for task in options.tasks:
        if task in UNTAUGHT:
            untaught(options, task)
        else:
            few_shot(options, task, list(GROUPS.get(task, [task])[: options.kinds]))


if __name__ == "__main__":
    main()
