"""Time VoteNet (Qi et al., 2019) at its published ScanNet size, on a CPU.

It is written the usual way: dense grouped tensors, 1x1 convolutions and batch norm, in float32.
torch-quickfps and pykdtree stand in for its CUDA operators. The weights are random, and only the
network is timed: no reading, decoding, NMS or real loss.

Prints JSON with `forward_ms`, `peak_mb` and, with --train, `train_ms_per_scene`.
"""

import argparse
import ctypes
import json
import platform
import resource
import sys
import timeit
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
import torch_quickfps
import trimesh
from pykdtree.kdtree import KDTree
from torch import Tensor, nn

# Centers, radius, neighbours and layer widths of each set abstraction.
LEVELS = (
    (2048, 0.2, 64, (1, 64, 64, 128)),
    (1024, 0.4, 32, (128, 128, 128, 256)),
    (512, 0.8, 16, (256, 128, 128, 256)),
    (256, 1.2, 16, (256, 128, 128, 256)),
)
PROPOSALS = 256, 0.3, 16, (256, 128, 128, 128)
CLASSES, HEADING_BINS = 18, 1
BATCH = 8


def farthest_points(points: Tensor, count: int) -> Tensor:
    """(B, N, 3) to (B, count) indices."""
    depth = min(7, max(1, points.shape[1].bit_length() - 7))  # of the library's tree: about 100 points a leaf
    return torch_quickfps.sample_idx(points.detach().contiguous(), count, h=depth, start_idx=0)


def neighbours(points: Tensor, centers: Tensor, count: int, radius: float | None = None) -> Tensor:
    """(B, M, count) indices, nearest first. Where the radius holds too few, the nearest repeats."""
    found = []
    for cloud, queries in zip(points.detach().numpy(), centers.detach().numpy(), strict=True):
        _, indices = KDTree(cloud).query(queries, k=count, distance_upper_bound=radius, sqr_dists=True)
        found.append(np.where(indices < len(cloud), indices, indices[:, :1]).astype(np.int64))
    return torch.from_numpy(np.stack(found))


def gather(values: Tensor, indices: Tensor) -> Tensor:
    """(B, C, N) at (B, ...) indices, to (B, C, ...)."""
    flat = indices.flatten(1)[:, None].expand(-1, values.shape[1], -1)
    return values.gather(2, flat).unflatten(2, indices.shape[1:])


def shared_mlp(*widths: int, bias: bool = False) -> nn.Sequential:
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Conv2d(inputs, outputs, 1, bias=bias), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class SetAbstraction(nn.Module):
    def __init__(self, centers: int, radius: float, count: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.centers, self.radius, self.count = centers, radius, count
        self.mlp = shared_mlp(3 + widths[0], *widths[1:])

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, 3) and (B, C, N), to the same for the centers."""
        centers = gather(points.mT, farthest_points(points, self.centers))
        groups = neighbours(points.contiguous(), centers.mT.contiguous(), self.count, self.radius)
        offsets = (gather(points.mT, groups) - centers[..., None]) / self.radius
        grouped = self.mlp(torch.cat([offsets, gather(features, groups)], 1))
        return centers.mT.contiguous(), nn.functional.max_pool2d(grouped, (1, self.count))[..., 0]


class FeaturePropagation(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mlp = shared_mlp(512, 256, 256)

    def forward(self, fine: Tensor, skip: Tensor, coarse: Tensor, features: Tensor) -> Tensor:
        nearest = neighbours(coarse, fine, 3)
        distances = (gather(coarse.mT, nearest) - fine.mT[..., None]).square().sum(1, keepdim=True).sqrt()
        weights = nn.functional.normalize(1 / (distances + 1e-8), p=1, dim=-1)
        spread = (gather(features, nearest) * weights).sum(-1)
        return self.mlp(torch.cat([spread, skip], 1)[..., None])[..., 0]


class VoteNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(SetAbstraction(*level) for level in LEVELS)
        self.up = nn.ModuleList(FeaturePropagation() for _ in range(2))
        self.vote = nn.Sequential(shared_mlp(256, 256, 256, bias=True), nn.Conv2d(256, 3 + 256, 1))
        self.aggregate = SetAbstraction(*PROPOSALS)
        outputs = 2 + 3 + 2 * HEADING_BINS + 4 * CLASSES + CLASSES
        self.head = nn.Sequential(shared_mlp(128, 128, 128, bias=True), nn.Conv2d(128, outputs, 1))

    def forward(self, points: Tensor, heights: Tensor) -> Tensor:
        """(B, N, 3) and (B, 1, N), to the head's undecoded outputs for each proposal."""
        levels = [(points, heights)]
        for layer in self.down:
            levels.append(layer(*levels[-1]))
        seeds, features = levels.pop()
        for layer in self.up:
            fine, skip = levels.pop()
            seeds, features = fine, layer(fine, skip, seeds, features)
        offsets, residuals = self.vote(features[..., None])[..., 0].split([3, 256], 1)
        _, proposals = self.aggregate(seeds + offsets.mT, nn.functional.normalize(features + residuals))
        return self.head(proposals[..., None])


def keep_freed_memory() -> None:
    """As fewbox's command line does. Otherwise glibc maps and clears every large tensor anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_max = ctypes.CDLL(None).mallopt, -1, -4
        mallopt(trim_threshold, -1)
        mallopt(mmap_max, 0)


def fastest_ms(job: Callable[[], object], runs: int) -> float:
    job()
    return 1000 * min(timeit.repeat(job, number=1, repeat=runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scan", help="a PLY scan in metres, z up")
    parser.add_argument("--points", type=int, default=40_000, help="how many to draw from it")
    parser.add_argument("--train", action="store_true", help=f"also time AdamW steps at batch {BATCH}")
    options = parser.parse_args()
    keep_freed_memory()

    cloud, rng = np.asarray(trimesh.load(options.scan).vertices, np.float32), np.random.default_rng(0)
    drawn = [rng.choice(cloud, options.points, replace=len(cloud) < options.points) for _ in range(BATCH)]
    points = torch.from_numpy(np.stack(drawn))
    heights = points[:, None, :, 2] - float(np.quantile(cloud[:, 2], 0.0099))

    torch.manual_seed(0)
    network = VoteNet().eval()
    result = {"parameters": sum(one.numel() for one in network.parameters())}
    with torch.inference_mode():
        result["forward_ms"] = fastest_ms(lambda: network(points[:1], heights[:1]), 7)
    if options.train:
        optimiser = torch.optim.AdamW(network.train().parameters())

        def step() -> None:
            optimiser.zero_grad()
            network(points, heights).square().mean().backward()
            optimiser.step()

        result["train_ms_per_scene"] = fastest_ms(step, 2) / BATCH
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result["peak_mb"] = resident / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(json.dumps({name: round(value, 1) for name, value in result.items()}))


if __name__ == "__main__":
    main()
