"""fewbox teach"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.options import Device, Model, Seed, Units, Up
from fewbox.cli.progress_bar import progress_bar


def teach(
    folder: Annotated[Path, Argument(help="Scans with a few labelled boxes.")],
    out: Annotated[Path, Option(help="The new model file, such as mine.safetensors.")],
    model: Model = None,
    instant: Annotated[bool, Option("--instant", help="Skip the fine-tune: seconds, not a minute.")] = False,
    steps: Annotated[int | None, Option(min=1, help="Steps of the fine-tune, for each scale.")] = None,
    seed: Seed = 0,
    up: Up = "auto",
    units: Units = "auto",
    device: Device = "auto",
) -> None:
    """Add the classes labelled in a folder to a model."""
    from fewbox.detector import Detector
    from fewbox.model.file import check_model_path

    check_model_path(out)
    with progress_bar() as progress:
        taught = Detector.load(model, device).teach(folder, instant, steps, seed, up, units, progress)
    taught.save(out)
    print(out)
