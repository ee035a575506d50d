import pytest
import torch

from fewbox.common.progress import silent
from fewbox.research.data import BenchmarkFolder
from fewbox.research.fs_sim import make_fs_sim
from fewbox.research.methods import parse_method
from fewbox.research.splits import find_split
from fewbox.research.task import Task


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    """Twenty simulated frames, with one shot of each of four novel classes."""
    folder, split = tmp_path_factory.mktemp("frames"), find_split("fs-sim")
    make_fs_sim(folder, 20, 1, silent)
    return Task(BenchmarkFolder(folder / "train"), range(20), split.classes, split.novel, 1, 0)


@pytest.fixture
def job_of(task, few_seeds):
    torch.manual_seed(0)

    def job_of(method, passes=4, batch=2, backbone="compact", source="sim"):
        # A step of Muon takes a CPU half a second.
        return parse_method(f"{method}:optimiser=adamw").job(task, source, backbone, passes, batch)

    return job_of
