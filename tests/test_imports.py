import ast
import subprocess
import sys
from pathlib import Path

import fewbox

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
