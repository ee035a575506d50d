"""One cell of a table for one seed: train, score, and keep the result."""

import json
import traceback
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fewbox.common.atomic import write_text
from fewbox.common.devices import pick_device
from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.io.reading import reading
from fewbox.metrics import THRESHOLDS
from fewbox.nn.settings import NetworkSettings
from fewbox.research.data import UNLABELLED, BenchmarkFolder
from fewbox.research.methods import parse_method
from fewbox.research.recipe import Job, Logs, follow
from fewbox.research.scoring import score_submodel
from fewbox.research.splits import find_split
from fewbox.research.stored import described
from fewbox.research.task import Task
from fewbox.training.loop import Run
from fewbox.training.run import save_result

# One training scan in this many is for validation. It shares no factor with FS-Sim's cycle of ten classes.
HELD_OUT_EVERY = 7
SCORED_AT_ONCE = {"cpu": 4, "cuda": 32}


@dataclass(frozen=True)
class Options:
    """What all the trials of a command share, and what decides their results."""

    backbone: str = "compact"
    passes: int | None = None  # None: the protocol's epochs
    batch: int | None = None
    unlabelled: str = "background"
    validate: bool = False  # score on held-out training scans, for tuning

    def __post_init__(self) -> None:
        NetworkSettings(self.backbone)  # type: ignore[arg-type]
        if self.unlabelled not in UNLABELLED:
            raise FewboxError(f"--unlabelled is one of {', '.join(UNLABELLED)}, not {self.unlabelled!r}")


@dataclass(frozen=True)
class Trial:
    method: str
    split: str
    shots: int
    seed: int
    options: Options
    data: Path  # the training scans; the test scans lie beside them
    out: Path

    @property
    def folder(self) -> Path:
        method = self.method.replace(":", "+")
        return self.out / "runs" / self.split / f"{method}-k{self.shots}-seed{self.seed}"

    def result(self) -> dict[str, Any] | None:
        """What an earlier call found, if it finished."""
        path = self.folder / "result.json"
        if not path.exists():
            return None
        with reading(path, "a result"):
            result = json.loads(path.read_bytes())
            same = (result["options"], result["data"]) == (asdict(self.options), described(self.data.parent))
        if not same:
            raise FewboxError(f"{path}: is from a run with other options or data; choose another --out")
        return result

    def job(self) -> Job:
        split, options = find_split(self.split), self.options
        folder = _open(self.data, options.unlabelled)
        scans = [scan for scan in range(len(folder.files)) if not options.validate or scan % HELD_OUT_EVERY]
        task = Task(folder, scans, split.classes, split.novel, self.shots, self.seed)
        method = parse_method(self.method)
        return method.job(task, split.source, options.backbone, options.passes, options.batch, split.name)


def attempt(
    trial: Trial, device: str, threads: int | None, workers: int, progress: Progress = silent
) -> str | None:
    """Run the trial. What went wrong, if anything, is given rather than raised, so that the others go on."""
    if threads:
        torch.set_num_threads(threads)

    def named(stage: str, done: int, total: int) -> None:
        progress(f"{trial.folder.name}, {stage}", done, total)

    try:
        _run(trial, Run(trial.folder, trial.method, trial.seed, pick_device(device), workers, named))
    except FewboxError as error:
        return f"{trial.folder.name}: {error}"
    except Exception as error:
        write_text(trial.folder / "failure.txt", traceback.format_exc())
        return f"{trial.folder.name}: {error!r}; see {trial.folder / 'failure.txt'}"
    return None


def _run(trial: Trial, run: Run) -> None:
    job = trial.job()
    job.task.save_manifest(trial.folder)
    submodel, logs = follow(parse_method(trial.method).recipe, job, run)
    save_result([submodel], run)
    submodel.network.to(run.device)
    folder = _open(
        trial.data if trial.options.validate else trial.data.with_name("val"), trial.options.unlabelled
    )
    scans = range(0, len(folder.files), HELD_OUT_EVERY if trial.options.validate else 1)
    scores = score_submodel(submodel, folder, scans, SCORED_AT_ONCE.get(run.device.type, 4))
    groups = {"novel": job.task.novel, "base": job.task.base}
    result = {
        **{key: getattr(trial, key) for key in ("method", "split", "shots", "seed")},
        "options": asdict(trial.options),
        "data": described(trial.data.parent),
        **{group: [_rounded(scores.ap(at, names)) for at in THRESHOLDS] for group, names in groups.items()},
        "classes": {name: [_rounded(scores.ap(at, [name])) for at in THRESHOLDS] for name in scores.classes},
        "passes": job.passes,
        "training_seconds": round(sum(lines[-1]["seconds"] for lines in logs.values() if lines), 1),
        "last_fall": _last_fall(logs),
        "device": torch.cuda.get_device_name(run.device) if run.device.type == "cuda" else run.device.type,
    }
    write_text(trial.folder / "result.json", json.dumps(result))
    (trial.folder / "failure.txt").unlink(missing_ok=True)


@lru_cache(maxsize=2)
def _open(path: Path, unlabelled: str) -> BenchmarkFolder:
    return BenchmarkFolder(path, unlabelled)


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else round(value, 2)


def _last_fall(logs: Logs) -> float | None:
    """The share by which the loss fell into the last fifth of the longest stage; None for too few steps."""
    lines = max(logs.values(), key=lambda lines: lines[-1]["step"] if lines else 0)
    if len(lines) < 10:
        return None
    before, last = (part.mean() for part in np.array_split(np.array([line["loss"] for line in lines]), 5)[3:])
    return round(float(1 - last / before), 3)
