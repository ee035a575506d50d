"""Trains the frame network on simulated scans: `python -m fewbox.training.frame_network`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.frame.inliers import find_inliers
from fewbox.geometry.frame.network import LAYERS, LOG_WIDTHS, WEIGHTS, forward, patch_features
from fewbox.geometry.frame.patches import PATCHES, Patches, find_patches
from fewbox.geometry.frame.up import candidates
from fewbox.geometry.scene import Scene
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.floors import building
from fewbox.simulate.settings import OUTDOOR_SENSORS
from fewbox.training.frame_scans import aerial_site, block_site, sloping, sweep_site

FIRST_SEED = 7_000_000  # far from the seeds of the tests
_CANDIDATES = 4  # directions compared at a time
_BATCH = 32


class Example(NamedTuple):
    patches: Patches
    ups: np.ndarray  # (C, 3): the true one, its opposite, and other candidates
    outdoors: bool


def examples(indoors: int, outdoors: int) -> list[Example]:
    """Two from each of so many scans: the whole, and an augmented copy."""
    made = []
    for outside, scans in ((False, _indoor_scans(indoors)), (True, _outdoor_scans(outdoors))):
        for rng, points in scans:
            for version in (points, _augmented(rng, rng.permutation(points), 0.15 if outside else 1)):
                if (patches := find_patches(find_inliers(np.ascontiguousarray(version)))) is not None:
                    ups = _directions(rng, patches, outside)
                    made.append(Example(replace(patches, points=np.empty((0, 3))), ups, outside))
    return made


def _indoor_scans(count: int) -> Iterator[tuple[np.random.Generator, np.ndarray]]:
    rooms: list[Scene] = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        rng = np.random.default_rng(seed)
        draw = rng.random()
        if draw < 0.1:
            yield rng, block_site(rng, 6000, outdoors=False)
        elif draw < 0.16 and rooms:
            chosen = [rooms[i] for i in rng.integers(len(rooms), size=int(2 ** rng.uniform(1, 6)))]
            yield rng, building(chosen, storeys=rng.choice([1, 1, 1, 2, 3])).points
        else:
            setting = rng.choice(["room", "tabletop", "hall"], p=[0.68, 0.24, 0.08])
            sensor = rng.choice(["depth", "fused", "laser"], p=[0.65, 0.18, 0.17])
            scene = simulate_scene(seed, SimulationSettings(points=12_000, setting=setting, sensor=sensor))
            if setting == "room" and sensor != "depth":
                rooms = [*rooms[-200:], replace(scene, instance_ids=None)]
            yield rng, scene.points


def _outdoor_scans(count: int) -> Iterator[tuple[np.random.Generator, np.ndarray]]:
    for seed in range(2 * FIRST_SEED, 2 * FIRST_SEED + count):
        rng = np.random.default_rng(seed)
        draw = rng.random()
        if draw < 0.1:
            yield rng, block_site(rng, 6000, outdoors=True)
        elif draw < 0.32:
            yield rng, sweep_site(rng, 6000)
        elif draw < 0.46:
            yield rng, aerial_site(rng, 4000)
        else:
            sensor = rng.choice(OUTDOOR_SENSORS, p=[0.25, 0.2, 0.15, 0.27, 0.13])
            settings = SimulationSettings(points=6000, setting="outdoors", sensor=sensor)
            points = simulate_scene(seed, settings).points
            gradient = rng.choice([0, rng.uniform(0, 0.35)])
            yield rng, sloping(points, gradient, rng.uniform(0, 2 * np.pi))


def fit(made: Sequence[Example], epochs: int = 22) -> dict[str, np.ndarray]:
    """The weights, as `forward` takes them."""
    torch.manual_seed(0)
    rng, weights = np.random.default_rng(0), {}
    for name, sizes in LAYERS.items():
        weights[name], weights[f"{name}_bias"] = nn.Linear(*sizes).parameters()
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.02)
    steps = epochs * len(made) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = [made[i] for i in rng.integers(len(made), size=_BATCH)]
        outputs = forward(weights, torch.from_numpy(np.stack([_features(rng, example) for example in batch])))
        # Smoothing bounds the odds, so that the network is never certain of an unfamiliar scan.
        first = torch.zeros(_BATCH, dtype=torch.long)
        loss = nn.functional.cross_entropy(outputs[:, :, 0], first, label_smoothing=2e-4)
        log_widths = np.log([example.patches.width for example in batch])
        # Real sites differ from simulated ones more than real rooms do.
        deviations = np.array([[0.5 if example.outdoors else 0.35] for example in batch])
        near = (
            torch.from_numpy(-(((log_widths[:, None] - LOG_WIDTHS) / deviations) ** 2) / 2).float().softmax(1)
        )
        loss = loss + 0.5 * nn.functional.cross_entropy(outputs[:, 0, 2:], near)
        outdoors = torch.tensor([0.995 if example.outdoors else 0.005 for example in batch])
        loss = loss + 0.5 * nn.functional.binary_cross_entropy_with_logits(outputs[:, 0, 1], outdoors)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights.values(), 2.0)
        optimiser.step()
        schedule.step()
    return {name: value.detach().numpy() for name, value in weights.items()}


def _augmented(rng: np.random.Generator, points: np.ndarray, noise: float) -> np.ndarray:
    """Stretched, warped and noisy, with outliers; sometimes cropped or with most of its floor dropped."""
    points = points @ yaw_rotation(rng.uniform(0, 7)) * np.exp(rng.normal(0, 0.08, 3))
    size = points.std(0).max()
    if rng.random() < 0.3:
        points = points[points[:, 0] <= np.quantile(points[:, 0], rng.uniform(0.6, 1))]
    if rng.random() < 0.2:  # dark and shiny floors return little
        low = points[:, 2] < np.quantile(points[:, 2], 0.01) + 0.05 * size
        points = points[~low | (rng.random(len(points)) < 0.1)] if low.mean() < 0.3 else points
    waves = rng.normal(0, 2 / size, (3, 3))
    points = points + np.sin(points @ waves) * size * rng.uniform(0, 0.015)
    points += rng.normal(0, noise * size * rng.uniform(0, 0.11) ** 2, points.shape)
    outliers = rng.random(len(points)) < rng.uniform(0, 0.2) ** 3
    points[outliers] += rng.normal(0, size * rng.uniform(0.05, 0.8), (outliers.sum(), 3))
    return points


def _directions(rng: np.random.Generator, patches: Patches, outdoors: bool) -> np.ndarray:
    # The axis that a file's coordinates favour may be a level one, or lean a little from the true up.
    lean = np.radians(rng.choice([90, rng.uniform(8, 40)]))
    ups, _ = candidates(patches, yaw_rotation(rng.uniform(0, 7)) @ [np.sin(lean), 0, np.cos(lean)])
    best = ups[ups[:, 2].argmax()]
    # Outdoors the ground may slope, so its normal is not a negative. `only_slopes` tells that from a lean.
    right, wrong = np.cos(np.radians([30, 40] if outdoors else [5, 7]))
    true = best if best[2] > right else np.array([0.0, 0, 1])
    return np.vstack([true, -true, ups[np.abs(ups[:, 2]) < wrong]])


def _features(rng: np.random.Generator, example: Example) -> np.ndarray:
    """(_CANDIDATES, FEATURES, half the patches), the true direction first."""
    others = np.resize(1 + rng.permutation(len(example.ups) - 1), _CANDIDATES - 1)
    features = patch_features(example.patches, example.ups[[0, *others]])
    return features.take(rng.permutation(PATCHES)[: PATCHES // 2], axis=2)


if __name__ == "__main__":
    np.savez(WEIGHTS, **fit(examples(9000, 3500)))  # type: ignore[arg-type]
