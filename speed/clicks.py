"""Do clicked boxes teach as well as supplied ones?

    python -m speed.clicks DATA/tabletop [--draws 3] [--instant | --no-teach]

Each draw takes five objects a class from `pool`. One copy of their scans gets the supplied boxes. In another,
each object gets one click from the studio's first view, and whatever box comes of it stays uncorrected.
Both are taught and scored on `query`.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from fewbox.common.thresholds import AP_MIN_SCORE
from fewbox.detector import Detector
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile, list_scans
from fewbox.io.labels import Labels
from fewbox.metrics import THRESHOLDS, overlaps, score
from fewbox.studio.editor import Editor
from fewbox.studio.opened import OpenScan
from fewbox.studio.project import Project
from fewbox.studio.teacher import Teacher
from fewbox.view.render import Camera, splat

SHOTS = 5


def boxes_of(file: ScanFile) -> Boxes:
    return (file.read_labels() or Labels(Boxes.empty())).boxes


def ray_at(
    opened: OpenScan, boxes: Boxes, index: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A ray through a random pixel in the middle half of what shows of one of the scan's objects."""
    cloud, upright = opened.cloud, opened.frame.boxes_to_model(boxes)
    camera = Camera.framing(cloud.outline, *cloud.best_angles, 800, 600)
    pixels, depth = camera.project(cloud.points)
    nearest = splat(pixels, depth, np.clip(cloud.spacing * camera.focal / depth, 1, 9), 800, 600)[0]
    seen = nearest[nearest >= 0]
    inside = upright.contains(cloud.points[seen])
    # A box also holds some of what its object stands on, and of its neighbours.
    clear = cloud.points[seen, 2] > upright.center[index, 2] - 0.35 * upright.size[index, 2]
    own = seen[inside[index] & clear & (inside.sum(0) == 1)]
    spot = upright.center[index]
    if len(own):
        middle_first = own[np.argsort(np.linalg.norm(pixels[own] - pixels[own].mean(0), axis=1))]
        spot = cloud.points[rng.choice(middle_first[: len(own) // 2 + 1])]
    return camera.position, (spot - camera.position) / np.linalg.norm(spot - camera.position)


def draw_shots(pool: list[ScanFile], rng: np.random.Generator) -> dict[ScanFile, list[int]]:
    by_class, chosen = defaultdict(list), defaultdict(list)
    for file in pool:
        for index, label in enumerate(boxes_of(file).labels):
            by_class[label].append((file, index))
    for _, objects in sorted(by_class.items()):
        for place in rng.permutation(len(objects))[:SHOTS]:
            chosen[objects[place][0]].append(objects[place][1])
    return chosen


def label_twice(
    shots: dict[ScanFile, list[int]], into: Path, base: Detector, rng: np.random.Generator
) -> list[float]:
    """Fills `into`/supplied and `into`/clicked, and gives each click's IoU with the supplied box."""
    for way in ("supplied", "clicked"):
        (into / way).mkdir()
        for file in shots:
            shutil.copyfile(file.path, into / way / file.path.name)
    sources = {file.name: file for file in shots}
    for copy in list_scans(into / "supplied"):
        source = sources[copy.name]
        copy.save_labels(Labels(boxes_of(source)[shots[source]]))
    editor, fits = Editor(Teacher(Project(into / "clicked"), base, None, "auto", "auto"), 1.0), []
    for copy in editor.project.files:
        editor.opened = OpenScan.read(copy, Boxes.empty(), "auto", "auto", False)
        truth = boxes_of(sources[copy.name])
        for index in shots[sources[copy.name]]:
            editor.click(*ray_at(editor.opened, truth, index, rng), truth.labels[index])
            fits.append(float(overlaps(editor.selected.box, truth)[0, index]) if editor.selected else 0.0)
    return fits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds the labelled folders pool and query")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--instant", action="store_true", help="skip the fine-tune")
    parser.add_argument("--no-teach", action="store_true", help="only compare the boxes")
    options = parser.parse_args()
    base, pool, query = Detector.load(), list_scans(options.data / "pool"), list_scans(options.data / "query")
    truth, results = [boxes_of(file) for file in query], defaultdict(list)
    for seed in range(options.draws):
        rng = np.random.default_rng(seed)
        with tempfile.TemporaryDirectory() as scratch:
            fits = label_twice(draw_shots(pool, rng), Path(scratch), base, rng)
            print(
                f"draw {seed}: IoU of the clicks: mean {np.mean(fits):.2f}, least {min(fits):.2f}", flush=True
            )
            for way in () if options.no_teach else ("supplied", "clicked"):
                taught = base.teach(Path(scratch, way), options.instant, seed=seed)
                scores = score(truth, [taught.detect(file.path, AP_MIN_SCORE) for file in query])
                results[way].append([scores.ap(threshold) for threshold in THRESHOLDS])
                print("  {:8}  AP25 {:.1f}  AP50 {:.1f}".format(way, *results[way][-1]), flush=True)
    if results:
        supplied, clicked = (np.mean(results[way], axis=0) for way in ("supplied", "clicked"))
        for name, given, got in zip(("AP25", "AP50"), supplied, clicked, strict=True):
            print(f"mean {name}: supplied {given:.1f}, clicked {got:.1f} ({got / given:.0%})")


if __name__ == "__main__":
    main()
