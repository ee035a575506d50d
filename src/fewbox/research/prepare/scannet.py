"""ScanNet v2 as downloaded, and what its prepared forms share."""

import csv
import json
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import BACKGROUND
from fewbox.io.scans import read_scan
from fewbox.research.prepare.layout import UNSPLIT, Entry, Layout, Sample, find
from fewbox.research.splits import SCANNET_IDS

CLASS_OF_ID = {nyu40: name for name, nyu40 in SCANNET_IDS.items()}
LABEL_TABLE = "scannetv2-labels.combined.tsv"
HULL_TOLERANCE = 0.01  # metres by which rounding may put an instance's point outside its box


def find_raw_scannet(source: Path) -> Layout | None:
    # The hidden test scans have no such file, and no labels.
    folders = sorted({path.parent for path in find(source, "scene*.aggregation.json")})
    if not folders:
        return None
    tables = find(source, LABEL_TABLE)
    if not tables:
        raise FewboxError(f"{source}: ScanNet's {LABEL_TABLE} must be in this folder or one below it")
    with tables[0].open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    try:
        ids = {row["raw_category"]: int(row["nyu40id"]) for row in rows}
    except (KeyError, ValueError, TypeError) as error:
        raise FewboxError(f"{tables[0]}: needs the columns raw_category and nyu40id") from error
    classes = {raw: CLASS_OF_ID[nyu40] for raw, nyu40 in ids.items() if nyu40 in CLASS_OF_ID}
    parts = read_parts(source)
    entries = [
        Entry(parts.get(folder.name, UNSPLIT), folder.name, folder, partial(_read_raw, folder, classes))
        for folder in folders
    ]
    return Layout("raw ScanNet", "scannet", entries)


def read_parts(source: Path) -> dict[str, str]:
    """Scene name to train or val, by the official lists."""
    return {
        name: part
        for part in ("train", "val")
        for path in find(source, f"scannetv2_{part}.txt")
        for name in path.read_text("utf-8-sig").split()
    }


def align(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Turn a scan so that its walls follow the axes, by its row-major 4 x 4 matrix."""
    matrix = np.asarray(matrix, np.float64).reshape(4, 4)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def masked_sample(
    points: np.ndarray, colors: np.ndarray, boxes: Boxes, semantic: np.ndarray, instance: np.ndarray
) -> Sample:
    """Pair the masks' instances with the boxes, which no prepared form does.

    The boxes are trusted: an instance without one is blanked, or it would leak through the votes.
    """
    if not len(points) == len(semantic) == len(instance):
        raise ValueError(f"{len(points)} points, but masks of {len(semantic)} and {len(instance)}")
    of_classes = np.isin(semantic, list(CLASS_OF_ID))
    members = [np.flatnonzero(of_classes & (instance == one)) for one in np.unique(instance[of_classes])]
    low, high = boxes.center - boxes.size / 2, boxes.center + boxes.size / 2
    never = 1e9
    cost = np.empty((len(members), len(boxes)))
    for row, member in zip(cost, members, strict=True):
        slack = np.column_stack([points[member].min(0) - low, high - points[member].max(0)])
        fits = (slack.min(1) > -HULL_TOLERANCE) & (boxes.labels == CLASS_OF_ID[semantic[member[0]]])
        row[:] = np.where(fits, np.abs(slack).sum(1), never)
    pairs = [pair for pair in zip(*linear_sum_assignment(cost), strict=True) if cost[pair] < never]
    instance_ids = np.full(len(points), BACKGROUND)
    for member, box in pairs:
        instance_ids[members[member]] = box
    return Sample(points, colors, boxes, instance_ids, len(members) - len(pairs))


def _read_raw(folder: Path, classes: dict[str, str]) -> Sample:
    stem = folder / folder.name
    scan = read_scan(f"{stem}_vh_clean_2.ply", vertices=True)
    lines = (line.partition("=") for line in Path(f"{stem}.txt").read_text("utf-8").splitlines())
    settings = {key.strip(): value for key, _, value in lines}
    points = align(scan.points, np.array(settings["axisAlignment"].split(), float))
    segments = np.array(json.loads(Path(f"{stem}_vh_clean_2.0.010000.segs.json").read_bytes())["segIndices"])
    if len(segments) != len(points):
        raise ValueError(f"{len(points)} vertices, but segments for {len(segments)}")
    instance = np.full(len(points), BACKGROUND)
    labels = {}
    for group in json.loads(Path(f"{stem}.aggregation.json").read_bytes())["segGroups"]:
        instance[np.isin(segments, group["segments"])] = group["objectId"]  # later groups overwrite
        labels[group["objectId"]] = classes.get(group["label"])
    kept = [one for one in np.unique(instance) if labels.get(one)]
    instance_ids = np.full(len(points), BACKGROUND)
    rows = np.zeros((len(kept), 7))
    for box, one in enumerate(kept):
        member = instance == one
        instance_ids[member] = box
        low, high = points[member].min(0), points[member].max(0)
        rows[box, :6] = *(low + high) / 2, *(high - low)
    return Sample(
        points, scan.colors, Boxes.from_rows(rows, [str(labels[one]) for one in kept]), instance_ids
    )
