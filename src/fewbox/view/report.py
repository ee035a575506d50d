"""Where a detector goes wrong: precision-recall curves, and pictures of its worst misses and false alarms."""

import html
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from fewbox.common.atomic import utf8
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import find_frame
from fewbox.io.folder import ScanFile
from fewbox.metrics import THRESHOLDS, Scores, overlaps
from fewbox.view.curves import save_curves
from fewbox.view.picture import save_close_up
from fewbox.view.saving import MARK, check_replaceable, new_drawing
from fewbox.view.style import BACKGROUND, FAINT_INK, INK, Palette, hex_color

logger = logging.getLogger(__name__)

WORST = 6  # pictures of each kind of mistake
_KINDS = {"miss": "Worst misses", "false-alarm": "Worst false alarms"}
_STYLE = f"""
body {{ margin: 24px auto; max-width: 1240px; padding: 0 16px; font: 15px system-ui, sans-serif;
  background: {hex_color(BACKGROUND)}; color: {hex_color(INK)}; }}
th, td {{ padding: 3px 24px 3px 0; text-align: right; }} tr > :first-child {{ text-align: left; }}
img {{ max-width: 100%; }} p, figcaption {{ color: {hex_color(FAINT_INK)}; overflow-wrap: anywhere; }}
figure {{ display: inline-block; width: 400px; margin: 0 8px 20px 0; vertical-align: top; }}
"""


@dataclass(frozen=True)
class Mistake:
    kind: str  # a key of _KINDS
    scan: int
    box: int  # among the scan's labels for a miss, among its detections for a false alarm
    severity: tuple[float, ...]
    description: str


def save_report(
    folder: str | Path,
    scans: Sequence[ScanFile],
    found: Sequence[Boxes],
    targets: Sequence[Boxes],
    scores: Scores,
    up: str = "auto",
    units: str = "auto",
    caveat: str = "",
) -> Path:
    """Writes `index.html`, which it returns, and its pictures. The three lists run in parallel."""
    folder, palette = Path(folder), Palette(scores.classes)
    check_replaceable(folder / "index.html")
    save_curves(folder / "precision-recall.png", scores, palette)
    pictured = {
        f"{kind}-{rank}.png": mistake
        for kind, mistakes in worst_mistakes(scores, found, targets).items()
        for rank, mistake in enumerate(mistakes, 1)
    }
    unread = set()
    for index, names in groupby(
        sorted(pictured, key=lambda name: pictured[name].scan), lambda n: pictured[n].scan
    ):
        try:
            scan = scans[index].read_scan()
            frame = find_frame(scan, up, units, targets[index])
        except FewboxError as error:
            logger.warning("no pictures of %s", error)
            unread.add(index)
            continue
        for name in names:
            mistake, boxes = pictured[name], found[index]
            shown = boxes.certainty >= DEFAULT_MIN_SCORE
            if mistake.kind == "false-alarm":
                shown[mistake.box] = True
            focus = (targets[index] if mistake.kind == "miss" else boxes)[[mistake.box]]
            save_close_up(folder / name, scan, frame, focus, boxes[shown], targets[index], palette)
    pictured = {name: mistake for name, mistake in pictured.items() if mistake.scan not in unread}
    with new_drawing(folder / "index.html", ".html") as file:
        file.write(utf8(_page(scores, pictured, scans, caveat)))
    return folder / "index.html"


def worst_mistakes(
    scores: Scores, found: Sequence[Boxes], targets: Sequence[Boxes]
) -> dict[str, list[Mistake]]:
    """Misses are the worse the lower the score that finds them; false alarms, the higher their score."""
    mistakes = [
        mistake
        for scan, both in enumerate(zip(found, targets, strict=True))
        for mistake in _mistakes(scores, scan, *both)
    ]
    mistakes.sort(key=lambda mistake: mistake.severity, reverse=True)
    return {kind: [mistake for mistake in mistakes if mistake.kind == kind][:WORST] for kind in _KINDS}


def _mistakes(scores: Scores, scan: int, found: Boxes, targets: Boxes) -> Iterator[Mistake]:
    matches, certainty = scores.matches(scan), found.certainty
    found_at = np.zeros(len(targets))
    found_at[matches.label[matches.hit]] = certainty[matches.hit]
    missed = np.flatnonzero(found_at < DEFAULT_MIN_SCORE)
    for box in missed[np.argsort(found_at[missed], kind="stable")[:WORST]]:
        description = (
            "not found at any score" if matches.missed[box] else f"found only at score {found_at[box]:.2f}"
        )
        yield Mistake(
            "miss",
            scan,
            box,
            (-found_at[box], targets.size[box].prod()),
            f"{targets.labels[box]}: {description}",
        )
    scored = np.array([name in scores.classes for name in found.labels], bool)
    false = np.flatnonzero(scored & ~matches.hit & ~matches.ignored)
    for box in false[np.argsort(-certainty[false], kind="stable")[:WORST]]:
        overlap = overlaps(found[[box]], targets)[0]
        if matches.iou[box] > THRESHOLDS[0]:
            description = "a second box on one object"
        elif overlap.max(initial=0) > THRESHOLDS[0]:
            description = f"it is labelled {targets.labels[overlap.argmax()]}"
        else:
            description = (
                f"a poor fit, IoU {matches.iou[box]:.2f}"
                if matches.iou[box] > 0.05
                else "nothing is labelled there"
            )
        yield Mistake(
            "false-alarm",
            scan,
            box,
            (certainty[box],),
            f"{found.labels[box]} {certainty[box]:.2f}: {description}",
        )


def _page(scores: Scores, pictured: dict[str, Mistake], scans: Sequence[ScanFile], caveat: str) -> str:
    def row(tag: str, *cells: object) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    headings, *classes, means = scores.table()
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>fewbox report</title>',
        f'<meta name="generator" content="{MARK}">',
        f"<style>{_STYLE}</style><h1>Detections in {len(scans)} scans</h1><table>",
        row("th", *headings),
        *(row("td", *cells) for cells in classes),
        row("th", *means),
    ]
    lines.append(f"</table><p><strong>{html.escape(caveat)}.</strong></p>" if caveat else "</table>")
    lines.append('<img src="precision-recall.png" alt="Precision against recall for each class">')
    lines.append(f"<p>Each mistake, at IoU {THRESHOLDS[0]}, is red. Other labels are dashed in white.</p>")
    for kind, title in _KINDS.items():
        figures = [
            f'<figure><img src="{name}" alt=""><figcaption>'
            f"{html.escape(f'{scans[mistake.scan].path.name} · {mistake.description}')}</figcaption></figure>"
            for name, mistake in pictured.items()
            if mistake.kind == kind
        ]
        lines += [f"<h2>{title}</h2>", "".join(figures) or "<p>None.</p>"]
    return "\n".join(lines)
