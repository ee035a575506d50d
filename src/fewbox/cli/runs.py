"""What the commands that train share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fewbox.cli.folders import folder_name
from fewbox.cli.progress_bar import progress_bar

if TYPE_CHECKING:
    from fewbox.training.loop import Run

RunFolder = Annotated[
    Path, Option(callback=folder_name, help="Folder for the model, checkpoints and log. Run again to resume.")
]
Passes = Annotated[int, Option(min=1, help="Scene passes in all.")]
BatchSize = Annotated[int, Option(min=2, help="Scenes a step, in each process.")]
Workers = Annotated[
    int | None, Option(min=0, help="Processes that prepare scenes. Default: none on a CPU, else a core each.")
]


@contextmanager
def started_run(out: Path, seed: int, device: str, workers: int | None) -> Iterator["Run"]:
    import os

    from fewbox.common.cores import loader_workers, usable_cores
    from fewbox.common.devices import pick_device
    from fewbox.training.loop import Run
    from fewbox.training.ranks import joined_ranks

    with joined_ranks(pick_device(device)) as own, progress_bar() as progress:
        if workers is None:
            cores = usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
            workers = loader_workers(own.type, cores)
        yield Run(out, seed=seed, device=own, workers=workers, progress=progress)
