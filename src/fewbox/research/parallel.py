"""Independent jobs in several processes."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from fewbox.common.progress import Progress
from fewbox.errors import FewboxError

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_all(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int,
    task: str,
    progress: Progress,
    fresh: bool = False,
) -> Iterator[Result]:
    """The result of `job` on each item, as each finishes.

    With `fresh`, each item has a new process. Otherwise, with one job, no process is started.
    """
    for done, result in enumerate(_results(job, items, min(jobs, len(items)), fresh), 1):
        progress(task, done, len(items))
        yield result


def _results(
    job: Callable[[Item], Result], items: Sequence[Item], jobs: int, fresh: bool
) -> Iterator[Result]:
    if jobs <= (0 if fresh else 1):
        yield from map(job, items)
        return
    # Spawned, since a fork inherits threads and a GPU context that it cannot use.
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), max_tasks_per_child=1 if fresh else None
    )
    try:
        for future in as_completed([pool.submit(job, item) for item in items]):
            yield future.result()
    except BrokenProcessPool as error:
        raise FewboxError(
            "a process was killed, perhaps for memory; run again with fewer --jobs to resume"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
