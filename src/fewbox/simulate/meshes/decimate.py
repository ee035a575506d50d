"""Fewer triangles for nearly the same surface, by fast-simplification's quadric edge collapses."""

import numpy as np

from fewbox.io.reading import Refusal

_FINEST = 400  # vertices within 1 / this of the mesh's size are merged first, which also closes seams


def decimate(vertices: np.ndarray, faces: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices and at most `most` (T, 3) faces, in their original order."""
    vertices, faces = _without_unused(vertices, faces)
    vertices = vertices - vertices.min(0)
    size, cells = vertices.max(), _FINEST
    vertices, faces = _welded(vertices, faces, size / cells)
    while len(faces) > most:
        try:
            from fast_simplification import simplify
        except ImportError:
            raise Refusal(
                f'has over {most:,} faces, which needs an extra: pip install "fewbox[meshes]"'
            ) from None
        vertices, faces = simplify(vertices / size, faces, target_count=most)  # its thresholds are absolute
        vertices = vertices * size
        if len(faces) > most:  # it makes no collapse that would flip a face, so it can stop short
            cells //= 2
            vertices, faces = _welded(vertices, faces, size / cells)
    return vertices, faces


def _welded(vertices: np.ndarray, faces: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """With one vertex in each cube, and without the faces that then repeat a vertex or another face."""
    cells = np.round(vertices / side).astype(np.int64) @ (1, 1 << 20, 1 << 40)
    _, first, merged = np.unique(cells, return_index=True, return_inverse=True)
    low, middle, high = np.sort(faces := merged[faces], axis=1).T
    distinct = np.sort(np.unique((low * len(first) + middle) * len(first) + high, return_index=True)[1])
    return _without_unused(vertices[first], faces[distinct[((low < middle) & (middle < high))[distinct]]])


def _without_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used, renumbered = np.unique(faces, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3)
