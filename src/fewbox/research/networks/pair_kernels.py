"""The loops between the matrix products of `pairs`. Each takes one chunk, whose rows are pairs."""

import numpy as np

from fewbox.ops.jit import kernel

Array = np.ndarray
ZERO = np.float32(0)


@kernel
def list_pairs(
    points: Array, centers: Array, neighbours: Array, radius: float
) -> tuple[Array, Array, Array, Array]:
    """A ball query's (B, M, K) indices without their padding, which repeats the first.

    Gives each pair's row among the B N points and its offset in radii, the bounds, and the slots it filled.
    """
    scenes, count, slots = neighbours.shape
    sources, repeats = np.empty(neighbours.size, np.int64), np.ones(neighbours.size, np.float32)
    offsets, bounds = np.empty((neighbours.size, 3), np.float32), np.zeros(scenes * count + 1, np.int64)
    pair = 0
    for scene in range(scenes):
        for center in range(count):
            start = pair
            for slot in range(slots):
                point = neighbours[scene, center, slot]
                if slot and point == neighbours[scene, center, 0]:
                    break
                sources[pair] = scene * points.shape[1] + point
                for axis in range(3):
                    offsets[pair, axis] = (points[scene, point, axis] - centers[scene, center, axis]) / radius
                pair += 1
            repeats[start] += slots - (pair - start)
            bounds[scene * count + center + 1] = pair
    return sources[:pair], offsets[:pair], bounds, repeats[:pair]


@kernel(fastmath=True)
def input_moments(sources: Array, inputs: Array, shares: Array, points: int) -> tuple[Array, Array]:
    """For each source, its pairs' total share and then the sum of share x inputs; and the mean of x x^T."""
    width = inputs.shape[1]
    sums, products = np.zeros((points, 1 + width)), np.zeros((width, width))
    for pair in range(len(sources)):
        sums[sources[pair], 0] += shares[pair]
        for i in range(width):
            weighted = shares[pair] * inputs[pair, i]
            sums[sources[pair], 1 + i] += weighted
            for j in range(width):
                products[i, j] += weighted * inputs[pair, j]
    return sums, products


@kernel(fastmath=True)
def first_layer(table: Array, sources: Array, inputs: Array, weight: Array, out: Array) -> None:
    """out = relu(table[sources] + inputs weight), for inputs of three or four columns."""
    last = len(weight) - 1
    w0, w1, w2, w3 = weight[0], weight[1], weight[2], weight[last]
    for pair in range(len(out)):
        row, given = out[pair], table[sources[pair]]
        x0, x1, x2, x3 = (
            inputs[pair, 0],
            inputs[pair, 1],
            inputs[pair, 2],
            inputs[pair, 3] if last == 3 else ZERO,
        )
        for c in range(len(row)):
            row[c] = max(given[c] + x0 * w0[c] + x1 * w1[c] + x2 * w2[c] + x3 * w3[c], ZERO)


@kernel(fastmath=True)
def first_layer_back(gradient: Array, out: Array, sources: Array, of_table: Array) -> None:
    """Take the gradient through the ReLU, in place, and add it to its rows of the table's."""
    for pair in range(len(out)):
        row, own, total = gradient[pair], out[pair], of_table[sources[pair]]
        for c in range(len(row)):
            row[c] *= np.float32(own[c] > 0)
        for c in range(len(row)):
            total[c] += row[c]


@kernel(fastmath=True)
def add_moments(values: Array, shares: Array, first: Array, second: Array) -> None:
    for pair in range(len(values)):
        row, share = values[pair], shares[pair]
        for c in range(len(row)):
            first[c] += share * row[c]
            second[c] += share * row[c] * row[c]


@kernel(fastmath=True)
def moments_back(
    values: Array, shares: Array, of_values: Array, of_first: Array, of_second: Array, out: Array
) -> None:
    for pair in range(len(values)):
        row, given, result, share = values[pair], of_values[pair], out[pair], shares[pair]
        for c in range(len(row)):
            result[c] = given[c] + share * (of_first[c] + (row[c] + row[c]) * of_second[c])


@kernel(fastmath=True)
def rectify(values: Array, scale: Array, shift: Array, out: Array) -> None:
    for pair in range(len(values)):
        row, result = values[pair], out[pair]
        for c in range(len(row)):
            result[c] = max(row[c] * scale[c] + shift[c], ZERO)


@kernel(fastmath=True)
def rectify_back(
    gradient: Array, values: Array, out: Array, scale: Array, of_scale: Array, of_shift: Array
) -> None:
    """From the gradient of `out` to that of `values`, in place."""
    for pair in range(len(values)):
        row, given, result = gradient[pair], values[pair], out[pair]
        for c in range(len(row)):
            row[c] *= np.float32(result[c] > 0)
        for c in range(len(row)):
            of_scale[c] += row[c] * given[c]
            of_shift[c] += row[c]
        for c in range(len(row)):
            row[c] *= scale[c]


@kernel(fastmath=True)
def weigh(values: Array, shares: Array, offset: Array, out: Array, total: Array) -> None:
    """out = shares (values + offset), which is also added to the total."""
    for pair in range(len(values)):
        row, result, share = values[pair], out[pair], shares[pair]
        for c in range(len(row)):
            result[c] = share * (row[c] + offset[c])
        for c in range(len(row)):
            total[c] += result[c]


@kernel(fastmath=True)
def pool(products: Array, bounds: Array, pooled: Array) -> None:
    for center in range(len(pooled)):
        best = pooled[center]
        best[:] = -np.inf
        for pair in range(bounds[center] - bounds[0], bounds[center + 1] - bounds[0]):
            row = products[pair]
            for c in range(len(best)):
                best[c] = max(best[c], row[c])


@kernel
def find_winners(products: Array, bounds: Array, pooled: Array, winners: Array) -> None:
    """For each maximum, the row of the chunk that it came from."""
    for center in range(len(pooled)):
        best, winner = pooled[center], winners[center]
        winner[:] = bounds[center] - bounds[0]
        for pair in range(bounds[center] - bounds[0], bounds[center + 1] - bounds[0]):
            row, number = products[pair], np.int32(pair)
            for c in range(len(best)):
                # Arithmetic in place of a branch, which would become slow masked stores.
                winner[c] = max(winner[c], number * np.int32(row[c] == best[c]))


@kernel(fastmath=True)
def pool_back(
    hidden: Array, weight: Array, winners: Array, of_pooled: Array, of_hidden: Array, of_weight: Array
) -> None:
    """Only a winner has a gradient, so this does a small part of two matrix products' work."""
    for center in range(len(winners)):
        for c in range(len(weight)):
            gradient, pair = of_pooled[center, c], winners[center, c]
            if gradient != 0:
                for inner in range(hidden.shape[1]):
                    of_hidden[pair, inner] += gradient * weight[c, inner]
                for inner in range(hidden.shape[1]):
                    of_weight[c, inner] += gradient * hidden[pair, inner]
