"""Fewer triangles for nearly the same surface: edge collapses ranked by Garland and Heckbert's quadrics."""

import numpy as np

from fewbox.ops.jit import kernel

_FINEST = 400  # vertices within 1 / this of the mesh's size are merged first, which also closes seams


def decimate(vertices: np.ndarray, faces: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices and at most `most` (T, 3) faces, in their original order."""
    vertices, faces = _without_unused(vertices, faces)
    vertices = vertices - vertices.min(0)
    cells = np.round(vertices * (_FINEST / vertices.max())).astype(np.int64)
    _, first, merged = np.unique(
        cells @ (_FINEST + 1) ** np.arange(3), return_index=True, return_inverse=True
    )
    vertices, faces = vertices[first], _proper(merged[faces])
    quadrics = _quadrics(vertices, faces)
    while len(faces) > most:
        edges = np.column_stack(np.divmod(np.unique(_edge_keys(faces, len(vertices))), len(vertices)))
        costs, targets = _collapse_costs(vertices, quadrics, edges)
        # The cheapest few at a time, since a collapse changes its neighbours' costs.
        cheapest = np.argsort(costs, kind="stable")[: min(len(edges) // 4, len(faces) - most) + 1]
        faces = _proper(_collapse(vertices, quadrics, edges[cheapest], targets[cheapest])[faces])
    return _without_unused(vertices, faces)


def _without_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used, renumbered = np.unique(faces, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3)


def _proper(faces: np.ndarray) -> np.ndarray:
    """Without those that repeat a vertex or another face."""
    low, middle, high = np.sort(faces, axis=1).T
    base = high.max(initial=0) + 1
    first = np.sort(np.unique((low * base + middle) * base + high, return_index=True)[1])
    return faces[first[((low < middle) & (middle < high))[first]]]


def _edge_keys(faces: np.ndarray, count: int) -> np.ndarray:
    """(T, 3): one number for each edge, whichever way it runs."""
    following = np.roll(faces, -1, axis=1)
    return np.minimum(faces, following) * count + np.maximum(faces, following)


def _quadrics(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V, 4, 4): each gives the summed squared distance from a point to the planes round a vertex."""
    corners = vertices[faces]
    sides = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(sides[:, 0], sides[:, 1])
    _, edge, uses = np.unique(_edge_keys(faces, len(vertices)), return_inverse=True, return_counts=True)
    # A plane square to each open edge keeps sheets, such as leaves, from shrinking.
    face, side = np.nonzero(uses[edge].reshape(-1, 3) == 1)
    rims = np.cross(sides[face, side], normals[face])
    rim_ends = np.column_stack([faces[face, side], faces[face, (side + 1) % 3]])
    quadrics = np.zeros((len(vertices), 16))
    lengths = np.linalg.norm(sides, axis=2)
    # Weighted by length, not area, so that thin legs and bars outlast the detail on broad faces.
    for directions, weights, instance_ids in (
        (normals, lengths.max(1), faces),
        (rims, lengths[face, side], rim_ends),
    ):
        unit = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-30)
        planes = np.column_stack([unit, -np.einsum("ij,ij->i", unit, vertices[instance_ids[:, 0]])])
        products = np.einsum("i,ij,ik->jki", weights, planes, planes).reshape(16, -1)
        for entry, values in enumerate(products):
            quadrics[:, entry] += np.bincount(
                instance_ids.ravel(), values.repeat(instance_ids.shape[1]), len(vertices)
            )
    return quadrics.reshape(-1, 4, 4)


@kernel
def _collapse_costs(
    vertices: np.ndarray, quadrics: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each edge, the least error at its ends or its middle, and that point."""
    costs, targets, point = np.full(len(edges), np.inf), np.empty((len(edges), 3)), np.ones(4)
    for index in range(len(edges)):
        a, b = edges[index]
        for share in (0.5, 0.0, 1.0):
            for axis in range(3):
                point[axis] = vertices[a, axis] + share * (vertices[b, axis] - vertices[a, axis])
            cost = 0.0
            for i in range(4):
                for j in range(4):
                    cost += point[i] * point[j] * (quadrics[a, i, j] + quadrics[b, i, j])
            if cost < costs[index]:
                costs[index] = cost
                for axis in range(3):
                    targets[index, axis] = point[axis]
    return costs, targets


def _collapse(
    vertices: np.ndarray, quadrics: np.ndarray, edges: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Collapses the edges that share no vertex with an earlier one, in place. Returns each vertex's heir."""
    chosen = _disjoint(edges, len(vertices))
    kept, gone = edges[chosen].T
    vertices[kept] = targets[chosen]
    quadrics[kept] += quadrics[gone]
    heirs = np.arange(len(vertices))
    heirs[gone] = kept
    return heirs


@kernel
def _disjoint(edges: np.ndarray, count: int) -> np.ndarray:
    taken, chosen = np.zeros(count, np.bool_), np.zeros(len(edges), np.bool_)
    for index in range(len(edges)):
        a, b = edges[index]
        if not (taken[a] or taken[b]):
            chosen[index] = taken[a] = taken[b] = True
    return chosen
