"""How many of an object's sightings carry its commonest id, and how many of an id's are of one object."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from accuracy.drives import Frames, replay, simulated_drive
from accuracy.robot_tasks import make_parser, taught
from accuracy.tasks import read_labelled
from fewbox import Boxes, Detector, ops
from fewbox.common.thresholds import DEFAULT_MIN_SCORE

SEEN_IOU = 0.25
CLASSES = ("car", "pedestrian")


class Remembering(Detector):
    """Searches each frame once, though it is tracked both with its pose and without."""

    def __init__(self, detector: Detector) -> None:
        super().__init__(detector.submodels)
        self.found: dict[str, Boxes] = {}

    def upright_boxes(self, measured, *arguments):
        if measured.name not in self.found:
            self.found[measured.name] = super().upright_boxes(measured, *arguments)
        return self.found[measured.name]


def report(title: str, detector: Detector, drives: Iterable[Frames], min_score: float) -> None:
    sightings = defaultdict(list)  # of (object, id), by class and by whether poses were given
    for number, frames in enumerate(drives):
        streams = {posed: detector.stream(min_score, (0, 0, 1), "m") for posed in (True, False)}
        for scan, truth in frames:
            for posed, stream in streams.items():
                found = stream.update(scan if posed else replace(scan, pose=None))
                overlaps = ops.box_iou(truth.rows, found.rows) * (truth.labels[:, None] == found.labels)
                for at in np.flatnonzero(overlaps.max(1, initial=0) >= SEEN_IOU):
                    pair = (number, at), (number, found.ids[overlaps[at].argmax()])
                    sightings[truth.labels[at], posed].append(pair)
    for (label, posed), pairs in sorted(sightings.items()):
        print(
            f"{title}, {label}, {'with' if posed else 'no'} poses: {len(pairs)} sightings of"
            f" {len(dict(pairs))} objects; one id an object {_commonest(pairs):.1%},"
            f" one object an id {_commonest([pair[::-1] for pair in pairs]):.1%}",
            flush=True,
        )


def _commonest(pairs: list[tuple]) -> float:
    """The share of the pairs whose second is the commonest for their first."""
    return sum({first: count for (first, _), count in Counter(pairs).most_common()[::-1]}.values()) / len(
        pairs
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--drives", type=int, default=3)
    parser.add_argument("--frames", type=int, default=40)
    parser.add_argument("--min-score", type=float, default=DEFAULT_MIN_SCORE)
    options = parser.parse_args()
    detector = Remembering(taught(options, "street", CLASSES))
    report(
        "Simulated",
        detector,
        (simulated_drive(seed, options.frames) for seed in range(options.drives)),
        options.min_score,
    )
    real = read_labelled(options.data / "street/query")
    real = sorted(real, key=lambda pair: -len(pair[1].boxes))[: 2 * options.drives]
    replays = (
        replay(scan, labels.boxes, seed, options.frames // 2) for seed, (scan, labels) in enumerate(real)
    )
    report("Replayed", detector, replays, options.min_score)


if __name__ == "__main__":
    main()
