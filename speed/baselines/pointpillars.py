"""Time the dense part of PointPillars (Lang et al., 2019) at its published KITTI size, on a CPU.

That is the 2D backbone, the upsampling and the head, on 432 x 496 pillars of 0.16 m: 69 x 79 m ahead of
the sensor. Its cost does not depend on the scan, and a whole sweep needs two such grids. The weights are
random and batch norm is folded into the convolutions. Reading, pillar encoding, decoding and NMS are
left out, which favours the baseline.

Prints JSON: the time under PyTorch and under ONNX Runtime, and the lesser as `forward_ms`.
"""

import argparse
import io
import json
import timeit
import warnings
from collections.abc import Callable

import onnxruntime
import torch
from torch import Tensor, nn

GRID = 1, 64, 496, 432
BLOCKS = (4, 64), (6, 128), (6, 256)  # 3x3 convolutions and their width; each block halves the grid
UPSAMPLED = 128
CLASSES, HEADINGS = 3, 2  # a cell has an anchor for each pair


class PointPillars(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down, self.up, inputs = nn.ModuleList(), nn.ModuleList(), GRID[1]
        for level, (count, width) in enumerate(BLOCKS):
            layers = []
            for stride in [2] + [1] * (count - 1):
                layers += [nn.Conv2d(inputs, width, 3, stride, padding=1), nn.ReLU(inplace=True)]
                inputs = width
            self.down.append(nn.Sequential(*layers))
            upsample = nn.ConvTranspose2d(width, UPSAMPLED, 2**level, 2**level)
            self.up.append(nn.Sequential(upsample, nn.ReLU(inplace=True)))
        # For each anchor: class scores, seven box residuals, and two directions.
        self.head = nn.Conv2d(UPSAMPLED * len(BLOCKS), CLASSES * HEADINGS * (CLASSES + 7 + 2), 1)

    def forward(self, pillars: Tensor) -> Tensor:
        features, upsampled = pillars, []
        for down, up in zip(self.down, self.up, strict=True):
            features = down(features)
            upsampled.append(up(features))
        return self.head(torch.cat(upsampled, 1))


def fastest_ms(job: Callable[[], object], runs: int = 5) -> float:
    job()
    return round(1000 * min(timeit.repeat(job, number=1, repeat=runs)), 1)


def time_onnxruntime(network: nn.Module, pillars: Tensor, threads: int) -> float:
    graph, settings = io.BytesIO(), onnxruntime.SessionOptions()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(network, (pillars,), graph, input_names=["pillars"], dynamo=False)
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph.getvalue(), settings, providers=["CPUExecutionProvider"])
    return fastest_ms(lambda: session.run(None, {"pillars": pillars.numpy()}))


def time_torch(network: nn.Module, pillars: Tensor) -> float:
    network = network.to(memory_format=torch.channels_last)
    pillars = pillars.contiguous(memory_format=torch.channels_last)
    with torch.inference_mode():
        return fastest_ms(lambda: network(pillars))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    network, pillars = PointPillars().eval(), torch.rand(GRID)
    times = {
        "onnxruntime_ms": time_onnxruntime(network, pillars, threads),
        "torch_ms": time_torch(network, pillars),
    }
    print(json.dumps({"threads": threads, **times, "forward_ms": min(times.values())}))


if __name__ == "__main__":
    main()
