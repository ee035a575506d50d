import re
from graphlib import TopologicalSorter
from pathlib import Path

import fewbox

PACKAGES = ("cli", "common", "detections", "detector", "io", "tracking", "workflows")


def test_no_module_imports_itself_through_others():
    """Imports inside functions, and those for type checking, count too."""
    root = Path(fewbox.__file__).parent
    files = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }
    graph = {name: set() for name in files if name.partition(".")[0] in PACKAGES}
    for name, imported in graph.items():
        for module, items in re.findall(
            r"from fewbox\.(\S+) import (\([^)]*\)|.*)", files[name].read_text("utf-8")
        ):
            submodules = (f"{module}.{item}" for item in re.findall(r"\w+", items.partition("#")[0]))
            imported.update(one if one in files else module for one in submodules)
    assert "io.names" in graph["io.folder"]
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()  # it raises on a cycle
