"""fewbox demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewbox.cli.folders import folder_name
from fewbox.cli.progress_bar import progress_bar


def demo(
    out: Annotated[Path, Option(callback=folder_name, help="For scans and pictures.")] = Path("fewbox-demo"),
) -> None:
    """Teach two new kinds of object from three boxes each, and find them in simulated rooms and streets."""
    from fewbox.workflows.demo import EXAMPLES, PLACES, run_demo

    with progress_bar() as progress:
        results = run_demo(out, progress)
    for place, scores in zip(PLACES, results, strict=True):
        print(f"Taught {place.kind} from {EXAMPLES} boxes. In {place.scans} other {place.name}s:")
        print(f"AP25 {scores.ap(0.25):.1f}, AP50 {scores.ap(0.5):.1f}")
    print(f"Pictures: {out / '*.png'}")
