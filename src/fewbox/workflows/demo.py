"""The whole job on simulated scans: label three boxes of a kind that the model never saw, find the rest."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fewbox import metrics
from fewbox.common.atomic import write_text
from fewbox.common.progress import Progress
from fewbox.common.thresholds import AP_MIN_SCORE, DEFAULT_MIN_SCORE
from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import read_scan, write_ply
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.view.picture import save_picture

EXAMPLES, PICTURES = 3, 4
MARKER_FILE = "made-by-fewbox-demo.txt"


class Place(NamedTuple):
    name: str
    kind: str
    scans: int
    settings: SimulationSettings


PLACES = (
    Place("room", "piano", 20, SimulationSettings(points=40_000, setting="room")),
    Place("street", "tractor", 10, SimulationSettings(setting="street", sensor="spinning", beam_step=0.4)),
)


def run_demo(out: Path, progress: Progress) -> list[metrics.Scores]:
    """Writes the scans, the taught model, its detections and pictures into `out`. Scores each of PLACES."""
    _claim(out)
    for place in PLACES:
        for number in range(EXAMPLES):
            scene, path = _scene(place, number, "train"), out / "labelled" / f"{place.name}{number}.ply"
            _save(path, scene)
            write_labels(path.with_suffix(".json"), Labels(scene.boxes[scene.boxes.labels == place.kind][:1]))
    detector = Detector.load().teach(out / "labelled", progress=progress)
    detector.save(out / "taught.safetensors")
    return [_find_the_rest(detector, place, out, progress) for place in PLACES]


def _find_the_rest(detector: Detector, place: Place, out: Path, progress: Progress) -> metrics.Scores:
    targets, found = [], []
    for number in range(place.scans):
        scene, name = _scene(place, EXAMPLES + number, "test"), f"{place.name}{number:02}"
        path = out / f"{place.name}s" / f"{name}.ply"
        scan = _save(path, scene)
        targets.append(scene.boxes[scene.boxes.labels == place.kind])
        write_labels(path.with_suffix(".json"), Labels(targets[-1], complete=True))
        found.append(boxes := detector.detect(scan, AP_MIN_SCORE, classes=[place.kind]))
        confident = boxes[boxes.certainty >= DEFAULT_MIN_SCORE]
        write_labels(out / "found" / f"{name}.json", Labels(confident, reviewed=False))
        if number < PICTURES:
            save_picture(out / f"{name}.png", scan, confident)
        progress(f"Searching {place.name}s", number + 1, place.scans)
    return metrics.score(targets, found)


def _claim(out: Path) -> None:
    if out.is_dir() and any(out.iterdir()) and not (out / MARKER_FILE).exists():
        raise FewboxError(f"{out}: holds other files; give --out a new folder")
    write_text(out / MARKER_FILE, "`fewbox demo` writes over the files here.\n")


def _scene(place: Place, seed: int, shapes: str) -> Scene:
    return simulate_scene(seed, replace(place.settings, featured=(place.kind,), shapes=shapes))


def _save(path: Path, scene: Scene) -> Scan:
    write_ply(path, scene.points)
    return read_scan(path)
