"""`point_ids` against the publisher's masks, for the cartons and cylinders that are found in clutter."""

import numpy as np

from accuracy.robot_tasks import make_parser, taught
from accuracy.tasks import read_labelled
from fewbox import ops

FOUND_IOU = 0.25


def instances(path: str, count: int) -> np.ndarray:
    """(N,) the last byte of each of a binary PLY's rows: 0, or 1 + the index of the point's box."""
    with open(path, "rb") as file:
        return np.frombuffer(file.read().split(b"end_header\n", 1)[1], np.uint8).reshape(count, -1)[:, -1]


def main() -> None:
    options = make_parser(__doc__).parse_args()
    detector, rows, objects = taught(options, "tabletop", ("carton", "cylinder")), [], 0
    for scan, labels in read_labelled(options.data / "clutter"):
        found, truth = detector.detect(scan, up="z", units="m"), instances(scan.name, len(scan.points))
        inside, objects = found.contains(scan), objects + len(labels.boxes)
        for number, overlaps in enumerate(ops.box_iou(labels.boxes.rows, found.rows), 1):
            if overlaps.max(initial=0) >= FOUND_IOU:
                best, own = overlaps.argmax(), truth == number
                masks = found.point_ids == best, inside[best]
                rows.append([(mask & own).sum() / (mask | own).sum() for mask in masks])
    print(f"{len(rows)} of {objects} objects found at the default score")
    for name, ious in zip(("point_ids", "all points in the box"), np.transpose(rows), strict=True):
        low, median, high = np.percentile(ious, (25, 50, 75))
        print(f"{name}: median IoU {median:.3f}, quartiles {low:.3f} and {high:.3f}")


if __name__ == "__main__":
    main()
