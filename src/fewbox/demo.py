"""The whole job on simulated rooms: label three boxes of a kind that the model never saw, find the rest."""

from pathlib import Path

from fewbox import metrics
from fewbox.atomic import write_text
from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import read_scan, write_ply
from fewbox.progress import Progress
from fewbox.simulate import HELD_OUT_KINDS, SimulationSettings, simulate_scene
from fewbox.thresholds import AP_MIN_SCORE, DEFAULT_MIN_SCORE
from fewbox.view.picture import save_picture

KIND = HELD_OUT_KINDS[0]
EXAMPLES, ROOMS, PICTURES = 3, 20, 4
MARK = "made-by-fewbox-demo.txt"


def run_demo(out: Path, progress: Progress) -> metrics.Scores:
    """Writes the scans, the taught model, its detections and pictures into `out`."""
    _claim(out)
    for number in range(EXAMPLES):
        room = _room(number, "train")
        _save(out / "labelled" / f"example{number}.ply", room)
        write_labels(
            out / "labelled" / f"example{number}.json", Labels(room.boxes[room.boxes.labels == KIND][:1])
        )
    detector = Detector.load().teach(out / "labelled", progress=progress)
    detector.save(out / "taught.safetensors")

    truth, found = [], []
    for number in range(ROOMS):
        room, name = _room(EXAMPLES + number, "test"), f"room{number:02}"
        scan = _save(out / "rooms" / f"{name}.ply", room)
        truth.append(room.boxes[[label in detector.classes for label in room.boxes.labels]])
        write_labels(out / "rooms" / f"{name}.json", Labels(truth[-1], complete=True))
        found.append(boxes := detector.detect(scan, AP_MIN_SCORE))
        assert boxes.scores is not None
        sure = boxes[boxes.scores >= DEFAULT_MIN_SCORE]
        write_labels(out / "found" / f"{name}.json", Labels(sure, reviewed=False))
        if number < PICTURES:
            save_picture(out / f"{name}.png", scan, sure)
        progress("Finding the rest", number + 1, ROOMS)
    return metrics.score(truth, found, [KIND])


def _claim(out: Path) -> None:
    if out.is_dir() and any(out.iterdir()) and not (out / MARK).exists():
        raise FewboxError(f"{out}: holds other files; give --out a new folder")
    write_text(out / MARK, "`fewbox demo` writes over the files here.\n")


def _room(seed: int, shapes: str) -> Scene:
    settings = SimulationSettings(points=40_000, setting="room", featured=(KIND,), shapes=shapes)
    return simulate_scene(seed, settings)


def _save(path: Path, room: Scene) -> Scan:
    write_ply(path, room.points)
    return read_scan(path)
