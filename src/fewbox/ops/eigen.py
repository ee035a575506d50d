"""The least eigenvector of a symmetric 3 x 3 matrix, for use inside kernels."""

import numpy as np

from fewbox.ops.jit import kernel


@kernel
def least_eigenvector(
    xx: float, xy: float, xz: float, yy: float, yz: float, zz: float
) -> tuple[float, float, float, float]:
    """Of a scatter matrix, the eigenvector with the least value, and that value over the others, summed."""
    trace = xx + yy + zz
    if not trace > 1e-20:
        return 0.0, 0.0, 1.0, 2.0
    floor = 1e-4  # makes a line as rough as a cloud
    xx, yy, zz = xx / trace + floor, yy / trace + floor, zz / trace + floor
    xy, xz, yz = xy / trace, xz / trace, yz / trace
    # The adjugate has the same axes in the reverse order of size, so squaring it leaves only ours.
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    pairs = a + d + f
    for _ in range(5):
        norm = 1 / (a + d + f)
        a, b, c, d, e, f = a * norm, b * norm, c * norm, d * norm, e * norm, f * norm
        a, b, c, d, e, f = (
            a * a + b * b + c * c,
            a * b + b * d + c * e,
            a * c + b * e + c * f,
            b * b + d * d + e * e,
            b * c + d * e + e * f,
            c * c + e * e + f * f,
        )
    x, y, z = (a, b, c) if a >= max(d, f) else (b, d, e) if d >= f else (c, e, f)
    norm = 1 / np.sqrt(x * x + y * y + z * z)
    x, y, z = x * norm, y * norm, z * norm
    least = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
    return x, y, z, least * (1 - least) / (pairs - least * (1 - least))
