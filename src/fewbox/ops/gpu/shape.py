"""The moments of patches: one thread for each centre."""

import triton
import triton.language as tl
from torch import Tensor

from fewbox.ops.gpu.common import launch, load_indices, load_points, own_rows
from fewbox.ops.shape import MOMENTS, SOFTENING

_BLOCK = 128


def moments(points: Tensor, centers: Tensor, patches: Tensor, radius: float) -> Tensor:
    batch, balls, count = patches.shape
    result = points.new_empty(batch, balls, MOMENTS)
    arguments = points, centers, patches, result, radius, SOFTENING, points.shape[1], balls, count
    launch(_moments, (batch * triton.cdiv(balls, _BLOCK),), *arguments, MOMENTS=MOMENTS, BLOCK=_BLOCK)
    return result


@triton.jit
def _store_three(places, present, a, b, c):
    tl.store(places, a, mask=present)
    tl.store(places + 1, b, mask=present)
    tl.store(places + 2, c, mask=present)


@triton.jit(do_not_specialize=["total", "balls", "count"])
def _moments(
    points,
    centers,
    patches,
    result,
    radius,
    softening,
    total,
    balls,
    count,
    MOMENTS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    scene, rows, present = own_rows(balls, BLOCK)
    points += scene * total * 3
    first = load_indices(patches + rows * count, present, total)
    # Sums are taken about the first point, so that those of a tight patch do not cancel.
    x0, y0, z0 = load_points(points, first, present)
    zero = tl.zeros([BLOCK], tl.float32)
    distinct, x, y, z = zero + 1, zero, zero, zero
    xx, yy, zz, xy, xz, yz = zero, zero, zero, zero, zero, zero
    for slot in range(1, count):
        source = load_indices(patches + rows * count + slot, present, total)
        xs, ys, zs = load_points(points, source, present)
        dx, dy, dz = (xs - x0) / radius, (ys - y0) / radius, (zs - z0) / radius
        distinct += (source != first).to(tl.float32)
        x, y, z = x + dx, y + dy, z + dz
        xx, yy, zz = xx + dx * dx, yy + dy * dy, zz + dz * dz
        xy, xz, yz = xy + dx * dy, xz + dx * dz, yz + dy * dz
    x, y, z = x / distinct, y / distinct, z / distinct
    xx, yy, zz = xx / distinct - x * x, yy / distinct - y * y, zz / distinct - z * z
    xy, xz, yz = xy / distinct - x * y, xz / distinct - x * z, yz / distinct - y * z
    cx, cy, cz = load_points(centers, rows, present)
    places = result + rows * MOMENTS
    _store_three(places, present, x + (x0 - cx) / radius, y + (y0 - cy) / radius, z + (z0 - cz) / radius)
    _store_three(places + 3, present, 4 * xx, 4 * yy, 4 * zz)
    _store_three(places + 6, present, 4 * xy, 4 * xz, 4 * yz)
    xx, yy, zz = xx + softening, yy + softening, zz + softening
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    trace = a + b + c
    _store_three(places + 9, present, a / trace, b / trace, c / trace)
    a, b, c = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - yz * xx
    _store_three(places + 12, present, a / trace, b / trace, c / trace)
