"""`fewbox simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.folders import folder_name
from fewbox.cli.options import Seed
from fewbox.cli.progress_bar import progress_bar


def simulate(
    folder: Annotated[
        Path,
        Argument(
            callback=folder_name, metavar="DIR", help="Gets a PLY scan and a label file for each scene."
        ),
    ],
    scenes: Annotated[int, Option(min=1, help="How many.")],
    points: Annotated[
        int | None, Option(min=1, help="In each scan. Default: 30,000 indoors; outdoors, every return.")
    ] = None,
    seed: Seed = 0,
    setting: Annotated[
        str,
        Option(
            help="Indoors: room, tabletop, hall or mix. "
            "Outdoors: street, car_park, yard, track, forest, orchard or outdoors (a mix)."
        ),
    ] = "room",
    sensor: Annotated[
        str,
        Option(
            help="Indoors: depth (one frame), fused (many) or laser (on a tripod). "
            "Outdoors: spinning, solid_state, mobile, terrestrial or aerial. Or mix."
        ),
    ] = "mix",
    kinds: Annotated[
        str | None, Option(help="The kinds that may appear, as bed,chair. Default: all.")
    ] = None,
    featured: Annotated[str, Option(help="Kinds that every scene must show.")] = "",
    shapes: Annotated[str, Option(help="all, or train or test, which have no shape in common.")] = "all",
    meshes: Annotated[
        Path | None, Option(help="More shapes: a folder of meshes, or what `fewbox meshes` wrote.")
    ] = None,
    beam_step: Annotated[float | None, Option(help="Degrees between an outdoor lidar's beams.")] = None,
    azimuth_step: Annotated[float | None, Option(help="Degrees between its pulses along a beam.")] = None,
    sensor_height: Annotated[float | None, Option(help="Its metres above the ground.")] = None,
    density: Annotated[float | None, Option(help="Points a square metre, for aerial and mobile.")] = None,
) -> None:
    """Write a labelled folder of simulated scans."""
    from fewbox.simulate import SimulationSettings
    from fewbox.simulate.folder import write_scenes

    settings = SimulationSettings(
        points,
        setting,
        sensor,
        None if kinds is None else _names(kinds),
        _names(featured),
        shapes,
        meshes,
        beam_step,
        azimuth_step,
        sensor_height,
        density,
    )
    with progress_bar() as progress:
        boxes = write_scenes(folder, scenes, seed, settings, progress)
    print(f"{folder}: {scenes} scans, {boxes} boxes")


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())
