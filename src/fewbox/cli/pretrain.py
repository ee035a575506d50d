"""fewbox pretrain"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from fewbox.cli.options import Device, Seed
from fewbox.cli.runs import BatchSize, Passes, RunFolder, Workers, started_run


def pretrain(
    out: RunFolder,
    scenes: Passes = 200_000,
    meshes: Annotated[Path | None, Option(help="Meshes that add to the simulator's own shapes.")] = None,
    batch: BatchSize = 16,
    echoes: Annotated[int, Option(min=1, help="Passes over each simulated scene.")] = 4,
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
    from fewbox.model_file import load_model
    from fewbox.nn.settings import NetworkSettings
    from fewbox.simulate import SimulationSettings
    from fewbox.training import pretrain as pretraining

    base = None if model is None else load_model(model)[0]
    settings = NetworkSettings() if base is None else base.network.settings
    if refiners:
        settings = replace(settings, seed_refiner=refiners, proposal_refiner=refiners)  # type: ignore[arg-type]
    simulation = SimulationSettings(meshes=meshes)
    with started_run(out, seed, device, workers) as run:
        trained = pretraining.pretrain(simulation, settings, base, scenes, batch, echoes, run)
    print(trained)
