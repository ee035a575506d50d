"""`fewbox evaluate --detections` from start to exit, and the scoring within it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from fewbox import metrics
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from speed.inputs import make_parser
from speed.timing import FEWBOX, command, fastest, heading, row

LABELS, DETECTIONS, CLASSES = 10, 50, 10  # a scan
DISTINCT_SCANS = 50


def made_up_scan(rng: np.random.Generator) -> tuple[Boxes, Boxes]:
    """Labels, and detections scattered round them."""
    rows = rng.uniform([0, 0, 0.3] + [0.5] * 4, [6, 6, 0.6] + [1.5] * 4, (LABELS, 7))
    names = np.array([f"kind{number}" for number in rng.integers(CLASSES, size=LABELS)])
    seen = rng.integers(LABELS, size=DETECTIONS)
    predictions = rows[seen] + rng.uniform(-0.3, 0.3, (DETECTIONS, 7))
    return Boxes.from_rows(rows, names), Boxes.from_rows(predictions, names[seen], rng.random(DETECTIONS))


def main() -> None:
    make_parser(__doc__).parse_args()
    rng = np.random.default_rng(0)
    scans = [made_up_scan(rng) for _ in range(DISTINCT_SCANS)]
    title = f"Evaluation, {LABELS} labels and {DETECTIONS} detections a scan, seconds"
    heading(title, "Scans", "`metrics.score`", "`fewbox evaluate`", "Its peak MB")
    for count in (DISTINCT_SCANS, 5000):
        with tempfile.TemporaryDirectory() as scratch:
            labels, found = Path(scratch, "labels"), Path(scratch, "found")
            labels.mkdir()
            found.mkdir()
            for number in range(count):
                files = labels / f"{number}.ply", labels / f"{number}.json", found / f"{number}.json"
                if number < DISTINCT_SCANS:
                    write_ply(files[0], scans[number][0].center)
                    for file, boxes in zip(files[1:], scans[number], strict=True):
                        write_labels(file, Labels(boxes))
                else:
                    for file in files:
                        file.hardlink_to(file.with_stem(str(number % DISTINCT_SCANS)))
            whole = min(
                command(*FEWBOX, "evaluate", labels, "--detections", found, "--json") for _ in range(2)
            )
        scoring = fastest(partial(metrics.score, *zip(*scans * (count // DISTINCT_SCANS), strict=True)), 3)
        row(count, scoring / 1000, whole.seconds, whole.peak_mb)


if __name__ == "__main__":
    main()
