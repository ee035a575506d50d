"""Estimate each class's size prior and front from its examples and the network's predictions on them."""

import numpy as np

from fewbox.model.class_shape import ClassShape
from fewbox.nn.box_head import EXTENTS
from fewbox.teaching.embedding import ExampleFeatures
from fewbox.teaching.plan import ClassGroup

# The prior on the spread of a class's log sides, and the number of examples that it counts for.
USUAL_SPREAD, USUAL_SPREAD_WEIGHT = 0.17, 1.0
USUAL_BIAS = 0.04  # how far people's boxes are from the network's: some leave a margin, some none
USUAL_ERROR = 0.1  # of the network on one example
FEWEST_TO_RESHAPE = 3  # examples of a class that the model already has
CLEARLY_BETTER = 0.08  # in IoU
COMPACT = 0.5  # the log of length over width
SURE_FRONT = 0.25  # the least mean logit, toward one side of the labels, that counts as a front
AS_LABELLED = 1.0  # logits in favour of the labels' front being the network's


def labelled_extent(group: ClassGroup, features: ExampleFeatures) -> str:
    """Whether the user boxes whole objects or their visible points. Outdoors, nearly all do the first."""
    whole, visible = features.fits.mean(0).tolist()
    return EXTENTS[visible > whole + CLEARLY_BETTER * (group.lidar is not None)]


def class_shapes(group: ClassGroup, features: ExampleFeatures, extent: str) -> dict[str, ClassShape]:
    """`features` are those of the group's examples."""
    shapes = {}
    for name in group.classes:
        own = [at for at, example in enumerate(group.examples) if example.label == name]
        if own and (name not in group.known or len(own) >= FEWEST_TO_RESHAPE):
            sizes = np.log(group.scale * np.array([group.examples[at].size for at in own]))
            sizes[:, :2] = -np.sort(-sizes[:, :2])
            excess = features.excess[own, EXTENTS.index(extent)].numpy()
            numbers = sizes.mean(0), _spread(sizes), _bias(excess)
            size, spread, bias = (tuple(part.tolist()) for part in numbers)
            aligned = all(group.examples[at].yaw == 0 for at in own) and _is_compact(sizes)
            front = None if aligned else _front(features.fronts[own].numpy())
            shapes[name] = ClassShape(size, spread, bias, front, aligned)
    return shapes


def _is_compact(sizes: np.ndarray) -> bool:
    """A few long things that lie along x may do so by chance, and the next one not."""
    return len(sizes) >= FEWEST_TO_RESHAPE and bool((sizes[:, 0] - sizes[:, 1]).mean() < COMPACT)


def _variance(values: np.ndarray, usual: float) -> np.ndarray:
    """Of (n, 3) values, drawn toward the square of `usual`, since a few may agree by chance."""
    squares = np.square(values - values.mean(0)).sum(0)
    return (squares + USUAL_SPREAD_WEIGHT * usual**2) / (len(values) - 1 + USUAL_SPREAD_WEIGHT)


def _spread(sizes: np.ndarray) -> np.ndarray:
    """Of another object around the examples' mean, which is itself unsure."""
    return np.sqrt(_variance(sizes, USUAL_SPREAD) * (1 + 2 / len(sizes)))


def _bias(excess: np.ndarray) -> np.ndarray:
    """The examples' mean, as far as they agree on it."""
    return excess.mean(0) * USUAL_BIAS**2 / (USUAL_BIAS**2 + _variance(excess, USUAL_ERROR) / len(excess))


def _front(fronts: np.ndarray) -> int | None:
    ahead, left = fronts.sum(0)
    sides = np.array([ahead, -left, -ahead, left])  # by quarter turns from the network's front to the label's
    best = int((sides + np.array([AS_LABELLED, 0, 0, 0])).argmax())
    return best if sides[best] >= SURE_FRONT * len(fronts) else None
