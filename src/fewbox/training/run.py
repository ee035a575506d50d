"""The end of a training run."""

from collections.abc import Sequence
from pathlib import Path

from fewbox.lesson import Lesson
from fewbox.model_file import save_model
from fewbox.training.loop import Run
from fewbox.training.ranks import rank_and_count

MODEL_NAME = "model.safetensors"


def save_result(lessons: Sequence[Lesson], run: Run) -> Path:
    """Gives the path of the model, in the run's folder."""
    assert run.folder is not None
    if rank_and_count()[0] == 0:
        save_model(run.folder / MODEL_NAME, lessons)
    return run.folder / MODEL_NAME
