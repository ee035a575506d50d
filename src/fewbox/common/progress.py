"""How long jobs report progress. The library calls a `Progress`; the caller decides what to show."""

from collections.abc import Callable

# (what is being done, steps done, steps in all). It may raise to cancel the job.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
