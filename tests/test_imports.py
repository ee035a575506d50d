import ast
import subprocess
import sys
from pathlib import Path

import fewbox
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply

# docs/architecture.md, from the top.
LAYERS = [
    "__init__ __main__ cli studio",
    "research",
    "workflows",
    "detector detections tracking",
    "teaching",
    "training",
    "model",
    "simulate view io metrics",
    "nn",
    "geometry",
    "ops",
    "common errors",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("fewbox."))


def test_imports_point_down():
    root = Path(fewbox.__file__).parent
    upward = [
        f"{path.relative_to(root)} imports {part}"
        for path in root.rglob("*.py")
        for part in imported_parts(path)
        if DEPTH.get(part, 0) < DEPTH[path.relative_to(root).parts[0].removesuffix(".py")]
    ]
    assert not upward


def test_help_waits_for_no_heavy_library():
    script = "import sys, fewbox.cli; print(*{'torch', 'numba', 'scipy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_teaching_detecting_and_default_training_load_no_research(block_scene, tmp_path):
    scene = block_scene(0)
    write_ply(tmp_path / "a.ply", scene.points)
    write_labels(tmp_path / "a.json", Labels(scene.boxes))
    script = """
import sys
from fewbox import Detector
from fewbox.cli import app
assert len(Detector.load().teach(".", steps=1, up="z", units="m").detect("a.ply", 0, up="z", units="m"))
app("train . --out run --scenes 2 --batch 2 --up z --units m".split(), standalone_mode=False)
print([name for name in sys.modules if name.startswith("fewbox.research")])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert printed.split() == [str(Path("run/model.safetensors")), "[]"]
