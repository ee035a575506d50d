"""Inventories of a real forest and of simulated poles, on a slope of 15% in UTM. The output is Markdown."""

import argparse
import logging
import os
import tempfile
from itertools import compress
from pathlib import Path
from unittest import mock

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from accuracy.surveys import CORNER, on_slope, write_las, write_layer, write_tiles
from fewbox import Boxes, Detector, take_inventory
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.boxes import yaw_rotation
from fewbox.io.folder import list_scans
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.outdoors import scenes as outdoor_scenes
from speed.timing import command, heading, row

SLOPE, SHOTS = 0.15, 5
LEAST_SCORES = DEFAULT_MIN_SCORE, 0.4, 0.3, 0.1
LIDR = Path(__file__).with_name("lidr_trees.R")
POLES = "utility_pole", "lamp_post"


def taught(options: argparse.Namespace, folder: Path, shapes: np.ndarray, labels: list[str]) -> Path:
    """From a layer beside the tiles."""
    write_layer(layer := folder / "examples.gpkg", shapes, label=labels)
    model = folder.parent / "model.safetensors"
    Detector.load(options.model).teach(folder, instant=not options.fine_tune).save(model)
    layer.unlink()
    return model


def footprints(boxes: Boxes) -> np.ndarray:
    return shapely.polygons(boxes.corners[:, :4, :2])


def f1(places: np.ndarray, truth: Boxes, ignored: Boxes) -> float:
    """A tree is found by one of the (n, 2) places in its footprint. Ignored trees count neither way."""
    hits = shapely.contains_xy(footprints(Boxes.join([truth, ignored]))[:, None], *places.T)
    distances = cdist(np.vstack([truth.center, ignored.center])[:, :2], places)
    trees, found = linear_sum_assignment(np.where(hits, distances, 1e6))
    right = found[hits[trees, found] & (trees < len(truth))]
    wrong = ~hits[len(truth) :].any(0) & ~np.isin(np.arange(len(places)), right)
    return 2 * len(right) / (len(truth) + len(right) + wrong.sum())


def forest(options: argparse.Namespace, scratch: Path) -> None:
    files = [file for part in ("pool", "query") for file in list_scans(options.data / "forest" / part)]
    labels, shift = [file.read_labels() for file in files], np.array([0, 22, 0])  # both seams cross the trees
    points = np.concatenate([file.read_scan().points for file in files]) + shift
    trees = Boxes.join([one.boxes for one in labels]).moved(shift + CORNER)
    ignored = Boxes.join([one.ignore for one in labels]).moved(shift + CORNER)
    ground = points[:, 2] < 0.3
    level = write_tiles(scratch / "level", on_slope(points, 0), None, 1)
    one, nine = (write_tiles(scratch / f"{n}", on_slope(points, SLOPE), None, n) for n in (1, 3))
    classed = write_tiles(scratch / "classed", on_slope(points, SLOPE), ground, 3)
    trials = {
        "level": (level, footprints),
        "slope, one file": (one, footprints),
        "slope, nine files": (nine, None),
        "slope, nine files with a ground class": (classed, footprints),
        "the same, taught from points": (classed, lambda boxes: shapely.points(boxes.center[:, :2])),
    }
    scores, agreed, tasks = {name: [] for name in trials}, [], []
    for seed in range(options.draws):
        shots = np.random.default_rng(seed).choice(len(labels[0].boxes), SHOTS, replace=False)
        tasks.append((trees[~np.isin(np.arange(len(trees)), shots)], Boxes.join([ignored, trees[shots]])))
        feet = {}
        for name, (survey, shapes) in trials.items():
            if shapes:  # or else the same model again
                model = taught(options, survey, shapes(trees[shots]), ["tree"] * SHOTS)
            found = take_inventory(survey, scratch / "trees.csv", model, min_score=min(LEAST_SCORES))
            kept = [found.feet[found.boxes.scores >= least] for least in LEAST_SCORES]
            scores[name].append([f1(own[:, :2], *tasks[-1]) for own in kept])
            feet[name] = found.feet
        gaps = cdist(feet["slope, one file"], feet["slope, nine files"])
        agreed.append((gaps.min(1, initial=1) < 0.05).sum() / max(*gaps.shape, 1))
    title = f"F1 on {len(trees)} trees, over {options.draws} draws of {SHOTS} examples"
    heading(title, "Survey", *(f"From a score of {least}" for least in LEAST_SCORES))
    for name, own in scores.items():
        row(name, *np.mean(own, 0).tolist())
    for window in (3, 4, 5, 6) if options.rscript else ():
        command(options.rscript, LIDR, classed, scratch / "tops.csv", window, 1)
        tops = np.loadtxt(scratch / "tops.csv", delimiter=",", skiprows=1)
        row(f"lidR, window of {window} m", float(np.mean([f1(tops, *task) for task in tasks])))
    print(f"\nOne file and nine agree, within 5 cm, on {np.mean(agreed):.1%} of the trees.")


def street(seed: int) -> tuple[np.ndarray, Boxes, np.ndarray]:
    """A mobile scan with lamp posts and utility poles, their boxes, and their (n, 3) feet."""
    settings = SimulationSettings(setting="street", sensor="mobile", density=150, featured=POLES)
    with mock.patch.object(outdoor_scenes, "boxes_of", wraps=outdoor_scenes.boxes_of) as labelling:
        scene = simulate_scene(seed, settings)
    is_pole, feet = np.isin(scene.boxes.labels, POLES), []
    boxes = scene.boxes[is_pole]
    # An arm takes the middle of the box away from the foot, which only the simulator's mesh shows.
    for thing, box in zip(compress(labelling.call_args.args[0], is_pole), boxes, strict=True):
        corners = thing.shape.triangles.reshape(-1, 3)
        base = corners[corners[:, 2] < corners[:, 2].min() + 0.01, :2]
        offset = np.r_[(base.min(0) + base.max(0)) / 2, 0] * thing.stretch
        feet.append(box.center - (0, 0, box.size[2] / 2) + yaw_rotation(thing.yaw) @ offset)
    return scene.points.astype(np.float64), boxes, np.array(feet)


def poles(options: argparse.Namespace, scratch: Path) -> None:
    examples, feet = [], []
    for seed in range(SHOTS + options.streets):
        points, boxes, own = street(seed)
        corner, is_example = CORNER + np.array([256 * seed, 0, 0]), seed < SHOTS
        write_las(
            scratch / ("school" if is_example else "survey") / f"{seed}.laz", on_slope(points, SLOPE, corner)
        )
        if is_example:
            examples.append(boxes[np.unique(boxes.labels, return_index=True)[1]].moved(corner))
        else:
            feet.append(on_slope(own, SLOPE, corner))
    shots, feet = Boxes.join(examples), np.concatenate(feet)
    model = taught(options, scratch / "school", footprints(shots), list(shots.labels))
    title = f"{len(feet)} poles in {options.streets} streets with no ground class"
    heading(
        title, "Least score", "Objects", "Poles within 1 m of one", "Median foot error, m", "Across", "Up"
    )
    found = take_inventory(scratch / "survey", scratch / "poles.csv", model, min_score=min(LEAST_SCORES))
    for least in LEAST_SCORES:
        if len(places := found.feet[found.boxes.scores >= least]):
            errors = places[cdist(feet[:, :2], places[:, :2]).argmin(1)] - feet
            errors = errors[np.hypot(errors[:, 0], errors[:, 1]) < 1]
            medians = (
                np.median(np.linalg.norm(errors[:, axes], axis=1)) for axes in ([0, 1, 2], [0, 1], [2])
            )
            row(least, len(places), len(errors), *(map(float, medians) if len(errors) else ()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy.inventory", description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=["forest", "poles"])
    parser.add_argument("--data", type=Path, default=os.environ.get("FEWBOX_DATA"), help="holds forest/")
    parser.add_argument("--model", type=Path, help="the base to teach")
    parser.add_argument("--fine-tune", action="store_true", help="default: instant teaching")
    parser.add_argument("--draws", type=int, default=3, help="of the examples of trees")
    parser.add_argument("--streets", type=int, default=20, help="that the poles are sought in")
    parser.add_argument("--rscript", type=Path, help="of an R that has lidR")
    options = parser.parse_args()
    if options.data is None and "forest" in options.tasks:
        parser.error("the forest needs --data or FEWBOX_DATA")
    logging.disable(logging.WARNING)
    for task in options.tasks:
        with tempfile.TemporaryDirectory() as scratch:
            {"forest": forest, "poles": poles}[task](options, Path(scratch))


if __name__ == "__main__":
    main()
