"""How long the studio keeps a person waiting, in headless Chromium.

    python -m speed.studio [--points 5000000]

`speed.clicks` measures how good the clicked boxes are.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.scans import write_ply
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.studio.app import Studio
from fewbox.studio.editor import Editor
from speed.clicks import point_to_click
from speed.studio_page import StudioPage, chromium, new_page

CLICKS = 8


def write_scan(path: Path, setting: str, count: int) -> Boxes:
    """A simulated scan, made up to `count` points by repeating its own with a few millimetres of noise."""
    settings = SimulationSettings(points=min(count, 500_000), setting=setting, sensor="fused")
    scenes = (simulate_scene(seed, settings) for seed in itertools.count())
    scene = next(scene for scene in scenes if len(scene.boxes) >= 5)
    points = np.resize(scene.points, (count, 3))
    extra = points[len(scene.points) :]
    extra += np.random.default_rng(0).normal(0, 0.003 / scene.scale, extra.shape)
    write_ply(path, points)
    return scene.boxes


def measure(folder: Path, targets: Boxes) -> None:
    studio, rng = Studio(folder, port=0), np.random.default_rng(0)
    try:
        with chromium() as browser:
            page, started = new_page(browser, 1280, 720), time.perf_counter()
            tab = StudioPage(page, studio)
            print(f"  page asked for to scan on screen: {time.perf_counter() - started:.1f} s")
            editor, file = Editor(studio.teacher, 1.0), studio.project.files[0]
            largest = np.argsort(-targets.size.prod(1))[:CLICKS]
            points = [point_to_click(editor.scans.open(file), targets, index, rng) for index in largest]
            tab["class"].fill("thing")
            on_screen = [seconds_to_show(tab, point) for point in points]
        saved = []
        for point in points:
            started = time.perf_counter()
            editor.add(file, point, "thing", force=True)
            saved.append(time.perf_counter() - started)
            editor.undo()
    finally:
        studio.close()
    for name, seconds in (("click to box saved, no browser", saved), ("click to box on screen", on_screen)):
        print(f"  {name}: median {1000 * np.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def seconds_to_show(tab: StudioPage, point: np.ndarray) -> float:
    """By the page's own clock, from the button's release to the end of the frame that draws the saved box."""
    x, y = tab.pixel_of(point)
    tab.page.evaluate(
        """() => { window.waited = new Promise(done => addEventListener("pointerup", ({ timeStamp }) => {
            const scene = document.getElementById("scene");
            const finish = () => done(performance.now() - timeStamp);
            new MutationObserver(() => scene.dataset.drawn === "1" && setTimeout(finish))
                .observe(scene, { attributes: true });
        }, { once: true, capture: true })) }"""
    )
    tab.page.keyboard.down("Shift")
    tab.page.mouse.click(x, y)
    tab.page.keyboard.up("Shift")
    milliseconds = tab.page.evaluate("window.waited")
    tab.press("undo")
    tab.page.wait_for_timeout(300)  # as a person aims at the next object
    return milliseconds / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=5_000_000, help="of the large scan")
    for setting, count in (("tabletop", 40_000), ("room", parser.parse_args().points)):
        print(f"{setting}, {count:,} points", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), write_scan(Path(folder, "scan.ply"), setting, count))


if __name__ == "__main__":
    main()
