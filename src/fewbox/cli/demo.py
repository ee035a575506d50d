"""fewbox demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewbox.cli.folders import folder_name
from fewbox.cli.progress_bar import progress_bar


def demo(
    out: Annotated[Path, Option(callback=folder_name, help="For scans and pictures.")] = Path("fewbox-demo"),
) -> None:
    """Teach a new kind of object from three boxes, and find it in other simulated rooms."""
    from fewbox.demo import EXAMPLES, KIND, ROOMS, run_demo

    with progress_bar() as progress:
        scores = run_demo(out, progress)
    print(f"Taught {KIND} from {EXAMPLES} boxes. In {ROOMS} other rooms:")
    print(f"AP25 {scores.ap(0.25):.1f}, AP50 {scores.ap(0.5):.1f}")
    print(f"Pictures: {out / 'room*.png'}")
