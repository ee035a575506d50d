"""fewbox pretrain"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewbox.cli.options import Device, Seed
from fewbox.cli.runs import BatchSize, Passes, RunFolder, Workers, started_run


def pretrain(
    out: RunFolder,
    scenes: Passes = 200_000,
    outdoors: Annotated[
        bool, Option("--outdoors", help="Train the network for lidar outdoors, not that for indoors.")
    ] = False,
    meshes: Annotated[Path | None, Option(help="Meshes that add to the simulator's own shapes.")] = None,
    batch: BatchSize = 16,
    repeats: Annotated[int, Option("--echoes", min=1, help="Passes over each simulated scene.")] = 4,
    rate: Annotated[
        float | None, Option(min=1e-7, max=0.1, help="The highest learning rate. Default: by the batch size.")
    ] = None,
    refiners: Annotated[
        str | None,
        Option(help="The prototype modules: none, proto, ae or vae. Default: the model's, or proto."),
    ] = None,
    model: Annotated[
        Path | None, Option(help="A base model to train further, in place of a new one.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    workers: Workers = None,
) -> None:
    """Train a base model on simulated scans, as the bundled one was."""
    from fewbox.model.file import load_model
    from fewbox.simulate import SimulationSettings
    from fewbox.training import pretrain as pretraining

    submodels = () if model is None else load_model(model)
    simulation = SimulationSettings(setting="outdoors" if outdoors else "mix", meshes=meshes)
    with started_run(out, seed, device, workers) as run:
        trained = pretraining.pretrain(simulation, refiners, submodels, scenes, batch, repeats, rate, run)
    print(trained)
