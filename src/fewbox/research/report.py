"""A table's results, as mean and spread over seeds beside the published figures."""

from typing import Any

import numpy as np

from fewbox.research.tables import Table

# A run counts as converged if the loss fell by less than this into the last fifth of its longest stage.
SETTLED_WITHIN = 0.01
HEADER = "Method", "Novel AP25", "Novel AP50", "Base AP25", "Base AP50", "Published", "Seeds", "Training"


def summarise(table: Table, results: list[dict[str, Any]]) -> dict[str, Any]:
    """For JSON. A cell with no finished run has no figures."""
    cells = []
    for method, (split, shots) in table.cells:
        runs = [
            run for run in results if (run["method"], run["split"], run["shots"]) == (method, split, shots)
        ]
        falls = [run["last_fall"] for run in runs]
        cells.append(
            {
                "method": method,
                "split": split,
                "shots": shots,
                **{group: _spread([run[group] for run in runs]) for group in ("novel", "base")},
                "published": {
                    group: table.published(method, (split, shots), group) for group in ("novel", "base")
                },
                "converged": bool(runs) and all(fall is not None and fall < SETTLED_WITHIN for fall in falls),
                "runs": runs,
            }
        )
    return {"title": table.title, "cells": cells}


def markdown(table: Table, summary: dict[str, Any]) -> str:
    lines = [f"# {table.title}"]
    for split, shots in table.columns:
        lines += ["", f"## {split}, K = {shots}", "", _line(HEADER), _line(("---",) + ("--:",) * 7)]
        lines += [_row(cell) for cell in summary["cells"] if (cell["split"], cell["shots"]) == (split, shots)]
    borrowed = f" Beside fs-sim they are {table.stand_in_for}'s." * any(
        s == "fs-sim" for s, _ in table.columns
    )
    lines += [
        "",
        f"Percent, as mean ± standard deviation over seeds. Published: novel AP25/AP50.{borrowed}",
        f"† Not converged: the loss fell {SETTLED_WITHIN:.0%} or more into the longest stage's last fifth.",
    ]
    return "\n".join(lines) + "\n"


def _spread(pairs: list[list[float | None]]) -> dict[str, dict[str, float | None]] | None:
    values = np.array([pair for pair in pairs if None not in pair], float)
    if not len(values):
        return None
    return {
        name: {
            "mean": round(column.mean(), 2),
            "sd": round(column.std(ddof=1), 2) if len(column) > 1 else None,
        }
        for name, column in zip(("AP25", "AP50"), values.T, strict=True)
    }


def _row(cell: dict[str, Any]) -> str:
    runs = cell["runs"]
    figures = [_figure(cell[group], name) for group in ("novel", "base") for name in ("AP25", "AP50")]
    published = [
        f"{figure[0]:.2f}/{figure[1]:.2f}{note}"
        for figure, note in zip(cell["published"].values(), ("", " base"), strict=True)
        if figure
    ]
    name = f"`{cell['method']}`" + " †" * (bool(runs) and not cell["converged"])
    seconds = f"{np.mean([run['training_seconds'] for run in runs]):.0f} s" if runs else "not run"
    return _line((name, *figures, ", ".join(published) or "-", str(len(runs)), seconds))


def _figure(group: dict[str, Any] | None, name: str) -> str:
    if group is None:
        return "-"
    mean, spread = group[name]["mean"], group[name]["sd"]
    return f"{mean:.1f}" if spread is None else f"{mean:.1f} ± {spread:.1f}"


def _line(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(cells)} |"
