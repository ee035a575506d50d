"""Fits `fewbox.geometry.judge` to simulated scans: `python -m fewbox.training.judge`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.inliers import find_inliers
from fewbox.geometry.judge import FEATURES, LOG_WIDTHS, WEIGHTS, describe
from fewbox.geometry.scene import Scene
from fewbox.geometry.survey import PATCHES, Survey, survey
from fewbox.geometry.up import candidates
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.floors import building
from fewbox.simulate.settings import OUTDOOR_SENSORS
from fewbox.training.judge_sites import aerial_site, block_site, sloping, sweep_site

FIRST_SEED = 7_000_000  # far from the seeds of the tests
_RIVALS = 4  # directions compared at a time
_BATCH = 32


class Example(NamedTuple):
    surveyed: Survey
    ups: np.ndarray  # (C, 3): the true one, its opposite, and other candidates
    outdoors: bool


class Judge(nn.Module):
    """The twin of `judge` that learns."""

    def __init__(self) -> None:
        super().__init__()
        self.patch1, self.patch2 = nn.Linear(FEATURES, 40), nn.Linear(40, 48)
        self.scan, self.verdict = nn.Linear(48, 96), nn.Linear(96, 2 + len(LOG_WIDTHS))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(..., patches, FEATURES) to (..., 2 + widths)."""
        pooled = self.patch2(self.patch1(features).relu()).relu().mean(-2)
        return self.verdict(self.scan(pooled).relu())

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.state_dict().items()
        return {name.removesuffix(".weight").replace(".", "_"): value.numpy() for name, value in state}


def examples(indoors: int, outdoors: int) -> list[Example]:
    """Two from each of so many scans: the whole, and a damaged copy."""
    made = []
    for outside, scans in ((False, _indoor_scans(indoors)), (True, _outdoor_scans(outdoors))):
        for rng, points in scans:
            for version in (points, _damaged(rng, rng.permutation(points), 0.15 if outside else 1)):
                if (surveyed := survey(find_inliers(np.ascontiguousarray(version)))) is not None:
                    ups = _directions(rng, surveyed, outside)
                    made.append(Example(replace(surveyed, points=np.empty((0, 3))), ups, outside))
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


def fit(made: Sequence[Example], epochs: int = 22) -> Judge:
    torch.manual_seed(0)
    rng, model = np.random.default_rng(0), Judge()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    steps = epochs * len(made) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = [made[i] for i in rng.integers(len(made), size=_BATCH)]
        verdicts = model(torch.from_numpy(np.stack([_features(rng, example) for example in batch])))
        # Smoothing bounds the odds, so that a scan unlike any of these cannot be judged with certainty.
        first = torch.zeros(_BATCH, dtype=torch.long)
        loss = nn.functional.cross_entropy(verdicts[:, :, 0], first, label_smoothing=2e-4)
        log_widths = np.log([example.surveyed.width for example in batch])
        # Real sites differ from simulated ones more than real rooms do.
        deviations = np.array([[0.5 if example.outdoors else 0.35] for example in batch])
        near = (
            torch.from_numpy(-(((log_widths[:, None] - LOG_WIDTHS) / deviations) ** 2) / 2).float().softmax(1)
        )
        loss = loss + 0.5 * nn.functional.cross_entropy(verdicts[:, 0, 2:], near)
        outdoors = torch.tensor([0.995 if example.outdoors else 0.005 for example in batch])
        loss = loss + 0.5 * nn.functional.binary_cross_entropy_with_logits(verdicts[:, 0, 1], outdoors)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    return model


def _damaged(rng: np.random.Generator, points: np.ndarray, noise: float) -> np.ndarray:
    """Stretched, and perhaps cut short, robbed of its floor, bent, noisy or littered, as real scans are."""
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
    litter = rng.random(len(points)) < rng.uniform(0, 0.2) ** 3
    points[litter] += rng.normal(0, size * rng.uniform(0.05, 0.8), (litter.sum(), 3))
    return points


def _directions(rng: np.random.Generator, surveyed: Survey, outdoors: bool) -> np.ndarray:
    # The axis that a file's coordinates favour may be a level one, or lean a little from the true up.
    lean = np.radians(rng.choice([90, rng.uniform(8, 40)]))
    ups, _ = candidates(surveyed, yaw_rotation(rng.uniform(0, 7)) @ [np.sin(lean), 0, np.cos(lean)])
    best = ups[ups[:, 2].argmax()]
    # Outdoors the ground may slope, so its normal is no rival. `only_slopes` tells that from a lean.
    right, wrong = np.cos(np.radians([30, 40] if outdoors else [5, 7]))
    true = best if best[2] > right else np.array([0.0, 0, 1])
    return np.vstack([true, -true, ups[np.abs(ups[:, 2]) < wrong]])


def _features(rng: np.random.Generator, example: Example) -> np.ndarray:
    """(_RIVALS, half the patches, FEATURES), the true direction first."""
    others = np.resize(1 + rng.permutation(len(example.ups) - 1), _RIVALS - 1)
    features = describe(example.surveyed, example.ups[[0, *others]])
    return features.swapaxes(1, 2).take(rng.permutation(PATCHES)[: PATCHES // 2], axis=1)


if __name__ == "__main__":
    np.savez(WEIGHTS, **fit(examples(9000, 3500)).arrays())  # type: ignore[arg-type]
