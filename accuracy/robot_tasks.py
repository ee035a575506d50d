"""What the measurements for robots share: their options, and a model taught from five boxes a class."""

import argparse
import logging
import os
from dataclasses import replace
from pathlib import Path

from accuracy.tasks import Task, read_labelled
from fewbox import Detector


def make_parser(description: str | None) -> argparse.ArgumentParser:
    logging.disable(logging.WARNING)
    parser, data = argparse.ArgumentParser(description=description), os.environ.get("FEWBOX_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="the real scans")
    parser.add_argument("--model", type=Path, help="the base model (default: the bundled one)")
    parser.add_argument("--fine-tune", action="store_true", help="teach in full, and not instantly")
    return parser


def taught(options: argparse.Namespace, name: str, classes: tuple[str, ...]) -> Detector:
    """From the pool of the real set `name`."""
    shots = Task(read_labelled(options.data / name / "pool"), {}, classes).draw_shots(5, 0)
    shots = [(replace(scan, colors=None, intensity=None), labels) for scan, labels in shots]
    return Detector.load(options.model, "cpu").teach(shots, not options.fine_tune, up="z", units="m")
