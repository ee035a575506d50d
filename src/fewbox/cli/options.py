"""Options that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from typer import Option

MinScore = Annotated[
    float, Option(min=0, max=1, help="Leave out boxes that score less. Use 0.01 to measure AP.")
]
Model = Annotated[Path | None, Option(help="A taught or trained model. Default: the bundled one.")]
Up = Annotated[
    str,
    Option(help="The scans' up axis: auto, x, y, z, -x, -y or -z; or a vector against gravity, as 0,-8,-5."),
]
Units = Annotated[str, Option(help="The scans' unit of length: auto, m, cm, mm, ft or in.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Device = Annotated[str, Option(help="auto, cpu, or a PyTorch device such as cuda:1.")]


def class_names(option: str | None, known: Collection[str]) -> list[str] | None:
    """The names in --classes. One of the `known` names may itself hold a comma."""
    if option is None:
        return None
    return [option] if option in known else option.split(",")
