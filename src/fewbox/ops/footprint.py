"""The test that every kernel on points in upright boxes makes."""

from fewbox.ops.jit import kernel


@kernel(inline=True)
def over_footprint(x: float, y: float, cos: float, sin: float, length: float, width: float) -> bool:
    """Whether (x, y), from a box's centre, lies over it. It has no branch, so that loops vectorise."""
    along, across = abs(cos * x + sin * y), abs(cos * y - sin * x)
    return (along + along <= length) & (across + across <= width)
