"""How good are clicked boxes, and do they teach as well as supplied ones?

    python -m speed.clicks DATA/street [--draws 3] [--instant | --no-teach]
    python -m speed.clicks DATA/rooms

Where the folder holds `pool` and `query`, each draw takes five objects a class from `pool`. One copy of their
scans gets the supplied boxes. In another, each object gets one click, and whatever box comes of it stays
uncorrected. Both are taught and scored on `query`. In any other folder, every object is clicked.
"""

import argparse
import logging
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fewbox.common.thresholds import AP_MIN_SCORE
from fewbox.detector import Detector
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile, list_scans
from fewbox.io.labels import Labels
from fewbox.metrics import overlaps
from fewbox.studio.editor import Editor
from fewbox.studio.opened import OpenScan, OpenScans
from fewbox.studio.project import Project
from fewbox.studio.teacher import Teacher
from fewbox.view.render import Camera, splat
from fewbox.workflows.evaluation import evaluate

SHOTS = 5


def boxes_of(file: ScanFile) -> Boxes:
    return (file.read_labels() or Labels(Boxes.empty())).boxes


def teacher_on_copies(files: Iterable[ScanFile], folder: Path, base: Detector) -> Teacher:
    """The studio's model, on a new folder that holds the scans without their labels."""
    folder.mkdir(exist_ok=True)
    for file in files:
        shutil.copyfile(file.path, folder / file.path.name)
    return Teacher(OpenScans(Project(folder), "auto", "auto"), base, None)


def point_to_click(opened: OpenScan, boxes: Boxes, index: int, rng: np.random.Generator) -> np.ndarray:
    """A random one in the middle half of what the first view shows of one of the scan's objects."""
    cloud, upright = opened.overview(), opened.frame.boxes_to_model(boxes)
    camera = Camera.framing(cloud.outline, *cloud.best_angles, 800, 600)
    pixels, depth = camera.project(cloud.points)
    nearest = splat(pixels, depth, np.clip(cloud.spacing * camera.focal / depth, 1, 9), 800, 600)[0]
    for seen in (nearest[nearest >= 0], np.arange(len(pixels))):  # a hidden object takes another view
        inside = upright.contains(cloud.points[seen])
        # A box also holds some of what its object stands on, and of its neighbours.
        clear = cloud.points[seen, 2] > upright.center[index, 2] - 0.35 * upright.size[index, 2]
        if len(own := seen[inside[index] & clear & (inside.sum(0) == 1)]):
            middle_first = own[np.argsort(np.linalg.norm(pixels[own] - pixels[own].mean(0), axis=1))]
            return cloud.points[rng.choice(middle_first[: len(own) // 2 + 1])].astype(np.float64)
    return upright.center[index]


def draw_shots(
    pool: list[ScanFile], rng: np.random.Generator, count: int | None = SHOTS
) -> dict[ScanFile, list[int]]:
    by_class, chosen = defaultdict(list), defaultdict(list)
    for file in pool:
        for index, label in enumerate(boxes_of(file).labels):
            by_class[label].append((file, index))
    for _, objects in sorted(by_class.items()):
        for place in rng.permutation(len(objects))[:count]:
            chosen[objects[place][0]].append(objects[place][1])
    return chosen


def label_twice(
    shots: dict[ScanFile, list[int]], into: Path, base: Detector, rng: np.random.Generator
) -> list[float]:
    """Fills `into`/supplied and `into`/clicked, and gives each click's IoU with the supplied box."""
    supplied, clicked = (teacher_on_copies(shots, into / way, base) for way in ("supplied", "clicked"))
    editor, fits = Editor(clicked, 1.0), []
    for source, indices in shots.items():
        targets, copy = boxes_of(source), clicked.project.file_named(source.name)
        supplied.project.file_named(source.name).save_labels(Labels(targets[indices], complete=False))
        for index in indices:
            point = point_to_click(editor.scans.open(copy), targets, index, rng)
            added = editor.add(copy, point, targets.labels[index])
            fits.append(float(overlaps(added.box, targets)[0, index]) if added else 0.0)
    return fits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--instant", action="store_true", help="skip the fine-tune")
    parser.add_argument("--no-teach", action="store_true", help="only compare the boxes")
    options, base = parser.parse_args(), Detector.load()
    logging.disable(logging.WARNING)
    for data in options.data:
        has_pool, ious, results = (data / "pool").is_dir(), [], defaultdict(list)
        pool = list_scans(data / "pool" if has_pool else data)
        for seed in range(options.draws):
            rng = np.random.default_rng(seed)
            with tempfile.TemporaryDirectory() as scratch:
                ious += label_twice(
                    draw_shots(pool, rng, SHOTS if has_pool else None), Path(scratch), base, rng
                )
                for way in ("supplied", "clicked") if has_pool and not options.no_teach else ():
                    taught = base.teach(Path(scratch, way), options.instant, seed=seed)
                    found = {
                        file.name: taught.detect(file.path, AP_MIN_SCORE)
                        for file in list_scans(data / "query")
                    }
                    scores = evaluate(data / "query", found)
                    results[way].append([scores["AP25"], scores["AP50"]])
        print(
            f"{data.name}: IoU of {len(ious)} clicks: median {np.median(ious):.2f}, mean {np.mean(ious):.2f}"
        )
        for way, draws in results.items():
            each = ", ".join(f"{ap25:.0f}" for ap25, _ in draws)
            print(
                "  {:8}  AP25 {:.1f} ({each})  AP50 {:.1f}".format(way, *np.mean(draws, 0), each=each),
                flush=True,
            )


if __name__ == "__main__":
    main()
