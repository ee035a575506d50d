"""Depth images. Their points are in metres, in the camera's frame: x right, y down, z ahead."""

import os
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.geometry.scan import Scan, as_array
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans.fields import joined_colors
from fewbox.io.settings import FileSettings, pinhole

MILLIMETRES = 1000
_NO_RETURN = 65535  # as well as 0
_GREY_16_BITS = b"\x10\x00"  # the bit depth and colour type in a PNG's header


def recognise(paths: list[Path], settings: FileSettings) -> list[Path]:
    """Only where there are intrinsics. An unreadable file is kept, so that reading it gives the error."""
    images = [path for path in paths if path.suffix.lower() == ".png"]
    if settings.for_file(images[0]).intrinsics is None:
        return []
    return [path for path in images if not os.access(path, os.R_OK) or is_depth_image(path)]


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
    with Image.open(path, formats=["PNG"]) as image:
        points = _points(np.asarray(image), settings.intrinsics, settings.depth_scale)
    return Scan(points.compress(np.isfinite(points[:, 2]), axis=0), up="-y", units="m")


def scan_from_depth(
    depth: Any, intrinsics: Any, depth_scale: float | None = None, colors: Any = None
) -> Scan:
    """Back-project a depth image into the camera's frame: x right, y down, z ahead.

    Args:
        depth: An `(H, W)` array or tensor of depths along the camera's axis. 0 and 65,535 mean no return.
        intrinsics: `(fx, fy, cx, cy)` in pixels, or a camera matrix.
        depth_scale: The value of one metre. By default, integers are millimetres and floats are metres.
        colors: An `(H, W, 3)` image of the same view.

    Returns:
        A scan in metres with one point for each pixel, row by row. Pixels with no return are NaN.

    Example:
        ```python
        scan = fewbox.scan_from_depth(depth, (525, 525, 319.5, 239.5))
        mask = detector.detect(scan).point_ids.reshape(depth.shape)
        ```
    """
    values = as_array(depth, "depth")
    with reading("depth", "a depth image"):
        values = values[..., 0] if values.shape[2:] == (1,) else values
        if values.ndim != 2 or values.dtype.kind not in "fiu":
            raise Refusal(f"expected numbers of shape (H, W), not {values.dtype} of shape {values.shape}")
        points = _points(
            values, intrinsics, 1 if depth_scale is None and values.dtype.kind == "f" else depth_scale
        )
        if colors is not None:
            if (colors := as_array(colors, "colors")).shape != (*values.shape, 3):
                raise Refusal(f"its colours must have shape {(*values.shape, 3)}, not {colors.shape}")
            colors = joined_colors([colors.reshape(-1, 3)])
    return Scan(points, colors, up="-y", units="m")


def _points(values: np.ndarray, intrinsics: Any, scale: float | None) -> np.ndarray:
    """(H * W, 3)."""
    (fx, fy, cx, cy), (height, width) = pinhole(intrinsics), values.shape
    scale = MILLIMETRES if scale is None else scale
    if not isinstance(scale, Real) or not 1 <= scale < np.inf:
        raise Refusal(f"the depth scale is the value of one metre, such as {MILLIMETRES}, not {scale!r}")
    if not (0.2 * width < cx < 0.8 * width and 0.2 * height < cy < 0.8 * height):
        raise Refusal(
            f"the centre ({cx:g}, {cy:g}) in the intrinsics is not that of a {width} x {height} image"
        )
    z = np.where((values > 0) & (values != _NO_RETURN), values / np.float64(scale), np.nan)
    across, down = (np.arange(width) - cx) / fx, (np.arange(height)[:, None] - cy) / fy
    return np.stack([across * z, down * z, z], -1).reshape(-1, 3)
