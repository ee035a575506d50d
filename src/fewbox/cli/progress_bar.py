"""Progress on standard error: a bar on a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from fewbox.common.progress import Progress

SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _line_reporter()
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bars:
        shown: dict[str, progress.TaskID] = {}

        def report(task: str, done: int, total: int) -> None:
            if task not in shown:
                shown[task] = bars.add_task(task, total=total, completed=done)
            bars.update(shown[task], completed=done, total=total)
            if done >= total:
                bars.remove_task(shown.pop(task))

        yield report


def _line_reporter() -> Progress:
    first_seen: dict[str, tuple[float, int]] = {}
    last_line = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last_line
        now = time.monotonic()
        started, done_at_start = first_seen.setdefault(task, (now, done))
        if now - last_line >= SECONDS_BETWEEN_LINES and done > done_at_start:
            left = timedelta(seconds=round((now - started) * (total - done) / (done - done_at_start)))
            print(f"{task}: {done}/{total}, {left} left", file=sys.stderr)
            last_line = now

    return report
