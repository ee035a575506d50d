"""Check and time each Triton kernel against its twin, then training and detection. It needs no data.

python -m speed.gpu [--batch 48] [--profile]
"""

import argparse
import statistics
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fewbox import Detector, ops
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import Scene
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.ops import gpu
from fewbox.training.batches import Batch, collate
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import muon
from fewbox.training.windows import window
from speed.timing import fastest, heading, ratio, row

POINTS, BOXES, CLASSES = 12_288, 10, 40


def toy_scene(rng: np.random.Generator) -> Scene:
    """Points on the faces of boxes that stand on a floor 6 m wide."""
    sizes = rng.uniform(0.4, 1.5, (BOXES, 3))
    boxes = np.column_stack([rng.uniform(-2.5, 2.5, (BOXES, 2)), sizes[:, 2] / 2, sizes, np.zeros(BOXES)])
    instance_ids = rng.integers(-BOXES, BOXES, POINTS).clip(min=-1)
    places = rng.uniform(-1, 1, (POINTS, 3))
    on_boxes = (
        boxes[instance_ids, :3] + places / np.abs(places).max(1, keepdims=True) * sizes[instance_ids] / 2
    )
    points = np.where(instance_ids[:, None] < 0, places * [3, 3, 0.01], on_boxes).astype(np.float32)
    return Scene(
        "toy", points, Boxes.from_rows(boxes, rng.integers(CLASSES, size=BOXES).astype(str)), instance_ids
    )


def finished(job: Callable[[], object]) -> Callable[[], None]:
    def wait() -> None:
        job()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    return wait


def with_gradient(function: Callable, leaf: Tensor, *others: Tensor) -> tuple[Tensor, ...]:
    leaf = leaf.detach().requires_grad_()
    result = function(leaf, *others)
    return result.detach(), *torch.autograd.grad(result, leaf, result.detach())


def operations(points: Tensor) -> dict[str, Callable]:
    """At the sizes that the networks ask for. The points are in random order, so prefixes are samples."""
    centers, seeds, few = (points[:, :count].contiguous() for count in (2048, 1024, 256))
    patches, near = ops.ball_query(points, centers, 0.16, 24), ops.ball_query(seeds, seeds, 0.4, 16)
    blend, features = ops.three_nearest(seeds, few), torch.randn(len(points), 1024, 96, device=points.device)
    large = torch.rand(min(8, len(points)), 40_000, 3, device=points.device)
    return {
        "Sample 2,048 of 12,288": partial(ops.farthest_point_sample, points, 2048),
        "Sample 2,048 of 40,000 (8 scenes)": partial(ops.farthest_point_sample, large, 2048),
        "Sample 128 of 640": partial(ops.farthest_point_sample, points[:, :640], 128),
        "Ball query, 2,048 in 12,288": partial(ops.ball_query, points, centers, 0.16, 24),
        "Ball query, 1,024 in 1,024": partial(ops.ball_query, seeds, seeds, 0.4, 16),
        "Local shape, 2,048 x 24": partial(ops.local_shape, points, centers, patches, 0.16),
        "Three nearest, 1,024 in 256": partial(ops.three_nearest, seeds, few),
        "Gather-max and gradient": partial(with_gradient, ops.gather_max, features, near),
        "Interpolation and gradient": partial(with_gradient, ops.interpolate, features[:, :256], *blend),
        "Chamfer and gradient, 3,136": partial(
            with_gradient, ops.chamfer, points[:, :3136], points[:, -3136:]
        ),
    }


def check_kernel(name: str, job: Callable) -> None:
    with ops.plain_twins():
        expected, plain = job(), fastest(finished(job), 3, 0.1)
    torch.testing.assert_close(job(), expected, rtol=1e-4, atol=1e-3)
    own = fastest(finished(job), 10, 0.1)
    row(name, own, plain, ratio(plain, own))


def train_on(batch: Batch, steps: int) -> list[float]:
    """The milliseconds of each step but the first, in the real loop."""
    torch.manual_seed(0)
    objective, ends = DetectionObjective(Network(NetworkSettings(), CLASSES)), []
    run = Run(device=batch.points.device, progress=lambda *_: ends.append(time.perf_counter()))
    train(Stage("speed", objective, lambda _: batch, steps, muon), run)
    return (1000 * np.diff(ends)).tolist()


def time_training(batch: Batch) -> None:
    heading("Training step, compact, without loading", "Operations", "ms", "Scenes a second", "Peak MB")
    medians = []
    for name, context, steps in (("Kernels", nullcontext(), 24), ("Plain twins", ops.plain_twins(), 3)):
        if batch.points.is_cuda:
            torch.cuda.reset_peak_memory_stats()
        with context:
            medians.append(statistics.median(train_on(batch, steps)))
        peak = torch.cuda.max_memory_allocated() >> 20 if batch.points.is_cuda else "-"
        row(name, medians[-1], 1000 * len(batch.names) / medians[-1], peak)
    print(f"\nThe kernels make a step {ratio(*medians[::-1])} as fast.")


def time_detection(scene: Scene, device: str) -> None:
    heading("Array to boxes, bundled model", "Rooms", "Points", "ms")
    detector = Detector.load(device=device)
    for side in (1, 8):
        points = np.concatenate(
            [scene.points + np.array([6 * x, 6 * y, 0]) for x, y in np.ndindex(side, side)]
        )
        row(side * side, len(points), fastest(partial(detector.detect, points, up="z", units="m"), 5, 0.3))


def count_waits(batch: Batch, steps: int = 4) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            train_on(batch, steps)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    places = Counter(f"{Path(w.filename).name}:{w.lineno}" for w in caught if "synchroniz" in str(w.message))
    print(f"\nWaits for the GPU in {steps} steps and their set-up: {dict(places)}")


def profile(batch: Batch, steps: int = 3) -> None:
    with torch.profiler.profile() as record:
        train_on(batch, steps)
    kernels = [
        event for event in record.key_averages() if event.device_type == torch.autograd.DeviceType.CUDA
    ]
    kernels.sort(key=lambda event: -event.device_time_total)
    heading("Time on the GPU in a training step", "Kernel", "Launches", "ms")
    row(
        "All", sum(k.count for k in kernels) // steps, sum(k.device_time_total for k in kernels) / steps / 1e3
    )
    for kernel in kernels[:14]:
        row(
            kernel.key.replace("at::native::", "")[:70],
            kernel.count // steps,
            kernel.device_time_total / steps / 1e3,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--batch", type=int, default=48)
    parser.add_argument("--device", default="cuda", help="cpu runs the same on the numba kernels")
    parser.add_argument("--profile", action="store_true", help="also list a step's longest GPU kernels")
    options = parser.parse_args()
    device, rng, failures = torch.device(options.device), np.random.default_rng(0), []
    if device.type == "cuda" and not torch.cuda.is_available():
        parser.error("no CUDA device was found")

    def attempt(part: Callable, *arguments: object) -> None:
        try:
            part(*arguments)
        except Exception:
            failures.append(part)
            print(f"FAILED: {part.__name__} {arguments[0] if part is check_kernel else ''}")
            traceback.print_exc(-3, sys.stdout)

    torch.manual_seed(0)
    scenes = [toy_scene(rng) for _ in range(options.batch)]
    numbers = {str(number): number for number in range(CLASSES)}
    batch = collate([window(scene, rng) for scene in scenes], numbers).to(device)
    points = torch.from_numpy(np.stack([scene.points for scene in scenes])).to(device)
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    title = f"{card}, PyTorch {torch.__version__}, {options.batch} scenes, milliseconds"
    heading(title, "Operation", "Kernel", "Twin", "Ratio")
    for name, job in operations(points).items():
        attempt(check_kernel, name, job)
    attempt(time_training, batch)
    attempt(time_detection, scenes[0], options.device)
    if device.type == "cuda":
        attempt(count_waits, batch)
    if options.profile:
        attempt(profile, batch)
    print(f"\nParts that failed: {len(failures)}. Kernels that gave way to twins: {gpu.given_up or 'none'}.")
    return int(bool(failures or gpu.given_up))


if __name__ == "__main__":
    sys.exit(main())
