"""Training windows: augmented crops of a scene, voxel-sampled. Lengths are at the model's scale."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from fewbox.common.research import research_module
from fewbox.geometry.ground import Band
from fewbox.geometry.levels import find_levels
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.nn.neighbourhoods import voxel_neighbourhoods
from fewbox.nn.settings import NetworkSettings
from fewbox.training.augment import Augmentation, transformed
from fewbox.training.batches import REACH, Sample

MOST_SEEDS = 1800  # of a window, which is as wide as that allows
INDOOR_BAND = Band(clearance=0.08)


def window(
    scene: Scene,
    rng: np.random.Generator,
    by: Augmentation = Augmentation(),  # noqa: B008
    band: Band = INDOOR_BAND,
    center: np.ndarray | None = None,
    seeds: int = MOST_SEEDS,
) -> Sample:
    """The surroundings of `center`, in the scene's own metres. By default that is mostly near an object."""
    if center is None:
        places = scene.boxes.center if len(scene.boxes) and rng.random() < 0.8 else scene.points
        center = places[rng.integers(len(places))] if len(places) else np.zeros(3)
        center = center + rng.normal(0, (1, 1, 0)) / scene.scale
    whole = transformed(scene.around(center, np.full(3, 0.75 * REACH / scene.scale)), rng, by, center)
    levels = find_levels(whole.points, band)
    if not levels.counts[-1]:  # bare ground alone
        levels = find_levels(whole.points, Band())
    points = whole.points.take(levels.indices, axis=0)

    distances = np.hypot(points[:, 0], points[:, 1])
    reach = REACH
    if levels.counts[1] > seeds:
        reach = min(reach, np.partition(distances[: levels.counts[1]], seeds)[seeds])
    kept = distances <= max(reach, distances[: levels.counts[-1]].min())
    levels, points = levels.where(kept), points[kept]
    instance_ids = whole.instance_ids[levels.indices]

    shown = np.bincount(instance_ids[instance_ids >= 0], minlength=len(whole.boxes)) > 0
    shown &= np.hypot(whole.boxes[:, 0], whole.boxes[:, 1]) <= reach
    # The last two entries keep UNKNOWN and BACKGROUND, which index from the end.
    new_ids = np.append(np.where(shown, shown.cumsum() - 1, UNKNOWN), (UNKNOWN, BACKGROUND))
    near = voxel_neighbourhoods(torch.from_numpy(points)[None], levels)
    boxes, visible, labels = (part[shown] for part in (whole.boxes, whole.visible_boxes, whole.labels))
    return Sample(scene.name, points, new_ids[instance_ids], boxes, visible, labels, near)


def window_for(settings: NetworkSettings) -> Callable[..., Sample]:
    """`window`, or what takes its place for a paper's network."""
    return window if settings.by_voxels else research_module("views").augment


# Outdoors, things of every size stand together, and the one that is sought sets the scale.
SUBJECT_SIDES = (0.38, 1.15)  # the range of the geometric mean of its sides
LONGEST_SUBJECT = 2.8
OUTDOOR_SEEDS = 1300
SMALLEST, LARGEST, SCENERY = 0.25, 3.2, 4.2  # longest sides; between the last two, an object is UNKNOWN
AS_SCALED = Augmentation(zoom=1.0, scaled_zoom=1.0, stretch=1.1, tilt=0.03)


def outdoor_window(scene: Scene, rng: np.random.Generator, weights: dict[str, float]) -> Sample:
    """Around a random object of a simulated scene, at a scale and in a band that suit that object.

    Each kind in the scene is about as likely as any other, times its factor in `weights`.
    """
    if not len(scene.boxes):
        return window(replace(scene, scale=0.4), rng)
    kinds, of_box, counts = np.unique(scene.boxes.labels.astype(str), return_inverse=True, return_counts=True)
    odds = (np.array([weights.get(kind, 1.0) for kind in kinds]) / counts**0.7)[of_box]
    subject = scene.boxes[int(rng.choice(len(odds), p=odds / odds.sum()))]
    side = np.exp(rng.uniform(*np.log(SUBJECT_SIDES)))
    scale = min(
        side / subject.size.prod() ** (1 / 3), LONGEST_SUBJECT * rng.uniform(0.75, 1) / subject.size.max()
    )
    height = subject.size[2] * scale
    clearance = min(rng.uniform(0.06, 0.25), 0.35 * height) * (rng.random() < 0.92)
    band = Band(clearance, height * rng.uniform(1.3, 2.2) + 0.1 if rng.random() < 0.75 else np.inf)
    center = subject.center + rng.normal(0, (1, 1, 0)) / scale
    return window(at_scale(scene, scale, band.ceiling), rng, AS_SCALED, band, center, OUTDOOR_SEEDS)


def at_scale(scene: Scene, scale: float, ceiling: float) -> Scene:
    """With objects that are far too small or large at this scale, or cut by the ceiling, as background."""
    sizes = scene.boxes.size * scale
    longest = sizes.max(1, initial=0)
    scenery = (longest < SMALLEST) | (longest > SCENERY) | (sizes[:, 2] > 1.1 * ceiling)
    scene = replace(scene, scale=scale).with_boxes(~scenery, BACKGROUND)
    return scene.with_boxes(longest[~scenery] <= LARGEST)
