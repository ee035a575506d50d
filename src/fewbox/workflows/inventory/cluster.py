"""Running jobs on Dask, on this machine or on a cluster."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed

from fewbox.common.progress import Progress
from fewbox.errors import FewboxError

Key = TypeVar("Key")
CONNECT_SECONDS = 20
_ANY_LOOPBACK_PORT = "127.0.0.1:0"
_SETTINGS = {
    # A job decodes and multiplies for seconds on end, which Dask would report as a fault.
    "distributed.admin.tick.limit": "1h",
    "distributed.worker.profile.enabled": False,
}

log = logging.getLogger(__name__)


@contextmanager
def connect(jobs: int, scheduler: str | None) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        address = scheduler or stack.enter_context(_local_cluster(jobs))
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise FewboxError(f"{scheduler}: no Dask scheduler answers there") from error
        if not client.nthreads():
            log.warning("%s: waiting for a worker", scheduler)
        yield client


def _local_cluster(jobs: int) -> LocalCluster:
    return LocalCluster(
        n_workers=jobs,
        threads_per_worker=1,
        processes=jobs > 1,
        memory_limit=0,  # Dask holds no results, so pausing a worker would free nothing
        protocol="tcp://",
        host="127.0.0.1",
        # Dask serves its health routes even without a dashboard, and by default on every interface.
        dashboard_address=_ANY_LOOPBACK_PORT,
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def run_all(
    client: Client, jobs: Mapping[Key, Callable[[], Any]], task: str, progress: Progress, done: int = 0
) -> Iterator[tuple[Key, Any]]:
    """Each job's key, with its result or its `FewboxError`, as they finish. `done` were done earlier.

    Dask gives a lost worker's jobs to another, so a job must be safe to run twice.
    """
    keys = {client.submit(_attempt, _Job(job), pure=False): key for key, job in jobs.items()}
    total = done + len(keys)
    if keys:
        progress(task, done, total)
    for future in as_completed(keys, loop=client.loop):
        key = keys.pop(future)
        try:
            result = future.result()
        except KilledWorker:
            result = FewboxError(f"{key}: ended every worker that tried it; it may be damaged or need memory")
        future.release()
        progress(task, total - len(keys), total)
        yield key, result


class _Job:
    """Dask would otherwise search a job's arguments for other jobs."""

    def __init__(self, run: Callable[[], Any]) -> None:
        self.run = run


def _attempt(job: _Job) -> Any:
    try:
        return job.run()
    except FewboxError as error:
        return error
