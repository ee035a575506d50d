"""Depth images. Their points are in metres, in the camera's frame: x right, y down, z ahead."""

from numbers import Real
from pathlib import Path

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.settings import FileSettings, pinhole

MILLIMETRES = 1000
_NO_RETURN = (0, 65535)
_GREY_16_BITS = b"\x10\x00"  # the bit depth and colour type in a PNG's header


def is_depth_image(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(26)
    return start.startswith(b"\x89PNG") and start[24:] == _GREY_16_BITS


def read(path: Path, settings: FileSettings) -> Scan:
    from PIL import Image

    if not is_depth_image(path):
        raise Refusal("not a depth image, which is a PNG with one 16-bit channel")
    if settings.intrinsics is None:
        raise Refusal("a depth image needs --intrinsics fx,fy,cx,cy, or intrinsics = [...] in fewbox.toml")
    fx, fy, cx, cy = pinhole(settings.intrinsics)
    scale = MILLIMETRES if settings.depth_scale is None else settings.depth_scale
    if not isinstance(scale, Real) or not 1 <= scale < np.inf:
        raise Refusal(f"the depth scale is the value of one metre, such as {MILLIMETRES}, not {scale!r}")
    with Image.open(path, formats=["PNG"]) as image:
        if not (0.2 < cx / image.width < 0.8 and 0.2 < cy / image.height < 0.8):
            size = f"{image.width} x {image.height}"
            raise Refusal(f"the centre ({cx:g}, {cy:g}) in the intrinsics is not that of a {size} image")
        values = np.asarray(image)
    rows, columns = np.nonzero(~np.isin(values, _NO_RETURN))
    z = values[rows, columns] / scale
    return Scan(np.column_stack([(columns - cx) * z / fx, (rows - cy) * z / fy, z]), up="-y", units="m")
