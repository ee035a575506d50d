import subprocess
import sys

import torch
from safetensors.torch import load_file

# Batches go to the ranks in turn, so the second rank never sees a box.
SCRIPT = """
import os, sys
import numpy as np, torch
from safetensors.torch import save_file
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import Scene
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.ranks import joined_ranks
from fewbox.training.sources import EpochBatches
from fewbox.training.windows import window

points = np.random.default_rng(0).uniform(-1, 1, (3000, 3)).astype(np.float32)
labelled = Boxes.from_rows([0, 0, 0, 1.8, 1.8, 1.8, 0], ["cloud"])
scenes = [Scene("cloud", points, boxes) for boxes in (labelled, Boxes.empty())]
sources = [EpochBatches([scene], {"cloud": 0}, 2, 0, window) for scene in scenes]
with joined_ranks(torch.device("cpu")):
    torch.manual_seed(0)
    network = Network(NetworkSettings(), 1)
    train(Stage("test", DetectionObjective(network), lambda number: sources[number % 2](number), 6), Run())
    save_file(network.state_dict(), f"{sys.argv[1]}/{os.environ['RANK']}.safetensors")
"""


def test_two_processes_end_with_equal_weights_and_banks(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    subprocess.run([*torchrun, *meeting, tmp_path / "job.py", tmp_path], check=True, timeout=240)
    first, second = (load_file(tmp_path / f"{rank}.safetensors") for rank in range(2))
    assert second["classifier.bank.updates"].item() == 3
    assert second["seed_refiner.bank.updates"].sum() > 0
    for name, value in first.items():
        assert torch.equal(value, second[name]) or ".running_" in name, name
