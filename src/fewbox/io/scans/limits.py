"""How large a scan may be, and whether all of it is there."""

from fewbox.io.reading import Refusal

MAX_POINTS = 200_000_000
# Rows converted at a time, so that a file's other fields never lie in memory all at once.
CHUNK = 1 << 18
LARGEST_MESH = 2 << 30  # bytes; a mesh is held in memory several times over


def check_mesh_size(size: int) -> None:
    if size > LARGEST_MESH:
        raise Refusal(f"is a mesh of over {LARGEST_MESH >> 30} GB; simplify it or export its points")


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise Refusal(f"holds {points:,} points, over the limit of {MAX_POINTS:,}; thin or split it")


def check_whole(found: int, stated: int, what: str = "points") -> None:
    if found < stated:
        raise Refusal(f"cut off: holds {found:,} of the {stated:,} {what} that its header states")
