"""Two classes of one shape: the table tops' cartons, painted in two colours and lit at random."""

from dataclasses import replace

import numpy as np

from accuracy.tasks import Labelled, Task

PAINTS = {"red carton": (190, 60, 50), "green carton": (70, 150, 80)}
TABLE = (150, 135, 115)
BRIGHTNESS = (0.45, 1.3)


def painted(task: Task) -> Task:
    rng = np.random.default_rng(0)
    return Task(_painted(task.pool, rng), {"colors": _painted(task.queries["tabletop"], rng)}, tuple(PAINTS))


def _painted(scans: Labelled, rng: np.random.Generator) -> Labelled:
    result, count = [], 0
    for scan, labels in scans:
        cartons = labels.boxes[labels.boxes.labels == "carton"]
        names = np.array([list(PAINTS)[(count + at) % 2] for at in range(len(cartons))], object)
        count += len(cartons)
        colors = np.tile(np.array(TABLE, float), (len(scan.points), 1))
        for name, inside in zip(names, cartons.contains(scan.points, 0.002), strict=True):
            colors[inside] = PAINTS[name]
        colors = colors * rng.uniform(*BRIGHTNESS) + rng.normal(0, 10, colors.shape)
        scan = replace(scan, colors=colors.clip(0, 255).astype(np.uint8))
        result.append((scan, replace(labels, boxes=replace(cartons, labels=names))))
    return result
