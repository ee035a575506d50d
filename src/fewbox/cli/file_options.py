"""Options for files that do not describe themselves, and checks on options that come before slow work."""

from typing import Annotated

from typer import Option

Columns = Annotated[int | None, Option(min=3, help="Float32 values for each point of a headerless .bin.")]
Intrinsics = Annotated[
    str | None, Option(help="For 16-bit depth images: fx,fy,cx,cy in pixels, or a file of the camera matrix.")
]
DepthScale = Annotated[
    float | None, Option(min=1, help="A depth image's value for one metre. Default: 1000.")
]
Topic = Annotated[
    str | None, Option(help="For a ROS bag with several topics of point clouds: the one to read.")
]
LabelFormat = Annotated[
    str | None, Option("--format", "--to", help="The label format to write. Default: fewbox.")
]


def check_frame_options(up: str, units: str) -> None:
    """Reports a wrong option once, and not for every scan."""
    from fewbox.geometry.frame import check_frame_names

    check_frame_names(up, units)
