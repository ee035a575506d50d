"""How many processes to start."""

import os

MOST_WORKERS = 15


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def loader_workers(device_type: str, cores: int) -> int:
    """Processes that prepare scenes. On a CPU they would only take cores from the step."""
    return 0 if device_type == "cpu" else min(MOST_WORKERS, cores - 1)
