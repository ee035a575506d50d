"""fewbox train"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.allocator import keep_freed_memory
from fewbox.cli.options import Device, Seed, Units, Up
from fewbox.cli.progress_bar import progress_bar
from fewbox.cli.runs import BatchSize, Passes, RunFolder, Workers, started_run
from fewbox.errors import FewboxError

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
    from fewbox.training.folder import LabelledFolder
    from fewbox.training.from_scratch import PAPERS, train_from_scratch
    from fewbox.training.run import save_result

    if shots and not novel:
        raise FewboxError("--shots needs --novel, to say which classes keep so few boxes")
    if research := method not in PAPERS or backbone != "compact" or bool(novel):
        from fewbox.research.methods import parse_method

        chosen = parse_method(method)
    data = LabelledFolder(folder, up, units)
    with progress_bar() as progress:
        data.check_scans(progress)
    keep_freed_memory(of_any_size=backbone == "pointnet2")  # its tensors are large
    with started_run(out, seed, device, workers) as run:
        if research:
            submodel = chosen.train(
                data, novel.split(","), shots or DEFAULT_SHOTS, backbone, scenes, batch, run
            )
        else:
            submodel = train_from_scratch(data, method, scenes, batch, run)
        model = save_result([submodel], run)
    print(model)
