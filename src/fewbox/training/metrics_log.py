"""A stage's losses over time, one JSON object a line."""

import json
import time
from pathlib import Path

from torch import Tensor

from fewbox.common.atomic import write_text
from fewbox.io.reading import reading

LINES = 100


class MetricsLog:
    """Each line has a step, the seconds of training up to it, and the mean losses since the line before."""

    def __init__(self, folder: Path | None, stage: str, done: int, steps: int) -> None:
        self.path = None if folder is None else folder / f"{stage}.jsonl"
        self.lines: list[dict[str, float]] = []
        if self.path is not None and self.path.exists():
            with reading(self.path, "a metrics log"):
                lines = map(json.loads, self.path.read_bytes().splitlines())
                self.lines = [line for line in lines if line["step"] <= done]
        self.started = time.monotonic() - (self.lines[-1]["seconds"] if self.lines else 0)
        self.steps, self.every = steps, max(1, steps // LINES)
        self.waiting: list[Tensor] = []

    def add(self, step: int, names: list[str], losses: Tensor) -> None:
        self.waiting.append(losses)
        if step % self.every == 0 or step == self.steps:
            means = (sum(self.waiting[1:], self.waiting[0]) / len(self.waiting)).tolist()
            line = {"step": step, "seconds": time.monotonic() - self.started, "loss": sum(means)}
            line |= zip(names, means, strict=True)
            self.lines.append({name: round(value, 4) for name, value in line.items()})
            self.waiting.clear()

    def write(self) -> None:
        if self.path is not None:
            write_text(self.path, "".join(f"{json.dumps(line)}\n" for line in self.lines))
