from pathlib import Path

import pytest
import torch

from fewbox.training.checkpoints import Checkpoint

MAPS = Path("/proc/self/maps")


@pytest.mark.skipif(not MAPS.exists(), reason="only Linux lists the files that a process maps")
def test_a_restored_checkpoint_is_not_left_mapped(tmp_path):
    """Windows could not replace it."""
    module = torch.nn.Linear(2, 2)
    optimiser = torch.optim.SGD(module.parameters(), 0.1, momentum=0.9)
    module(torch.ones(2)).sum().backward()
    optimiser.step()
    checkpoint = Checkpoint(tmp_path / "stage.safetensors", "run", module, [optimiser])
    checkpoint.save(7)
    assert checkpoint.restore() == 7
    assert str(checkpoint.path) not in MAPS.read_text()
