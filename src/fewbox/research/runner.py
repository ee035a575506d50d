"""Running a table: its data, its trials in several processes, and its report."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fewbox.common.atomic import write_text
from fewbox.common.cores import loader_workers, usable_cores
from fewbox.common.devices import pick_device
from fewbox.common.progress import Progress, silent
from fewbox.research.locate import find_data
from fewbox.research.methods import parse_method
from fewbox.research.parallel import run_all
from fewbox.research.report import markdown, summarise
from fewbox.research.tables import Table
from fewbox.research.trial import Options, Trial, attempt

logger = logging.getLogger(__name__)


def run_table(
    table: Table,
    name: str,
    out: Path,
    options: Options,
    *,
    data: Sequence[Path] = (),
    seeds: Sequence[int] = (0,),
    frames: int | None = None,
    device: str = "auto",
    jobs: int = 1,
    progress: Progress = silent,
) -> tuple[str, list[str]]:
    """Run what `out` lacks of the table; write `name`.md and .json. Gives the Markdown and the failures."""
    for method in table.rows:
        parse_method(method)
    folders = find_data(table.columns, data, out, frames, progress)
    # Seed by seed, so that a command that is cut short leaves a whole table of fewer seeds.
    trials = [
        Trial(method, split, shots, seed, options, folders[split, shots], out)
        for seed in seeds
        for method, (split, shots) in table.cells
    ]
    waiting = [trial for trial in trials if trial.result() is None]
    jobs = max(1, min(jobs, len(waiting)))
    cores = max(1, usable_cores() // jobs)
    if jobs == 1:
        workers = loader_workers(pick_device(device).type, cores)
        work = partial(attempt, device=device, threads=None, workers=workers, progress=progress)
    else:
        work = partial(attempt, device=device, threads=cores, workers=0)

    def report() -> str:
        summary = summarise(table, [result for trial in trials if (result := trial.result())])
        write_text(out / f"{name}.json", json.dumps(summary))
        write_text(out / f"{name}.md", text := markdown(table, summary))
        return text

    def run(some: list[Trial], fresh: bool) -> list[str]:
        failures = []
        for failure in run_all(work, some, jobs, "runs", progress, fresh):
            if failure:
                logger.warning("%s", failure)
                failures.append(failure)
            report()
        return failures

    failures = run(waiting, fresh=False)
    if failures and jobs > 1:
        # A fault on a GPU spoils its process, and so fails every later run that falls to it.
        failures = run([trial for trial in waiting if trial.result() is None], fresh=True)
    return report(), failures
