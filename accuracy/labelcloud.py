"""Does a labelCloud project that was edited in the studio open in labelCloud's own reader?

    pip install --no-deps --target reader/ labelCloud==1.1.1
    python -m accuracy.labelcloud DATA/projects/labelcloud reader/

labelCloud is GPL and needs an older numpy, so it is no dependency. Its reader runs in another process, with
stand-ins for the libraries of its window.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scipy.spatial import KDTree

from fewbox import Detector
from fewbox.studio.editor import Editor
from fewbox.studio.opened import OpenScans
from fewbox.studio.project import Project
from fewbox.studio.teacher import Teacher

READER = """
import json, sys
from pathlib import Path
from unittest.mock import MagicMock
sys.path.insert(0, sys.argv[1])
for name in "OpenGL OpenGL.GL PyQt5 PyQt5.QtGui PyQt5.QtWidgets open3d pkg_resources".split():
    sys.modules[name] = MagicMock()
from labelCloud.control.label_manager import LabelConfig, LabelManager
boxes = LabelManager().import_labels(Path(sys.argv[2]))
assert all(box.get_classname() in LabelConfig().get_classes() for box in boxes), "a class is not listed"
print(json.dumps([[box.get_classname(), box.get_vertices().tolist()] for box in boxes]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path, help="it is copied, not changed")
    parser.add_argument("reader", type=Path, help="the folder that holds the package labelCloud")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(options.project, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        editor = Editor(Teacher(OpenScans(Project(folder), "auto", "auto"), Detector.load(), None), 1.0)
        file = editor.project.files[0]
        old = editor.annotations(file)[0]
        row = editor.upright(file, old)
        changed = editor.reshape(file, old, row * [1, 1, 1, 1.2, 1, 0.8, 1] + [0, 0, 0, 0, 0, 0, 0.4])
        editor.rename(file, editor.paste(file, changed.box), "a new class")
        editor.add(file, row[:3], "clicked", force=True)
        editor.set_complete(file, True)
        ours = editor.project.read(file).boxes
        command = [sys.executable, "-c", READER, str(options.reader.resolve()), str(file.path)]
        names, corners = zip(*json.loads(subprocess.check_output(command, cwd=folder)), strict=True)
    gap = max(KDTree(theirs).query(own)[0].max() for theirs, own in zip(corners, ours.corners, strict=True))
    print(f"labelCloud reads {', '.join(names)}; corners differ by at most {gap:.1e}")
    sys.exit(list(names) != list(ours.labels) or bool(gap > 1e-6))


if __name__ == "__main__":
    main()
