"""Few-shot tasks: scans to draw the shots from, and fully labelled scans to score on."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fewbox import Scan, read_scan
from fewbox.io.folder import list_scans
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.simulate import HELD_OUT_KINDS, OUTDOOR_HELD_OUT_KINDS, SimulationSettings, simulate_scene

Labelled = list[tuple[Scan, Labels]]

# The real sets that have a pool, each with the others that its models are scored on.
REAL = {"tabletop": ("clutter",), "street": ("sweeps",), "cones": (), "forest": ()}
ALONE = ("carton", "cylinder")  # of the table tops, each taught by itself
ROOMS, ROOMS_WITHOUT = 30, 20
SITES, POOL_SITES = 14, 8
SENSORS = ("spinning", "spinning", "solid_state", "mobile")
FEWEST_POINTS_OUTDOORS = 30  # on an object that counts


@dataclass(frozen=True)
class Task:
    pool: Labelled
    queries: dict[str, Labelled]
    classes: tuple[str, ...]

    def draw_shots(self, shots: int, seed: int) -> Labelled:
        """Only the drawn boxes are labelled, as when a person labels a few."""
        rng, drawn = random.Random(seed), {}
        for name in sorted(self.classes):
            places = [
                (number, box)
                for number, (_, labels) in enumerate(self.pool)
                for box in np.flatnonzero(labels.boxes.labels == name)
            ]
            for number, box in rng.sample(places, shots):
                drawn.setdefault(number, []).append(box)
        return [(self.pool[n][0], Labels(self.pool[n][1].boxes[boxes])) for n, boxes in sorted(drawn.items())]


def write_folder(scans: Labelled, folder: Path) -> None:
    for number, (scan, labels) in enumerate(scans):
        write_ply(folder / f"{number:03}.ply", scan.points, scan.colors, intensity=scan.intensity)
        write_labels(folder / f"{number:03}.json", labels)


def read_labelled(folder: Path) -> Labelled:
    return [(read_scan(file.path), file.read_labels()) for file in list_scans(folder)]


@lru_cache(1)
def task_named(name: str, data: Path | None) -> Task:
    if name in ALONE:  # the other class is there to be passed over
        both = task_named("tabletop", data)
        return Task(both.pool, {name: both.queries["tabletop"]}, (name,))
    if name in REAL:
        pool = read_labelled(data / name / "pool")
        queries = {name: data / name / "query"} | {other: data / other for other in REAL[name]}
        classes = tuple(sorted({label for _, labels in pool for label in labels.boxes.labels}))
        return Task(pool, {key: read_labelled(folder) for key, folder in queries.items()}, classes)
    return _unseen_indoors(name) if name in HELD_OUT_KINDS else _unseen_outdoors(name)


def _unseen_indoors(kind: str) -> Task:
    """Rooms with the kind, in shapes that the shots do not have, and rooms with other such kinds instead."""
    rooms = SimulationSettings(setting="room", featured=(kind,), shapes="test")
    others = [other for other in HELD_OUT_KINDS if other != kind]
    query = _simulated(rooms, range(1000, 1000 + ROOMS))
    for number in range(ROOMS_WITHOUT):
        query += _simulated(replace(rooms, featured=(others[number % len(others)],)), [2000 + number])
    return Task(_simulated(replace(rooms, shapes="train"), range(12)), {kind: query}, (kind,))


def _unseen_outdoors(kind: str) -> Task:
    """Streets or yards under one kind of lidar. Each of the query's also holds another unseen kind."""
    number, others = (
        OUTDOOR_HELD_OUT_KINDS.index(kind),
        [one for one in OUTDOOR_HELD_OUT_KINDS if one != kind],
    )
    sites = SimulationSettings(
        setting=("street", "yard")[number % 2], sensor=SENSORS[number % 4], featured=(kind,), shapes="train"
    )
    first, query = 5000 + 100 * number, []
    for site in range(SITES):
        settings = replace(sites, featured=(kind, others[site % len(others)]), shapes="test")
        query += _simulated(settings, [first + POOL_SITES + site], FEWEST_POINTS_OUTDOORS)
    return Task(
        _simulated(sites, range(first, first + POOL_SITES), FEWEST_POINTS_OUTDOORS), {kind: query}, (kind,)
    )


def simulated_rooms() -> Labelled:
    return _simulated(SimulationSettings(setting="room"), range(200))


def _simulated(settings: SimulationSettings, seeds: Iterable[int], fewest_points: int = 0) -> Labelled:
    scans = []
    for scene in (simulate_scene(seed, settings) for seed in seeds):
        counted = (
            np.bincount(scene.instance_ids[scene.instance_ids >= 0], minlength=len(scene.boxes))
            >= fewest_points
        )
        faint = ~counted & np.isin(scene.boxes.labels, settings.featured[:1])
        labels = Labels(scene.boxes[counted], ignore=scene.boxes[faint])
        scans.append(
            (Scan(scene.points.astype(np.float64), name=scene.name, given_up="z", given_units="m"), labels)
        )
    return scans
