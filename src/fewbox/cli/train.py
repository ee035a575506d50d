"""fewbox train"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.options import Device, Seed, Units, Up
from fewbox.cli.progress_bar import progress_bar
from fewbox.cli.runs import BatchSize, Passes, RunFolder, Workers, started_run

METHOD_HELP = "votenet, protovote, pvae or a comparison method, then any settings: pvae:bank_size=64."
DEFAULT_SHOTS = 5


def train(
    folder: Annotated[Path, Argument(help="Scans with every object labelled.")],
    out: RunFolder,
    method: Annotated[str, Option(help=METHOD_HELP)] = "protovote",
    backbone: Annotated[str, Option(help="compact, or pointnet2 for the papers' own network.")] = "compact",
    scenes: Passes = 20_000,
    novel: Annotated[str, Option(help="Classes that keep only --shots boxes each, such as bed,sofa.")] = "",
    shots: Annotated[int | None, Option(min=1, help="Boxes of each novel class. Default: 5.")] = None,
    batch: BatchSize = 8,
    seed: Seed = 0,
    up: Up = "auto",
    units: Units = "auto",
    device: Device = "auto",
    workers: Workers = None,
) -> None:
    """Train a new model from scratch on a fully labelled folder."""
    from dataclasses import replace

    from fewbox.errors import FewboxError
    from fewbox.research.methods import parse_method
    from fewbox.research.recipe import follow
    from fewbox.research.task import Task, find_classes
    from fewbox.training.folder import LabelledFolder
    from fewbox.training.run import save_result

    chosen = parse_method(method)
    if shots and not novel:
        raise FewboxError("--shots needs --novel, to say which classes keep so few boxes")
    data = LabelledFolder(folder, up, units)
    with progress_bar() as progress:
        data.check_scans(progress)
    few = find_classes(data, [name for name in novel.split(",") if name.strip()])
    task = Task(data, range(len(data.files)), data.classes, few, shots or DEFAULT_SHOTS, seed)
    job = chosen.job(task, "folder", backbone, scenes, batch)
    with started_run(out, seed, device, workers) as run:
        submodel, _ = follow(chosen.recipe, job, replace(run, fingerprint=chosen.name))
        model = save_result([submodel], run)
        task.save_manifest(out)
    print(model)
