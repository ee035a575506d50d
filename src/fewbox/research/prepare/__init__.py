"""ScanNet and SUN RGB-D, in whichever layout they come, to labelled folders."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.io.labels import Labels, write_labels
from fewbox.io.reading import reading
from fewbox.io.scans import write_ply
from fewbox.research.parallel import run_all
from fewbox.research.prepare.layout import UNSPLIT, Entry, Layout
from fewbox.research.prepare.mmdet3d import find_mmdet3d
from fewbox.research.prepare.scannet import find_raw_scannet
from fewbox.research.prepare.sunrgbd import find_raw_sunrgbd
from fewbox.research.prepare.votenet import find_votenet_scannet, find_votenet_sunrgbd
from fewbox.research.stored import claim_folder, mask_path, save_array

logger = logging.getLogger(__name__)

OFFICIAL_COUNTS = {"scannet": {"train": 1201, "val": 312}, "sunrgbd": {"train": 5285, "val": 5050}}
SPLIT_LISTS = {"scannet": "scannetv2_train.txt and scannetv2_val.txt", "sunrgbd": "allsplit.mat"}
MIN_SIZE = 1e-3  # metres: the hull of a flat instance has no thickness, which no label file may hold


def prepare(
    source: str | Path,
    out: str | Path,
    *,
    labels: str | None = None,
    yaw: str | None = None,
    jobs: int = 1,
    progress: Progress = silent,
) -> dict[str, int]:
    """Write `out`/train, `out`/val and so on, and return how many scans each holds.

    Scans that an earlier call finished are left as they are. A damaged one does not stop the others.
    """
    source, out = Path(source), Path(out)
    if labels not in (None, "v1", "v2"):
        raise FewboxError(f"--labels is v1 or v2, not {labels!r}")
    if yaw not in (None, "clockwise", "counter-clockwise"):
        raise FewboxError(f"--yaw is clockwise or counter-clockwise, not {yaw!r}")
    with reading(source, "a copy of ScanNet or SUN RGB-D"):
        layout = _find_layout(source, labels, yaw)
    logger.info("%s: %s", source, layout.description)
    claim_folder(out, layout.description)
    entries = {(entry.part, entry.name): entry for entry in layout.entries}.values()
    waiting = [entry for entry in entries if not _scan_path(out, entry).exists()]
    outcomes = list(run_all(partial(_write, out), waiting, jobs, "preparing", progress))
    failures = sorted(outcome for outcome in outcomes if isinstance(outcome, str))
    if failures:
        raise FewboxError(
            f"{failures[0]} ({len(failures)} of {len(entries)} scans failed; the rest are done)"
        )
    if unboxed := sum(outcome for outcome in outcomes if isinstance(outcome, int)):
        logger.warning("%d instances had a mask but no box, and were blanked", unboxed)
    counts = dict(Counter(entry.part for entry in entries))
    _check_counts(counts, layout.dataset)
    return counts


def _find_layout(source: Path, labels: str | None, yaw: str | None) -> Layout:
    if not source.exists():
        raise FewboxError(f"{source}: no such file or folder")
    # Prepared forms first: their folders often hold the raw data that they were made from.
    layout = (
        find_mmdet3d(source, yaw)
        or find_votenet_scannet(source)
        or find_votenet_sunrgbd(source, labels)
        or find_raw_scannet(source)
        or find_raw_sunrgbd(source, labels)
    )
    if layout is None or not layout.entries:
        raise FewboxError(f"{source}: holds no ScanNet or SUN RGB-D data, raw or prepared")
    if labels and labels not in layout.description:
        raise FewboxError(f"{source}: --labels does not apply to {layout.description}")
    return layout


def _scan_path(out: Path, entry: Entry) -> Path:
    return out / entry.part / f"{entry.name}.ply"


def _write(out: Path, entry: Entry) -> int | str:
    """How many instances were blanked, or what went wrong."""
    try:
        with reading(entry.origin, "a scan of its data set"):
            sample = entry.read()
    except FewboxError as error:
        return str(error)
    path = _scan_path(out, entry)
    finite = np.isfinite(sample.points).all(1)
    if sample.instance_ids is not None:
        save_array(mask_path(path), sample.instance_ids[finite].astype(np.int16))
    if sample.boxes is not None:
        boxes = replace(sample.boxes, size=np.maximum(np.abs(sample.boxes.size), MIN_SIZE))
        write_labels(path.with_suffix(".json"), Labels(boxes, complete=True))
    colors = None if sample.colors is None else np.rint(sample.colors[finite]).clip(0, 255).astype(np.uint8)
    write_ply(path, sample.points[finite].astype(np.float32), colors)  # last: it marks the scan as done
    return sample.unboxed


def _check_counts(counts: dict[str, int], dataset: str) -> None:
    for part, count in counts.items():
        if part == UNSPLIT:
            logger.warning("%d scans are in no split; the benchmarks need %s", count, SPLIT_LISTS[dataset])
        elif count != (official := OFFICIAL_COUNTS[dataset][part.partition("-")[0]]):
            logger.warning("%s has %d scans where the full data set has %d", part, count, official)
