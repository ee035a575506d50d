"""The change between a scan's coordinates and the model's (`transform`), and how it is found (`finding`).

`inliers` samples the scan and `patches` fits small planes to the sample. `axes` proposes up directions from
their normals, and `network` scores each. `up`, `slope` and `units` combine those scores with priors.
"""

from fewbox.geometry.frame.finding import check_frame_names, find_frame
from fewbox.geometry.frame.transform import UP_AXES, Frame, metres_along_axes, standing_as, up_axes
from fewbox.geometry.frame.units import METRES_PER_UNIT

__all__ = [
    "METRES_PER_UNIT",
    "UP_AXES",
    "Frame",
    "check_frame_names",
    "find_frame",
    "metres_along_axes",
    "standing_as",
    "up_axes",
]
