"""The end of a training run."""

from collections.abc import Sequence
from pathlib import Path

from fewbox.model.file import save_model
from fewbox.model.submodel import Submodel
from fewbox.training.loop import Run
from fewbox.training.ranks import rank_and_count

MODEL_NAME = "model.safetensors"


def save_result(submodels: Sequence[Submodel], run: Run) -> Path:
    """Gives the path of the model, in the run's folder."""
    assert run.folder is not None
    if rank_and_count()[0] == 0:
        save_model(run.folder / MODEL_NAME, submodels)
    return run.folder / MODEL_NAME
