"""Takes the README's picture: the studio on a simulated room, after one click and a short Teach.

python -m speed.studio_picture docs/images/studio.jpg [--seed N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from fewbox.io.scans import write_ply
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.studio.app import Studio
from speed.clicks import point_to_click
from speed.studio_page import StudioPage, chromium, new_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=60)
    options = parser.parse_args()
    settings = SimulationSettings(points=150_000, setting="room", sensor="fused", featured=("chair", "table"))
    room = simulate_scene(options.seed, settings)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        write_ply(Path(folder, "room.ply"), room.points)
        studio = Studio(folder, port=0, steps=options.steps)
        tab = StudioPage(new_page(browser, 1400, 800), studio)
        tab.type("class", "chair")
        chairs = room.boxes[room.boxes.labels == "chair"]
        opened = studio.teacher.scans.open(studio.project.files[0])
        tab.click(point_to_click(opened, chairs, 0, np.random.default_rng(0)))
        tab.press("teach")
        studio.teacher.wait()
        tab.wait_for("job", "fine-tuned result")
        tab.page.wait_for_timeout(2000)  # for the detections to arrive
        tab.page.screenshot(path=options.out, quality=88)
        studio.close()


if __name__ == "__main__":
    main()
