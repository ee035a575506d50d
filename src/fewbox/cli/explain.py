"""`fewbox explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.folders import folder_name
from fewbox.cli.options import Device, Model, Units, Up
from fewbox.cli.progress_bar import progress_bar


def explain(
    folder: Annotated[Path, Argument(help="Labelled scans for the model to look at.")],
    out: Annotated[Path, Option(callback=folder_name, help="Folder for the pictures.")],
    model: Model = None,
    scans: Annotated[int, Option(min=1, help="The most scans to look at.")] = 200,
    up: Up = "auto",
    units: Units = "auto",
    device: Device = "auto",
) -> None:
    """Draw what a model's prototypes have learned, as the papers' figures do."""
    from fewbox.detector import Detector
    from fewbox.research import explain as figures
    from fewbox.training.folder import LabelledFolder

    data = LabelledFolder(folder, up, units)
    # Of a taught model's networks, the newest of those that know most of the folder's classes.
    submodels = reversed(Detector.load(model, device).submodels)
    submodel = max(submodels, key=lambda submodel: len(set(submodel.shown) & set(data.classes)))
    with progress_bar() as progress:
        paths = figures.explain(submodel, data, out, scans, progress)
    print(*paths, sep="\n")
