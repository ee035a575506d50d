"""The training loop. A method with several stages calls it once for each."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Dataset

from fewbox.common.atomic import check_writable
from fewbox.common.devices import multiplies_bfloat16
from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.training.checkpoints import Checkpoint
from fewbox.training.metrics_log import MetricsLog
from fewbox.training.optimisers import adamw, warm_then_fall
from fewbox.training.ranks import rank_and_count

SECONDS_BETWEEN_CHECKPOINTS = 20


@dataclass(frozen=True)
class Stage:
    name: str  # unique within its run
    objective: nn.Module  # a batch to its named, weighted losses; parameters that need no gradient stay
    batches: Callable[[int], Any]  # a number to a batch, which has `names` and `to(device)`
    steps: int  # batches in all; several processes share them
    optimisers: Callable[[Iterable[nn.Parameter]], list[Optimizer]] = adamw
    schedule: Callable[[float], float] = warm_then_fall  # share of the stage done to share of the rate
    largest_gradient: float = 10.0
    frozen: tuple[nn.Module, ...] = ()  # kept in evaluation mode, so that their statistics stay too


@dataclass(frozen=True)
class Run:
    folder: Path | None = None  # for checkpoints and the log; None keeps nothing
    fingerprint: str = ""
    seed: int = 0
    device: torch.device = torch.device("cpu")  # noqa: RUF009
    workers: int = 0  # processes that make batches
    progress: Progress = silent


def train(stage: Stage, run: Run) -> list[dict[str, float]]:
    """Train the stage, or what an earlier call left of it. Gives the lines of its metrics log."""
    rank, ranks = rank_and_count()
    steps = math.ceil(stage.steps / ranks)
    objective = stage.objective.to(run.device).train()
    for module in stage.frozen:
        module.eval()
    parameters = [one for one in objective.parameters() if one.requires_grad]
    optimisers = stage.optimisers(parameters)
    full_rates = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
    checkpoint = None
    if run.folder is not None:
        path = run.folder / "checkpoints" / f"{stage.name}.safetensors"
        check_writable(path)
        checkpoint = Checkpoint(path, json.dumps([run.fingerprint, steps, ranks]), objective, optimisers)
    done = saved = checkpoint.restore() if checkpoint else 0
    log = MetricsLog(run.folder if rank == 0 else None, stage.name, done, steps)
    shared = objective
    if ranks > 1:
        shared = DistributedDataParallel(objective, find_unused_parameters=True)
        shared.broadcast_buffers = False  # torch 2.13 renames the argument, but keeps the attribute

    def save() -> None:
        nonlocal saved
        if rank == 0 and done > saved:
            log.write()
            if checkpoint:
                checkpoint.save(done)
        saved = done

    # Batch norms and prototype banks, which a bad batch spoils before its loss is known.
    buffers = [buffer for buffer in objective.buffers() if buffer.is_floating_point()]
    last_save = time.monotonic()
    # Scenes are prepared on PyTorch's OpenMP threads, where NumPy's own BLAS threads may hang.
    numpy_blas = ThreadpoolController().select(threading_layer="pthreads")
    with torch.random.fork_rng([run.device] if run.device.type == "cuda" else []), numpy_blas.limit(limits=1):
        for batch in _load(stage.batches, range(done * ranks + rank, steps * ranks, ranks), run):
            _seed(run, done * ranks + rank)
            snapshot = torch.cat([buffer.flatten() for buffer in buffers] or [torch.empty(0)])
            objective.zero_grad()
            with _fastest_precision(run.device):
                losses = shared(batch.to(run.device))
            values = torch.stack([loss.float() for loss in losses.values()])
            values.sum().backward()
            norm = nn.utils.clip_grad_norm_(parameters, stage.largest_gradient, foreach=True)
            if not _all_finite(norm + values.detach().sum()):
                for buffer, old in zip(
                    buffers, snapshot.split([one.numel() for one in buffers]), strict=True
                ):
                    buffer.copy_(old.view_as(buffer))
                save()
                raise FewboxError(
                    f"{_bad_scenes(batch)}: the loss is not finite at step {done + 1}; "
                    "the last good weights are kept"
                )
            _step(optimisers, full_rates, stage.schedule((done + 0.5) / steps))
            done += 1
            log.add(done, list(losses), values.detach())
            if done == steps or time.monotonic() - last_save > SECONDS_BETWEEN_CHECKPOINTS:
                save()
                last_save = time.monotonic()
            if rank == 0:
                run.progress(stage.name, done, steps)
    objective.zero_grad()
    objective.eval()
    return log.lines


def _step(optimisers: list[Optimizer], full_rates: list[float], share: float) -> None:
    groups = (group for optimiser in optimisers for group in optimiser.param_groups)
    for group, rate in zip(groups, full_rates, strict=True):
        group["lr"] = rate * share
    for optimiser in optimisers:
        optimiser.step()


def _seed(run: Run, number: int) -> None:
    """Each step has its own seed, so a resumed run draws what an unbroken one would."""
    seed = (run.seed * 1_000_003 + number) % 2**63
    torch.default_generator.manual_seed(seed)
    if run.device.type == "cuda":
        torch.cuda.manual_seed(seed)


def _fastest_precision(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16) if multiplies_bfloat16(device) else nullcontext()


def _all_finite(value: Tensor) -> bool:
    """The same answer on every rank. It is a step's one wait for the GPU."""
    if rank_and_count()[1] > 1:
        distributed.all_reduce(value)
    return bool(value.isfinite())


def _bad_scenes(batch: Any) -> str:
    """The scenes that hold a number that is not finite or, failing that, all those of the batch."""
    names = batch.names
    if hasattr(batch, "targets") and len(batch.points) == len(names):
        finite = batch.points.isfinite().flatten(1).all(1) & batch.targets.boxes.isfinite().flatten(1).all(1)
        names = [name for name, ok in zip(names, finite, strict=True) if not ok] or names
    return ", ".join(dict.fromkeys(names))


@dataclass(frozen=True)
class _BatchDataset(Dataset):
    batches: Callable[[int], Any]

    def __getitem__(self, number: int) -> Any:
        try:
            return self.batches(number)
        except FewboxError as error:  # raised in a worker, its one line would gain a traceback
            return error


def _load(batches: Callable[[int], Any], numbers: range, run: Run) -> Iterator[Any]:
    if not numbers:
        return
    loader = DataLoader(
        _BatchDataset(batches),
        batch_size=None,
        sampler=numbers,
        num_workers=run.workers,
        collate_fn=_identity,
        pin_memory=run.device.type == "cuda" and run.workers > 0,
    )
    for batch in loader:
        if isinstance(batch, FewboxError):
            raise batch
        yield batch


def _identity(batch: Any) -> Any:
    return batch
