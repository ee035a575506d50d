"""A stage's weights and optimiser state, as one safetensors file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import nn
from torch.optim import Optimizer

from fewbox.common.atomic import atomic_write
from fewbox.io.reading import Refusal, reading


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # of the data and options, so that another command never continues this run
    module: nn.Module
    optimisers: Sequence[Optimizer]

    def save(self, step: int) -> None:
        tensors = {f"module/{name}": value for name, value in self.module.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{index}/{name}": value for name, value in state.items()}
        copies = {name: value.detach().to("cpu", copy=True).contiguous() for name, value in tensors.items()}
        with atomic_write(self.path) as file:
            file.write(save(copies, {"step": str(step), "fingerprint": self.fingerprint}))

    def restore(self) -> int:
        """Load what was saved, if anything, and give the number of steps that it had taken."""
        if not self.path.exists():
            return 0
        with reading(self.path, "a checkpoint"), safe_open(self.path, "pt") as file:
            notes = file.metadata()
            if notes["fingerprint"] != self.fingerprint:
                raise Refusal("it is from a run with other data or options; choose another --out")
            weights, states = {}, [optimiser.state_dict() for optimiser in self.optimisers]
            for key in file.keys():  # noqa: SIM118
                # The tensor maps the file, and Windows replaces no file that is still mapped.
                tensor = file.get_tensor(key).clone()
                match key.split("/"):
                    case ["module", name]:
                        weights[name] = tensor
                    case ["optimiser", number, index, name]:
                        states[int(number)]["state"].setdefault(int(index), {})[name] = tensor
            self.module.load_state_dict(weights)
            for optimiser, state in zip(self.optimisers, states, strict=True):
                optimiser.load_state_dict(state)
            return int(notes["step"])
